import threading
from pathlib import Path

import pytest

from longturn.suites.cache import read_episodes
from longturn.suites.suite import load_suite
from support import bench, completion, free_port, read_rows

RUN = "run --suite demo --system chat -o p.jsonl"
ONE = f"{RUN} --task prefeval --limit 1"


def first_episode(task):
    return next(read_episodes(load_suite("demo").tasks[task]))


def test_the_context_comes_first_and_only_ever_grows(server):
    bench(RUN, "--task niah --limit 1", server.flags)
    context, prompts = "", iter(server.prompts)
    for event in first_episode("niah").events:
        if isinstance(event, str):
            context += event + "\n\n"
        else:
            prompt = next(prompts)
            assert prompt.startswith(context) and prompt.endswith(event.text)
            assert len(prompt) < len(context) + 200
    assert {"model": "scripted", "max_tokens": 48, "temperature": 0}.items() <= server.requests[
        0
    ].items()
    assert read_rows("p.jsonl")[0]["usage"]["input_tokens"] == len(server.prompts[0]) // 4


def test_a_window_evicts_the_oldest_text(server):
    bench(RUN, "--task dialong --limit 1 --set window=300", server.flags)
    assert "Session 1 (" in server.prompts[0] and "Session 1 (" not in server.prompts[-1]
    assert first_episode("dialong").texts[-1] in server.prompts[-1]
    assert server.prompts[-1].index("Judge the") == 300 * 4 + 2 * 2


@pytest.mark.parametrize("status", [429, 500, 0])
def test_a_temporary_server_error_is_retried(server, status):
    server.script = lambda _: (
        "Fine." if len(server.prompts) > 2 else (status, {"error": "busy now"})
    )
    bench(ONE, server.flags)
    assert [row["prediction"] for row in read_rows("p.jsonl")] == ["Fine."]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((500, {"error": {"message": "on fire"}}), "on fire"),
        (
            (400, {"detail": "prompt too long"}),
            "prompt too long. Raise the server's limit",
        ),
        ((400, {"error": {"code": "context_length_exceeded"}}), "context_length_exceeded"),
        (completion(None), "no content"),
        (completion("<think>Let me", "length"), "max_tokens"),
        ((200, b'{"choices": ['), "cut short"),
        ((200, {"hello": 1}), "not a chat completion"),
    ],
)
def test_a_failed_request_is_listed_with_its_cause_and_never_stored(server, reply, cause):
    server.script = lambda _: reply
    said = bench(ONE, server.flags, code=1).stderr
    assert cause in said and "demo/prefeval/0/0" in said
    assert read_rows("p.jsonl") == []


def test_a_time_out_fails_the_question_and_the_run_resumes_with_a_longer_one(server):
    released = threading.Event()
    server.script = lambda _: released.wait(60) and "Late."
    assert (
        "timeout"
        in bench(ONE, server.flags, "--set timeout=0.1 --set max_retries=0", code=1).stderr
    )
    released.set()
    assert "1 of 1" in bench(ONE, server.flags).stdout


def test_cut_and_unreadable_replies_are_counted(server):
    replies = iter([completion("True: 2, 3, 1", "length"), "Pardon?", *["True: 1\nUnsure: 2"] * 6])
    server.script = lambda _: next(replies)
    said = bench(RUN, "--task dialong --limit 1", server.flags).stderr
    assert "token limit: 1" in said and "say nothing: 1" in said
    stored = [
        (row["prediction"], row.get("unsure"), row.get("note")) for row in read_rows("p.jsonl")
    ]
    assert stored[:3] == [([2, 3], None, "cut"), ([], None, "unreadable"), ([1], [2], None)]


def test_a_server_that_is_not_there_stops_the_run_at_once():
    flags = f"--set base_url=http://127.0.0.1:{free_port()}/v1 --set model=m --set max_retries=0"
    assert "server is running" in bench(RUN, flags, code=2).stderr


def test_the_key_reaches_the_server_and_no_file_or_log(server, cold_cache, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-hush")
    command = RUN, "--task prefeval --set api_key_env=MY_KEY --submit x --author A", server.flags
    server.script = lambda _: (401, {"error": {"message": "Bad key sk-hush"}})
    said = bench(*command, code=2).output
    server.script = lambda _: "Fine."
    said += bench(*command).output
    assert server.keys == {"Bearer sk-hush"}
    written = "".join(path.read_text() for path in Path().rglob("*") if path.is_file())
    assert "sk-hush" not in said + written and server.url not in written
    assert "model: scripted" in written


def test_a_model_can_be_the_reader_of_bm25(server):
    bench(
        "run --suite demo --system bm25 -o p.jsonl --task niah --limit 1 --set top_k=2",
        server.flags,
    )
    for prompt, question in zip(server.prompts, first_episode("niah").questions, strict=True):
        assert any(answer in prompt for answer in question.answers) and len(prompt) < 1000
    assert read_rows("p.jsonl")[0]["prediction"] == "A reply."
