"""`corrections`, `headline` and `instruction`, and the signature that covers them."""

from pathlib import Path

import pytest

from support import (
    bench,
    own_suite,
    read_rows,
    right_rows,
    scored,
    sequence_row,
    submitted,
    write_rows,
)

HOME = Path("submissions/mine")
CAPITALS = {"France": "Paris", "Peru": "Lima", "Kenya": "Nairobi", "Canada": "Toronto"}
ROWS = [{"context": c, "question": "Its capital?", "answer": a} for c, a in CAPITALS.items()]
OTTAWA = {"id": "mine/t/3/0", "answers": ["Ottawa"], "reason": "Toronto is only the largest."}
DROP = {"id": "mine/t/3/0", "drop": True, "reason": "It is unclear."}


@pytest.fixture
def folder():
    own_suite(ROWS, "qa", folder=HOME)
    return submitted(right_rows(suite="mine"))


def correct(*lines):
    own_suite(ROWS, "qa", 'corrections = "fixes.jsonl"', HOME)
    return write_rows(lines, HOME / "fixes.jsonl")


def task_of(path):
    return scored(path)["entries"][0]["tasks"]["t"]


def test_a_correction_scores_a_stored_submission_again(folder):
    before = scored(folder)["signature"]
    assert task_of(folder)["metrics"]["exact"]["value"] == 100
    correct(OTTAWA)
    assert task_of(folder)["metrics"]["exact"]["value"] == 75
    assert scored(folder)["signature"] != before
    correct(OTTAWA | {"answers": ["Ottawa", "Toronto"]})
    assert task_of(folder)["metrics"]["exact"]["value"] == 100


def test_a_dropped_question_may_be_answered_or_not(folder):
    correct(DROP)
    without = write_rows(read_rows(folder / "predictions.jsonl")[:3])
    assert task_of(folder) == task_of(without)
    assert (task_of(folder)["questions"], task_of(folder)["partial"]) == (3, False)


def test_corrections_from_windows_are_read(folder):
    file = correct(OTTAWA)
    file.write_text(f"\n{file.read_text()}\n", encoding="utf-8-sig", newline="\r\n")
    assert task_of(folder)["metrics"]["exact"]["value"] == 75


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (
            [OTTAWA | {"id": "mine/t/9/0"}],
            "line 1: task t has no question 'mine/t/9/0'. Its ids run",
        ),
        ([OTTAWA, DROP], "line 2: mine/t/3/0 is corrected twice"),
        ([OTTAWA | DROP], 'either "answers" or "drop"'),
        ([OTTAWA | {"answers": []}], '"answers" takes a string'),
        ([{"id": "mine/t/3/0", "drop": True}], "missing required field `reason`"),
        ([{"id": "x", "answer": "y", "reason": "z"}], "unknown field `answer`"),
        ([DROP | {"id": f"mine/t/{n}/0"} for n in range(4)], "drops every question"),
    ],
)
def test_a_bad_correction_is_named(folder, lines, cause):
    correct(*lines)
    assert cause in bench("score", folder, code=2).stderr


def test_a_missing_file_of_corrections_is_named(folder):
    correct().unlink()
    assert "no corrections at" in bench("score", folder, code=2).stderr


def test_a_changed_reference_points_to_corrections(folder):
    own_suite([*ROWS[:3], ROWS[3] | {"answer": "Ottawa"}], "qa", folder=HOME)
    said = bench("validate", folder, code=1).stdout
    assert "stale-data" in said and "`corrections`" in said


def test_the_headline_is_what_is_ranked(folder):
    own_suite(ROWS, "qa", 'headline = "exact"', HOME)
    assert task_of(folder)["headline"] == "exact"
    assert "t=v1:" in scored(folder)["signature"] and ",exact." in scored(folder)["signature"]
    own_suite(ROWS, "qa", 'headline = "rouge"', HOME)
    assert "one of: answer_recall, f1, exact" in bench("score", folder, code=2).stderr


def test_an_entry_that_lacks_the_headline_has_not_done_the_task(server):
    own_suite(ROWS, "prefeval", 'headline = "following"', HOME)
    folder = submitted(right_rows(suite="mine"))
    [entry] = scored(folder)["entries"]
    assert (entry["tasks"], entry["overall"], entry["rank"]) == ({}, None, None)
    assert "no-headline" in bench("score", folder).stderr
    bench("site build --suite mine")
    server.script = lambda prompt: "Yes" if "real help" in prompt else "No"
    bench("judge", folder, server.flags)
    assert scored(folder)["entries"][0]["overall"]["value"] == 100


def test_an_instruction_reaches_the_prompt_and_binds_the_run(server):
    command = "run --suite mine --system chat -o p.jsonl", server.flags
    own_suite(ROWS, "qa", 'instruction = "One word."', HOME)
    bench(*command, "--limit 1")
    assert server.prompts == ["France\n\nOne word.\n\nQuestion: Its capital?"]
    own_suite(ROWS, "qa", folder=HOME)
    assert "the instruction of t was 'One word.'" in bench(*command, code=2).stderr


def test_suites_that_differ_only_in_their_evidence_differ_in_signature():
    text, boards = "early " + "x" * 999 + " late", []
    for quotes in (["early", "late"], ["late", "early"]):
        rows = [sequence_row(text, question="?", answer="yes", evidence=[q]) for q in quotes * 2]
        suite = own_suite(rows, "qasper", "window_tokens = 100")
        path = write_rows(
            {"id": f"mine/t/{n}/0", "prediction": ["yes", "no"][n % 2]} for n in range(4)
        )
        boards.append(scored(path, "--suite", suite))
    gaps = [board["entries"][0]["tasks"]["t"]["retention_gap"]["value"] for board in boards]
    assert gaps == [-100, 100]
    assert boards[0]["signature"] != boards[1]["signature"]
