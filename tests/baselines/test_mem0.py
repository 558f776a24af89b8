import json
import sys

import pytest

from longturn.baselines import find_system
from longturn.runner import Question, Text, Turn
from longturn.scoring.compare import compare
from support import bench, completion, need, read_rows

need("mem0", "sentence_transformers")

SESSION = Text.spoken([Turn("Ann", "I adopted a ferret."), Turn("Bo", "It rains.")], time="May 2")
QUESTION = Question("id", "qa", "Which pet does Ann have?", (), "PROMPT", 8)


@pytest.fixture(scope="module", autouse=True)
def _embedder_fetched_once():
    """Otherwise each system asks the Hub about every file of its embedder again."""
    find_system("mem0")().close()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        yield


def reading(**options):
    system = find_system("mem0")(**options)
    system.reset()
    system.begin("one")
    system.read(SESSION)
    return system


def test_mem0_runs_on_demo_and_beats_reading_nothing(demo_rows):
    bench("run --suite demo --system mem0 --limit 1 -o p.jsonl")
    tasks = compare("p.jsonl", demo_rows / "demo/floor", partial=True).tasks.values()
    assert len(tasks) == 5 and sum(task.difference.value for task in tasks) / 5 > 20
    assert sys.modules["mem0.memory.telemetry"].MEM0_TELEMETRY is False


def test_each_turn_is_a_memory_and_a_reset_removes_them_all():
    system = reading(top_k=1)
    answer = system.answer(QUESTION)
    assert (answer.prediction, answer.usage["memory_bytes"]) == ("Ann: I adopted a ferret.", 37)
    assert answer.retrieved == ["[May 2] Ann: I adopted a ferret."]
    system.reset()
    system.begin("one")
    assert system.answer(QUESTION).prediction == ""


def test_one_endpoint_extracts_the_memories_and_writes_the_answer(server):
    extracted = json.dumps({"memory": [{"text": "Ann owns a pet ferret."}]})
    server.script = lambda prompt: "A ferret." if prompt.endswith("PROMPT") else extracted
    answer = reading(model="m", base_url=server.url).answer(QUESTION)
    assert "[May 2] Ann: I adopted a ferret." in server.prompts[0]
    assert server.prompts[1] == "[May 2] Ann owns a pet ferret.\n\nPROMPT"
    assert answer.prediction == "A ferret."


@pytest.mark.parametrize(
    ("reply", "code", "cause"),
    [
        (completion('{"memory": [', "length"), 1, "were cut"),
        ("The user likes tea.", 1, "is not JSON of the form"),
        (completion(None, message={"refusal": "No."}), 1, "refused to extract"),
        ("<think>Tea.</think>", 1, "only reasoning"),
        ((400, {"error": "response_format json_object is invalid"}), 2, "--set json_mode=false"),
        ((401, {}), 2, "valid key"),
    ],
)
def test_no_answer_is_stored_after_an_extraction_that_failed(server, reply, code, cause):
    server.script = lambda _: reply
    command = "run --suite demo --system mem0 -o p.jsonl --task prefeval --limit 1"
    assert cause in bench(command, server.flags, code=code).stderr
    assert read_rows("p.jsonl") == []


def test_the_extraction_is_dated_by_the_session_and_json_mode_can_be_turned_off(server):
    server.script = lambda _: '{"memory": []}'
    system = reading(model="m", base_url=server.url, json_mode=False)
    system.read(Text.spoken(SESSION.turns, time="1:56 pm on 8 May, 2023"))
    assert "## Observation Date\n2023-05-08\n" in server.prompts[1]
    assert not any("response_format" in request for request in server.requests)


def test_a_dry_run_counts_what_reading_sends(server):
    server.script = lambda _: '{"memory": []}'
    command = "run --suite demo --system mem0 -o p.jsonl --task prefeval --limit 1"
    rows = bench(command, server.flags, "--dry-run").stdout.splitlines()
    figures = next(row for row in rows if row.startswith("prefeval")).replace(",", "").split()
    bench(command, server.flags)
    sent = [sum(len(m["content"]) for m in each["messages"]) / 4 for each in server.requests]
    assert max(sent) <= int(figures[5]) < 2 * max(sent)
    assert read_rows("p.jsonl")[0]["usage"]["output_tokens"] == 3 * len(server.requests)
