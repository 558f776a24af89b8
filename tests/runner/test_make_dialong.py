import csv
import zlib
from pathlib import Path

import pytest

from longturn.runner.make_dialong import read_conversations
from longturn.suites.suite import load_suite
from support import bench, read_rows, scored, write_rows


def writer(prompt):
    tag = zlib.crc32(prompt.encode())
    if "Rewrite this" in prompt:
        return "Sure, here it is:\n" + prompt.split("\n\n")[0]
    if "Continue this" in prompt:
        return "\n".join(
            f"Speaker {n % 2 + 1}: Detail {tag}-{n}. {'Word ' * 30}" for n in range(10)
        )
    kind = "said" if "must be true" in prompt else "denied"
    facts = [f"{n}. Speaker 1 {kind} thing {n} (line {n})" for n in range(1, 6)]
    return "\n".join([*facts, f"=1+1 {kind} (Line 2)", "Ghost (line 999)", "Either way (line 1)"])


@pytest.fixture
def command(server):
    server.script = writer
    for session in (1, 2):
        rows = [
            {
                "initial_data_id": id,
                "dialog": [{"id": f"bot_{n}", "text": f"{id}{session}."} for n in (0, 1)],
            }
            for id in ("ab" if session == 1 else "ba")
        ]
        write_rows(rows, f"msc/session_{session}.jsonl")
    return f"data make-dialong msc --out fresh {server.flags}"


def test_make_dialong_makes_a_suite_that_runs_and_scores(command):
    assert "cite no line that exists: 8" in bench(command, "--workers 2").stderr
    first, _ = read_rows("fresh/conversations.jsonl")
    assert [session["turns"][0]["text"] for session in first["sessions"]] == ["a1.", "a2."]
    for session in first["sessions"]:
        assert 900 <= sum(len(t["speaker"] + t["text"]) + 3 for t in session["turns"]) / 4 <= 1400
        assert [fact["true"] for fact in session["facts"]] == [True] * 6 + [False] * 6
    assert "model-labelled" in Path("fresh/suite.toml").read_text()
    assert not load_suite("fresh/suite.toml").show_references
    bench("run --suite fresh/suite.toml --system floor -o p.jsonl")
    assert scored("p.jsonl", "--suite fresh/suite.toml")["entries"][0]["overall"]["value"] == 50


def test_the_review_sheet_has_each_fact_beside_its_line(command):
    bench(command)
    _, *rows = csv.reader(Path("fresh/review.csv").read_text(encoding="utf-8-sig").splitlines())
    assert len(rows) == 48
    assert rows[5] == ["0", "1", "True", "'=1+1 said", "2", "Speaker 2: a1."]


def test_make_dialong_resumes_without_paying_twice(command, server):
    server.script = lambda p: "No." if "b2." in p and "and false" in p else writer(p)
    bench(command, code=1)
    assert not Path("fresh/suite.toml").exists()
    server.script, paid = writer, len(server.prompts)
    bench(command)
    assert len(server.prompts) == paid + 1


def test_make_dialong_never_overwrites_a_users_file(command):
    assert "did not write" in bench(command, "--out msc", code=2).stderr
    bench(command)
    Path("fresh/review.csv").write_text("my notes")
    assert "review.csv exists and differs" in bench(command, code=2).stderr


def test_seeds_in_the_native_form_are_read_and_an_unknown_form_is_an_error(command, server):
    bench(command)
    bench("data make-dialong fresh/conversations.jsonl --out again", server.flags)
    assert len(read_rows("again/conversations.jsonl")) == 2
    other = write_rows([{"chat": []}])
    assert (
        "Keys found: chat" in bench("data make-dialong --out x", other, server.flags, code=2).stderr
    )


def test_real_multi_session_chat_files_are_joined(shared):
    conversations = read_conversations(shared / "sources/msc")
    assert [len(conversation.sessions) for conversation in conversations] == [4] * 5
    assert conversations[0].speakers == ["Speaker 1", "Speaker 2"]
