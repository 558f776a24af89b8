import pytest

from longturn.baselines.memories.scm import SelfControlledMemory
from longturn.runner import Question
from support import bench, need, own_suite, read_rows, sequence_row, write_rows

need("onnxruntime", "tokenizers")

TEXTS = ["My parrot is called Bruno. " + "He talks all day long. " * 14]
TEXTS += [f"Invoice {n} was paid by transfer. " * 11 for n in range(6)] + ["Now it rains."]
QUESTION = Question("id", "qasper", "What is the name of my pet bird?", (), "PROMPT", 8)


def final_prompt(server, *, needs="Yes", suffices="No", **options):
    def script(prompt):
        if "Summarise" in prompt:
            return f"SUMMARY {prompt[:9]}"
        return (
            needs if "earlier part" in prompt else suffices if "the summary" in prompt else "Bruno"
        )

    server.script = script
    system = SelfControlledMemory(base_url=server.url, model="m", passage_tokens=100, **options)
    for text in TEXTS:
        system.read(text)
    assert system.answer(QUESTION).prediction == "Bruno"
    assert server.prompts[-1].endswith("Now it rains.\n\nPROMPT")
    return server.prompts[-1]


@pytest.mark.usefixtures("cold_cache")
class TestController:
    def test_only_the_latest_passage_is_read_if_the_model_needs_no_memory(self, server):
        assert final_prompt(server, needs="No") == "Now it rains.\n\nPROMPT"

    def test_relevance_then_recency_choose_the_memories(self, server):
        prompt = final_prompt(server, top_k=2)
        assert prompt.startswith("My parrot is called Bruno.")
        assert "Invoice 5" in prompt and "Invoice 4" not in prompt

    def test_a_summary_stands_in_only_where_the_model_agrees(self, server):
        whole, brief = (final_prompt(server, window=250, suffices=word) for word in ("No", "Yes"))
        assert "Bruno" in whole and len(whole) <= 250 * 4 + len("PROMPT")
        assert "SUMMARY My parrot" in brief and "Bruno" not in brief

    def test_a_resumed_run_counts_each_summarys_tokens_once(self, server):
        items = [
            item | {"transcript_id": text}
            for text in ("One 4821.", "Two 4821.")
            for item in sequence_row(text)["sequence"]
        ]
        command = "run --system scm -o p.jsonl --suite", own_suite([{"sequence": items}])
        bench(*command, server.flags)
        unbroken = read_rows("p.jsonl")
        write_rows(unbroken[:1], "p.jsonl")
        bench(*command, server.flags)
        assert (
            read_rows("p.jsonl")[1]["usage"]["input_tokens"] == unbroken[1]["usage"]["input_tokens"]
        )

    def test_summaries_are_kept_for_resuming_and_for_no_other_run(self, server):
        def summaries(flags, code=0):
            server.prompts.clear()
            bench("run --system scm --suite suite.toml", flags, server.flags, code=code)
            return sum("Summarise" in prompt for prompt in server.prompts)

        own_suite([sequence_row()])
        server.script = lambda prompt: "Fine." if "Summarise" in prompt else (400, {})
        assert summaries("-o p.jsonl", code=1) == 1
        server.script = lambda _: "Fine."
        assert [summaries(f"-o {out}") for out in ("p.jsonl", "q.jsonl", "p.jsonl --restart")] == [
            0,
            1,
            1,
        ]
