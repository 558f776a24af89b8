import errno
import json
import os
import random
import shlex
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from longturn.core.storage import sole_writer
from longturn.runner import Answer, run
from longturn.runner.options import parse_settings
from longturn.runner.runs.journal import Journal
from support import BENCH, answers_in, bench, own_suite, read_rows, sequence_row

MINE = '''
import os, time, zlib

class Mine:
    """Its answers depend on all that it has read, and it notes each one that it makes."""
    def __init__(self, salt=0):
        self.salt, self.pause = salt, float(os.environ.get("PAUSE", 0))
    def reset(self):
        self.texts = []
    def read(self, text):
        self.texts.append(text)
    def answer(self, question):
        time.sleep(self.pause)
        with open("made.log", "a") as log:
            print(question.id, file=log)
        code = zlib.crc32(repr((self.salt, self.texts, question.text)).encode())
        return [code % 8 + 1] if question.facts else f"é\\u2028{code}"
'''
RUN = "run --suite demo --system mine:Mine -o"


@pytest.fixture(autouse=True)
def _own_module():
    Path("mine.py").write_text(MINE)


@pytest.fixture
def unbroken():
    bench(RUN, "whole.jsonl")
    Path("made.log").write_text("")
    return answers_in("whole.jsonl")


def made():
    return len(Path("made.log").read_text().splitlines())


@pytest.mark.parametrize(
    ("stop", "workers"), [(signal.SIGKILL, 1), (signal.SIGKILL, 4), (signal.SIGINT, 4)]
)
def test_a_run_stopped_at_random_points_resumes_to_the_unbroken_one(unbroken, stop, workers):
    command = [BENCH, *f"{RUN} p.jsonl --workers {workers}".split()]
    points = sorted(random.Random(stop + workers).sample(range(1, 150), 4))
    for point in points:
        wanted = max(point, made() + 1)
        process = subprocess.Popen(
            command,
            env=os.environ | {"PAUSE": "0.02"},
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(2, signal.SIG_DFL),
        )
        while made() < wanted and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
        assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    bench(RUN, "p.jsonl")
    assert answers_in("p.jsonl") == unbroken
    assert made() <= len(unbroken) + len(points) * workers


@pytest.mark.parametrize("kept", [1, 30, 39, -1])
def test_a_cut_last_line_is_answered_again_and_no_other(unbroken, kept):
    lines = Path("whole.jsonl").read_bytes().splitlines(keepends=True)
    Path("whole.jsonl").write_bytes(b"".join(lines[:40]) + lines[40][:kept])
    bench(RUN, "whole.jsonl")
    assert answers_in("whole.jsonl") == unbroken
    assert made() == len(unbroken) - 40 - (kept == -1)


def test_a_limited_run_resumes_without_its_limit(unbroken):
    bench(RUN, "p.jsonl --limit 2 --task qasper")
    assert made() == 18
    assert "(18 from before)" in bench(RUN, "p.jsonl").stdout
    assert (answers_in("p.jsonl"), made()) == (unbroken, len(unbroken))


def test_shards_join_to_the_unbroken_run(unbroken):
    for shard in range(3):
        bench(RUN, f"part-{shard}.jsonl --shard {shard}/3")
    assert {row["id"].split("/")[2] for row in read_rows("part-1.jsonl")} == {
        "1",
        "4",
        "7",
        "10",
        "13",
    }
    fields = "--name joined --model none --author A"
    assert "missing-id" in bench("submit part-0.jsonl part-1.jsonl", fields, code=1).stderr
    bench("submit part-0.jsonl part-1.jsonl part-2.jsonl", fields)
    assert sorted(answers_in("submissions/demo/joined/predictions.jsonl")) == sorted(unbroken)


def test_workers_answer_side_by_side_each_with_its_own_system():
    meeting, systems = threading.Barrier(4, timeout=60), set()

    class Waiting:
        reset = read = lambda *_: None

        def answer(self, question):
            systems.add(self)
            meeting.wait()
            return "met"

    tally = run("demo", Waiting, "p.jsonl", tasks=["prefeval"], workers=4)
    assert (tally.done, len(systems)) == (16, 4)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (f"{RUN} p.jsonl --set salt=1", "option salt was not set and is 1"),
        (f"{RUN} p.jsonl --shard 0/2", "the shard"),
        ("run --suite demo --system floor -o p.jsonl", "system was 'mine:Mine'"),
    ],
)
def test_a_file_that_other_settings_made_is_refused_and_kept(other, cause):
    bench(RUN, "p.jsonl --limit 1")
    before = Path("p.jsonl").read_bytes()
    assert cause in bench(other, code=2).stderr
    assert Path("p.jsonl").read_bytes() == before


def test_a_file_that_other_data_made_is_refused():
    command = "run --system floor -o p.jsonl --suite"
    bench(command, own_suite([sequence_row()]))
    assert "the data of t" in bench(command, own_suite([sequence_row("Other.")]), code=2).stderr


def test_a_file_of_unknown_origin_or_in_use_is_left_alone():
    Path("p.jsonl").write_text("precious")
    assert "p.jsonl.run.json" in bench(RUN, "p.jsonl", code=2).stderr
    assert Path("p.jsonl").read_text() == "precious"
    with sole_writer(Path("q.jsonl")):
        assert "Another command" in bench(RUN, "q.jsonl", code=2).stderr


def system(answer, read=lambda *_: None):
    return type("S", (), {"reset": lambda _: None, "read": read, "answer": lambda _, q: answer(q)})


@pytest.mark.parametrize(
    "bad",
    [
        lambda: 1 / 0,
        lambda: None,
        lambda: [1],
        lambda: "\ud800",
        lambda: Answer("x", usage={"a": 1e999}),
    ],
)
def test_a_failed_question_is_not_stored_and_the_run_goes_on(bad):
    flaky = system(lambda question: bad() if question.id.endswith("/3") else "fine")
    tally = run("demo", flaky, "p.jsonl", tasks=["niah"])
    assert sorted(tally.failures) == [f"demo/niah/{row}/3" for row in range(8)]
    assert [row["prediction"] for row in read_rows("p.jsonl")] == ["fine"] * 64


def test_an_exit_in_a_system_fails_the_question_and_the_run_goes_on():
    Path("mine.py").write_text(MINE.replace("time.sleep(self.pause)", "raise SystemExit(0)"))
    said = bench(RUN, "p.jsonl --limit 1 --task niah", code=1).stderr
    assert "it called sys.exit(0) (mine.py, line 13)" in said and "9 failed" in said


@pytest.mark.parametrize(
    "place", ["", *(f"    def {name}(*_): " for name in ("__init__", "describe", "admit", "close"))]
)
def test_an_exit_outside_the_questions_is_an_error(place):
    Path("mine.py").write_text(f"{MINE}{place}raise SystemExit(0)")
    assert "sys.exit(0)" in bench(RUN, "p.jsonl --limit 1 --task prefeval", code=2).stderr


def test_a_cause_is_printed_before_a_few_of_the_ids_that_it_failed():
    Path("mine.py").write_text(MINE.replace("self.texts = []", "raise ConnectionError('refused')"))
    lines = bench(RUN, "p.jsonl --limit 1 --task niah", code=1).stderr.splitlines()
    assert lines[0].startswith("failed: reset: ConnectionError: refused")
    assert lines[1].endswith("demo/niah/0/4 and 4 more")
    assert lines[-1] == "The same command tries them again."


def test_a_full_disk_is_reported_with_the_file_and_the_run_resumes(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "Error: p.jsonl: No space left" in bench(RUN, "p.jsonl --limit 1", code=2).stderr
    assert "36 of 36" in bench(RUN, "p.jsonl --limit 1").stdout


def test_half_a_line_from_a_failed_write_is_not_left_before_the_next(monkeypatch):
    def half_written(file):
        os.ftruncate(file, 5)
        raise OSError(errno.ENOSPC, "No space left on device")

    journal = Journal(Path("p.jsonl"))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", half_written)
        with pytest.raises(OSError, match="No space"):
            journal.append({"id": "a"})
    journal.append({"id": "b"})
    assert read_rows("p.jsonl") == [{"id": "b"}]


def test_no_answer_is_taken_from_a_system_that_failed_to_read():
    tally = run(
        "demo", system(lambda _: "x", read=lambda *_: 1 / 0), "p.jsonl", tasks=["niah"], limit=1
    )
    assert (len(tally.failures), read_rows("p.jsonl")) == (9, [])


def test_a_run_stops_early_when_everything_fails_but_not_when_one_task_does():
    assert len(run("demo", system(lambda _: 1 / 0), "p.jsonl").failures) == 20
    picky = system(lambda q: 1 / 0 if q.type == "qasper" else [] if q.facts else "x")
    tally = run("demo", picky, "q.jsonl")
    assert (len(tally.failures), tally.untried, tally.done) == (10, 62, 224)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--system nope", "floor, bm25"),
        ("--system nope:X", "No module named"),
        ("--system json:JSONDecoder", "has no reset()"),
        ("--system bm25 --set widow=3", "window"),
        ("--system bm25 --set window=big", "window cannot take that value"),
        ("--system bm25 --set window", "key=value"),
        ("--system bm25 --set api_key=sk-123", "environment"),
        ("--system bm25 --set other=sk-123", "Its options"),
        ("--system bm25 --set eos_token=x", "Its options"),
        ("--system bm25 --restart --allow-changes", "only one"),
        ("--system bm25 --shard 4/4", "0 to N-1"),
        ("--system bm25 --task nope", "It has: niah"),
        ("--system chat", "base_url"),
        ("--system bm25 --submit a/b --author A", "ASCII letters"),
    ],
)
def test_bad_usage_is_reported_before_anything_is_written(flags, cause):
    said = bench("run --suite demo -o p.jsonl", flags, code=2).stderr
    assert cause in said and "sk-123" not in said
    assert not list(Path().glob("p.jsonl*"))


def test_a_setting_is_a_toml_scalar_or_else_a_string():
    pairs = ["a=1", "b=0.5", "c=true", 'd="1"', "e=org/x=y", "f=2026-01-02", "g=nan", "h="]
    values = [1, 0.5, True, "1", "org/x=y", "2026-01-02", "nan", ""]
    assert json.dumps(list(parse_settings(pairs).values())) == json.dumps(values)


def test_an_error_in_a_users_system_is_reported_with_its_line():
    Path("mine.py").write_text(MINE.replace("self.pause)", "'soon')"))
    said = bench(RUN, "p.jsonl --limit 1 --task prefeval", code=1).stderr
    assert "TypeError" in said and "(mine.py, line 13)" in said


@pytest.mark.parametrize(
    ("body", "cause"), [("1 / 0", "ZeroDivision"), ("{'params': 7}", "params")]
)
def test_a_bad_description_stops_the_run_before_it_starts(body, cause):
    Path("mine.py").write_text(f"{MINE}    def describe(self): return {body}")
    said = bench(RUN, "p.jsonl", code=2).stderr
    assert "describe()" in said and cause in said


@pytest.mark.parametrize("suite", ["my suite", "my suite/suite.toml"])
def test_the_command_to_give_next_works_as_it_is_printed(suite):
    own_suite([sequence_row()], folder="my suite")
    for command in ("run --system bm25 -o run.jsonl", "import run.jsonl -o imported.jsonl"):
        advice = bench(command, ["--suite", suite]).stderr.partition("Next: bench ")[2]
        assert "100.0" in bench(shlex.split(advice)).stdout
