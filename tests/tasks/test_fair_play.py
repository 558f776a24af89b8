import shutil

import pytest

from longturn.core.episodes import AnswerKey, KeyedQuestion
from longturn.core.prediction import Prediction
from longturn.suites.suite import load_suite
from longturn.suites.task import AnsweredTask
from longturn.validator import validate
from support import CHECKOUT, bench, own_suite, read_rows, right_rows, scored, submitted, write_rows


def warnings(rows):
    return [problem.code for problem in validate(write_rows(rows)).problems]


@pytest.mark.parametrize("task", ["qmsum", "prefeval"])
def test_copied_references_are_noticed_through_cosmetic_changes(task):
    rows = [row | {"prediction": f"So: {row['prediction'].upper()}"} for row in right_rows(task)]
    assert warnings(rows) == ["copied-references"]


@pytest.mark.parametrize(("copies", "codes"), [(11, []), (12, ["copied-references"])])
def test_copied_qa_references_are_noticed_from_three_in_ten_even_after_reasoning(copies, codes):
    answers = [f"a reference that is long enough to count, number {n}" for n in range(40)]
    suite = own_suite([{"context": "c", "question": a[-2:], "answer": a} for a in answers], "qa")
    reasoning = "Let me think about what the text says. " * 3
    rows = [
        row | {"prediction": f"{reasoning}Final answer: {row['prediction'] if n < copies else n}"}
        for n, row in enumerate(right_rows(suite=suite))
    ]
    assert [problem.code for problem in validate(write_rows(rows), suite).problems] == codes


def test_one_answer_for_everything_is_noticed():
    assert warnings(row | {"prediction": "Yes"} for row in right_rows("qasper")) == [
        "constant-answer"
    ]


@pytest.mark.parametrize("count", [30, 10_000])
def test_stuffed_answers_are_noticed(count):
    numbers = " ".join(f"{number:04}" for number in range(count))
    rows = [row | {"prediction": f"{row['id']} {numbers}"} for row in right_rows("niah")]
    assert warnings(rows) == ["stuffed-answer"]


def test_a_near_copy_is_noticed_and_distinct_systems_are_not(submissions):
    assert "near-copy" not in bench("score submissions").stderr
    rows = read_rows(submissions / "demo/bm25/predictions.jsonl")
    for number, row in enumerate(row for row in rows if "/q" in row["id"]):
        row["prediction"] = row["prediction"].upper() + "!" if number % 15 else f"other {number}"
    submitted(rows, "copy")
    assert (
        "copy/predictions.jsonl: warning [near-copy] This row and bm25 make nearly the same "
        in (said := bench("score submissions").stderr)
    )
    assert "bm25/predictions.jsonl: warning [near-copy] This row and copy make" in said
    assert "copy of" not in said


def test_one_task_of_a_system_accuses_no_entry_that_has_every_task():
    shutil.copytree(CHECKOUT / "submissions/demo", "submissions/demo")
    lines = read_rows("submissions/demo/bm25/predictions.jsonl")
    submitted([line for line in lines if "/dialong/" in line["id"]], "part")
    accused = {
        entry["name"]: warning["message"]
        for entry in scored("submissions")["entries"]
        for warning in entry["warnings"]
        if warning["code"] == "near-copy"
    }
    assert list(accused) == ["part"] and "mistakes in dialong. " in accused["part"]


@pytest.mark.parametrize(("long", "codes"), [(17, []), (18, ["stuffed-answer"])])
def test_long_answers_are_stuffing_only_from_a_quarter_of_a_task(long, codes):
    rows = right_rows("niah")
    rows[:long] = [row | {"prediction": row["prediction"] + " and" * 300} for row in rows[:long]]
    assert warnings(rows) == codes


def test_sharing_right_answers_is_no_copy():
    for name in "ab":
        submitted(right_rows(), name)
    assert "near-copy" not in bench("score submissions").stderr
    assert len(scored("submissions")["entries"]) == 2


def test_real_model_outputs_are_not_accused(shared):
    files = sorted((shared / "oracles").glob("*.jsonl"))
    for file in files:
        rows, kind = read_rows(file), file.name.split("-")[0]
        questions = tuple(
            KeyedQuestion(str(n), "", tuple(row["references"])) for n, row in enumerate(rows)
        )
        answers = {str(n): Prediction(str(n), n, row["prediction"]) for n, row in enumerate(rows)}
        task = load_suite("demo").tasks[kind]
        answered = AnsweredTask.of(task, AnswerKey(kind, kind, "", 1, (questions,), ""), answers)
        codes = {fault.code for rule in task.kind.fair_play for fault in rule(answered)}
        assert not {"copied-references", "constant-answer"} & codes
    assert len(files) == 11
