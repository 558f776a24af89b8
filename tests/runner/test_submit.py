import shlex
from pathlib import Path

import jsonschema
import pytest
import yaml

from longturn.validator.schema import SUBMISSION
from support import (
    answers_in,
    bench,
    own_suite,
    right_rows,
    sequence_row,
    write_rows,
)

FIELDS = "--model none --method test --author A"


def metadata(name):
    return yaml.safe_load(Path(f"submissions/demo/{name}/submission.yaml").read_text())


def test_one_command_makes_a_submission_whose_recorded_command_repeats_the_run():
    bench(
        "run --suite demo --system bm25 --task niah --set window=500 -o p.jsonl",
        "--submit x --author A",
    )
    fields = metadata("x")
    jsonschema.validate(fields, SUBMISSION.document)
    assert (fields["model"], fields["method"], fields["settings"]) == (
        "none",
        "bm25",
        {"window": 500},
    )
    assert list(fields["fingerprints"]) == ["niah"]
    bench(shlex.split(fields["command"])[1:])
    assert answers_in("preds.jsonl") == answers_in("submissions/demo/x/predictions.jsonl")


def test_each_optional_field_has_a_flag():
    flags = (
        "--family F --organization O --url https://example.org --description D --context-window 8 "
        "--budget 0.5 --no-query-aware --revision v=1.10 --set k=2 --command c --date 2026-01-02 "
        "--reader R --prompt P --context-tokens 9 --judge J"
    )
    recorded = {"imported", "longturn", "code_hash"}
    bench("submit", write_rows(right_rows("niah")), "--name x", FIELDS, flags)
    assert metadata("x").keys() == SUBMISSION.document["properties"].keys() - recorded
    assert (metadata("x")["revisions"], metadata("x")["query_aware"]) == ({"v": "1.10"}, False)


@pytest.mark.parametrize(
    "name", ["../up", "/tmp/x", "a/b", ".", "..", "", "a b", "x\n", "suite.toml", "BM25"]
)
def test_a_name_can_neither_leave_the_folder_nor_collide(submissions, name):
    path = write_rows(right_rows("niah"))
    before = set(Path().rglob("*"))
    bench("submit --force", path, ["--name", name], FIELDS, code=2)
    assert set(Path().rglob("*")) == before


def test_only_force_replaces_a_submission(submissions):
    command = "submit", write_rows(right_rows("niah")), "--name bm25", FIELDS
    assert "--force" in bench(*command, code=2).stderr
    bench(*command, "--force")
    assert metadata("bm25")["method"] == "test"


def test_invalid_or_overlapping_files_write_nothing():
    rows = right_rows("niah")
    a, b = write_rows(rows[:40], "a.jsonl"), write_rows(rows[39:], "b.jsonl")
    assert "missing-id" in bench("submit", a, "--name x", FIELDS, code=1).stderr
    assert "is in a.jsonl, line 40" in bench("submit", a, b, "--name x", FIELDS, code=1).stderr
    assert not Path("submissions").exists()


def test_parts_of_different_runs_are_not_joined():
    bench("run --suite demo --system floor --task niah -o a.jsonl")
    bench("run --suite demo --system bm25 --task qasper -o b.jsonl")
    assert "not parts of one run" in bench("submit a.jsonl b.jsonl --name x", FIELDS, code=2).stderr


def test_lines_without_a_fingerprint_get_a_warning():
    path = write_rows({"id": row["id"], "prediction": "x"} for row in right_rows("niah"))
    assert "Give --model" in bench("submit", path, "--name x --author A", code=2).stderr
    assert "no-fingerprint" in bench("submit", path, "--name x", FIELDS).stderr


def test_a_run_on_a_suite_file_is_submitted_without_naming_it_again():
    bench("run --system bm25 -o p.jsonl --suite", own_suite([sequence_row()]))
    assert "files in submissions/mine" in bench("submit p.jsonl --name x --author A").stderr


def test_a_runs_record_is_not_credited_with_another_files_answers():
    bench("run --suite demo --system floor --task qasper -o a.jsonl")
    bench("submit a.jsonl", write_rows(right_rows("niah")), "--name x", FIELDS)
    assert not {"budget", "command"} & metadata("x").keys()


def test_a_shard_without_rows_joins_like_any_other():
    bench("run --suite demo --system floor -o a.jsonl")
    bench("run --suite demo --system floor -o b.jsonl --shard 50/100")
    bench("submit b.jsonl a.jsonl --name x --author A")
    assert len(metadata("x")["fingerprints"]) == 5


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--submit x", "Give --model"),
        ("--submit floor --model m", "--force"),
        ("--submit x --model m --url example", "https://"),
    ],
)
def test_an_error_that_would_stop_the_submission_is_reported_before_the_run(
    submissions, flags, cause
):
    Path("plain.py").write_text(
        "class Plain:\n    reset = read = lambda *_: None\n    answer = lambda *_: 'True: 1'\n"
    )
    command = "run --suite demo --system plain:Plain -o p.jsonl --author A"
    assert cause in bench(f"{command} {flags}", code=2).stderr
    assert not list(Path().glob("*p.jsonl*"))
    bench(f"{command} --submit floor --model m --force --budget 0.5")
    assert (metadata("floor")["model"], metadata("floor")["budget"]) == ("m", 0.5)


@pytest.mark.parametrize("name", ["con", "Aux.v2", "COM1"])
def test_a_name_that_windows_cannot_hold_is_refused_before_any_work(name):
    command = "run --suite demo --system floor -o p.jsonl --author A --submit"
    assert "Windows" in bench(command, name, code=2).stderr
    assert not Path("p.jsonl").exists()


@pytest.mark.parametrize(
    ("flags", "named", "other"),
    [("--author A --limit 1", "--limit", "needs --author"), ("", "needs --author", "--limit")],
)
def test_a_run_that_cannot_be_submitted_names_only_its_own_cause(flags, named, other):
    said = bench("run --suite demo --system floor -o p.jsonl --submit x", flags, code=2).stderr
    assert named in said and other not in said
