"""`text-ivf` runs in processes of its own: faiss and torch each bring an OpenMP runtime."""

import bm25s
import pytest
from hypothesis import given
from hypothesis import strategies as st

from longturn.baselines import extras, find_system, passages_of
from longturn.baselines.memories.bm25 import Bm25
from longturn.core.systems import SYSTEMS
from longturn.core.text.words import content_stems
from longturn.runner import Text, Turn
from longturn.scoring.compare import compare
from longturn.suites import BenchError
from support import bench, bench_process, need, own_suite, read_rows, scored, sequence_row

ODD = [sequence_row(text) for text in ("The code is 4821.", "the", "?!", "长" * 5000)]
ODD.append({"sequence": sequence_row()["sequence"][::-1]})


def run(system, flags):
    if system == "bm25":
        return bench("run --system bm25 -o p.jsonl", flags)
    need("faiss", "onnxruntime")
    return bench_process(f"run --system {system} -o p.jsonl {flags}")


@given(st.text("ab .:\nA", max_size=300), st.integers(5, 60))
def test_passages_are_short_and_lose_nothing(text, size):
    cut = passages_of(text, size)
    assert all(0 < len(passage) <= size for passage in cut)
    assert "".join("".join(cut).split()) == "".join(text.split())


def test_a_turn_starts_a_passage_whatever_its_speaker_is_called():
    turns = [Turn("李", "你好"), Turn("ana (host)", "Hello.\nWelcome.")]
    cut = passages_of(Text.spoken(turns, "Monday"))
    assert cut == ["Monday", "李: 你好", "ana (host): Hello.\nWelcome."]
    assert [passage.turns for passage in cut] == [(), (turns[0],), (turns[1],)]


PHRASES = st.lists(st.sampled_from(["cat", "cats", "dog", "fish", "the", "bird"]), min_size=1)


@given(st.lists(PHRASES.map(" ".join), min_size=1, max_size=12), PHRASES.map(" ".join))
def test_a_growing_bm25_index_ranks_as_the_bm25s_library_does(texts, query):
    system, stems = Bm25(top_k=3), content_stems(query)
    for text in texts:
        system.read(text)
        found = system.retrieve(query)
    library = bm25s.BM25()
    library.index([content_stems(p) or ["_"] for p in system.passages], show_progress=False)
    scores = library.get_scores(stems).tolist() if stems else []
    assert not stems or system.scores(stems).tolist() == scores
    assert found == sorted(range(len(scores)), key=lambda at: (scores[at], at), reverse=True)[:3]


@pytest.mark.parametrize("system", ["bm25", "text-ivf"])
def test_a_question_after_each_text_finds_that_text(system):
    words = "anchor badger candle drum easel falcon garden hammer island kettle ladder meadow quilt"
    items = [
        item
        for n, word in enumerate(words.split())
        for item in sequence_row(f"The {word} is {n}.", question=f"{word}?", answer=n)["sequence"]
    ]
    run(system, f"--suite {own_suite([{'sequence': items}])}")
    assert scored("p.jsonl", "--suite suite.toml")["entries"][0]["overall"]["value"] == 100


@pytest.mark.parametrize("system", ["bm25", "text-ivf"])
def test_short_and_odd_contexts_work(system):
    run(system, f"--suite {own_suite(ODD)}")
    assert [row["prediction"] for row in read_rows("p.jsonl")] == [
        "The code is 4821.",
        "",
        "",
        "",
        "",
    ]


def test_text_ivf_finds_preferences_that_share_no_word_with_the_question(demo_rows):
    need("faiss", "onnxruntime")
    bench_process("run --suite demo --system text-ivf --task prefeval -o p.jsonl")
    assert compare("p.jsonl", demo_rows / "demo/bm25").tasks["prefeval"].difference.low > 0


def test_text_ivf_answers_every_task_type_with_either_reader(server):
    need("faiss", "onnxruntime")
    bench_process("run --suite demo --system text-ivf --limit 1 -o p.jsonl")
    tasks = scored("p.jsonl", "--partial")["entries"][0]["tasks"]
    assert len(tasks) == 5 and tasks["niah"]["metrics"]["recall"]["value"] > 50
    bench_process(
        f"run --suite demo --system text-ivf --limit 1 --task qmsum -o q.jsonl {server.flags}"
    )
    assert len(server.prompts) == 9


def test_an_unknown_embedder_gets_a_one_line_error():
    need("faiss", "onnxruntime")
    done = bench_process(
        "run --suite demo --system text-ivf -o p.jsonl --set embedder=./no/such/x", 2
    )
    assert done.stderr.count("\n") == 1 and "Set embedder" in done.stderr


def test_a_missing_extra_gets_a_one_line_error(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    said = bench("run --suite demo --system text-ivf -o p.jsonl", code=2).stderr
    assert said.count("\n") == 1 and "'.[text-ivf]'" in said


@pytest.mark.parametrize("name", SYSTEMS)
def test_every_shipped_system_has_the_three_methods_and_is_in_the_help(name):
    local = ["torch", "transformers"]
    need(*{"kv": local, "kv-ivf": local, "kvpress": ["kvpress"]}.get(name, []))
    assert all(hasattr(find_system(name), method) for method in ("reset", "read", "answer"))
    assert name in bench("run --help").stdout
    with pytest.raises(BenchError, match=name):
        find_system("nope")


def conversation(*said):
    turns = [{"speaker": "Ann", "text": text} for text in said]
    return sequence_row(turns)["sequence"][0]


@pytest.mark.parametrize("system", ["bm25", "text-ivf"])
def test_a_short_conversation_is_retrieved_whole_and_any_part_can_find_it(system):
    filler = ["We talked about the weather, and about the trains, for quite a long while."] * 20
    texts = [conversation(*filler, "Which locker holds my violin?", "It is 4821.")]
    texts += [conversation(*filler[:n], "Which shelf holds my books?") for n in range(1, 8)]
    asked = sequence_row(question="Which locker holds the violin?", answer="4821")["sequence"][1]
    suite = own_suite([{"sequence": [*texts, asked]}], "qa")
    run(system, f"--suite {suite} --set top_k=1")
    [retrieved] = read_rows("p.jsonl.retrieved.jsonl")[0]["retrieved"]
    assert retrieved.startswith("Ann: We talked") and retrieved.endswith("It is 4821.")


def test_with_whole_sessions_off_a_short_conversation_is_retrieved_by_the_turn():
    said = ["We talked about the weather.", "My violin is in locker 4821.", "The train was late."]
    asked = sequence_row(question="Which locker holds the violin?", answer="4821")["sequence"][1]
    suite = own_suite([{"sequence": [conversation(*said), asked]}], "qa")
    bench("run --system bm25 --set top_k=1 --set whole_sessions=false -o p.jsonl --suite", suite)
    assert read_rows("p.jsonl.retrieved.jsonl")[0]["retrieved"] == [f"Ann: {said[1]}"]
