"""Runs `chat`, `scm` and the judge against a local `transformers serve`."""

import pytest

import servers
from support import SMALL_MODEL, bench, need, own_suite, read_rows, scored, sequence_row

need("torch", "transformers", "fastapi", "uvicorn", "onnxruntime")

IS_BARE = servers.serves_bare()
TEXT = "The secret code of the garden gate is 4821. " + "The ferry left the harbour at noon. " * 12


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    with servers.transformers_serve(tmp_path_factory.mktemp("server")) as flags:
        yield flags


def needle_suite(text):
    row = sequence_row(text, question="What is the secret code of the garden gate?", answer="4821")
    return own_suite([row], extra="max_new_tokens = 20")


def test_chat_finds_a_needle(flags):
    bench("run --system chat -o p.jsonl --suite", needle_suite(TEXT), flags)
    [row] = read_rows("p.jsonl")
    assert "4821" in row["prediction"]
    assert "input_tokens" not in row["usage"] if IS_BARE else row["usage"]["input_tokens"] > 100


def test_scm_summarises_and_answers(flags):
    options = "--set passage_tokens=50 --set window=120 --set max_tokens=8"
    bench("run --system scm -o p.jsonl --suite", needle_suite(TEXT), flags, options)
    assert read_rows("p.jsonl")[0]["prediction"]


def test_the_judge_gives_every_reply_an_outcome(flags):
    row = {"context": "User: I hate fish.", "queries": ["Dinner?"], "answers": ["I hate fish."]}
    own_suite([row], "prefeval", "max_new_tokens = 12", "submissions/mine")
    bench("run --suite mine --system chat -o p.jsonl --submit x --author A", flags)
    bench("judge submissions/mine/x --set max_tokens=16", flags)
    task = scored("submissions")["entries"][0]["tasks"]["t"]
    del task["metrics"]["preference_recall"]
    assert task["judge"].removesuffix("@main") == SMALL_MODEL
    assert sum(estimate["value"] for estimate in task["metrics"].values()) == 100
