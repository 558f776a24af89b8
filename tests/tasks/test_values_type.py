"""The type `values`: `correct`, `made_up`, and its references."""

import json
from pathlib import Path

import pytest

from longturn.core.episodes import AnswerKey, KeyedQuestion
from longturn.core.prediction import Prediction
from longturn.core.text.reasoning import without_reasoning
from longturn.suites.cache import answer_key
from longturn.suites.suite import load_suite
from longturn.tasks.sheet import AnswerSheet
from longturn.tasks.types.values import VALUES
from support import bench, own_suite, scored, write_rows

ONE, TWO, OTHER = "212-555-0101", "646-555-0102", "718-555-0103"


def question(kind, answers):
    return KeyedQuestion("q", "Which?", tuple(answers), value_kind=kind)


def parts(kind, answers, reply):
    key = AnswerKey("t", "values", "", 0, ((question(kind, answers),),), "")
    read = Prediction("q", 1, without_reasoning(reply), {"prediction": reply})
    sheet = AnswerSheet(form=VALUES.form, key=key, predictions={"q": read})
    return {name: (top[0], bottom[0]) for name, (top, bottom) in VALUES.measure(sheet).items()}


@pytest.mark.parametrize(
    ("kind", "answers", "reply", "earned"),
    [
        ("phone", [ONE], "Call +1 (212) 555 0101, on 8 May. Again, that is 212-555-0101.", 1),
        ("phone", [ONE], "212-555-0110", 0),
        ("phone", [ONE], "unknown", 0),
        ("phone", [ONE], f"{ONE} or {OTHER}", 1 / 2),
        ("phone", [ONE, TWO], f"{TWO}\n{ONE}", 1),
        ("phone", [ONE, TWO], TWO, 1 / 2),
        ("phone", [ONE, TWO], f"{ONE}, {TWO}, {OTHER}", 2 / 3),
        ("phone", [ONE], f"It was {OTHER} at first.\nFinal answer: {ONE}", 1),
        ("phone", [ONE], f"<think>{ONE}</think>{OTHER}", 0),
        ("phone", [ONE], f"<think>Hm.</think>It was {OTHER} at first. <answer>{ONE}</answer>", 1),
        ("money", ["$21.80"], "21.8", 1),
        ("money", ["$21.80"], "The cab to 438 Marlow Street cost $21.80.", 1),
        ("money", ["$21.80"], "The fare on the 9th was $21.80.", 1),
        ("money", ["$21.80"], "On the 2nd it was 21.80", 1),
        ("money", ["$9.00"], "The ride was on the 9th.", 0),
        ("money", ["$21.80"], "$21.08", 0),
        ("date", ["7 June 2023"], "Session 9 (12:15 pm on June 7th, 2023)", 1),
        ("date", ["7 June 2023"], "7 May 2023", 0),
        ("date", ["7 June 2023"], "7 June 2024", 0),
        ("date", ["7 June 2023", "6 July 2023"], "7/6/2023", 1 / 2),
        ("number", ["3"], "three", 1),
    ],
)
def test_an_answer_earns_its_right_values_over_the_larger_count(kind, answers, reply, earned):
    assert parts(kind, answers, reply) == {"correct": (earned, 1), "made_up": (0, 0)}


@pytest.mark.parametrize(
    ("reply", "made_up"), [("unknown", 0), ("", 0), ("Session 12 has none.", 0), (ONE, 1)]
)
def test_a_value_for_an_unanswerable_question_costs_one_right_answer(reply, made_up):
    assert parts("phone", [], reply) == {"correct": (-made_up, 0), "made_up": (made_up, 1)}


@pytest.mark.parametrize(
    ("given", "agrees"),
    [([TWO, "(212) 555-0101"], True), (f"{ONE}, {TWO}", True), (ONE, False), ([], False)],
)
def test_another_copy_of_the_references_agrees_if_it_has_the_same_values(given, agrees):
    assert VALUES.form.agrees(question("phone", [ONE, TWO]), given) == agrees


def suite_with(**keys):
    rows = [
        {"context": f"Text {n}.", "question": "Which?", "answers": answers, "category": category}
        | keys
        for n in range(2)
        for category, answers in (("lookup", [ONE]), ("lookup", [TWO]), ("unknown", []))
    ]
    return own_suite([row for row in rows if keys or row["answers"]], "values")


@pytest.mark.parametrize(
    ("replies", "correct", "made_up"),
    [
        (["unknown"] * 6, 0, 0),
        ([ONE, TWO, "unknown"] * 2, 100, 0),
        ([ONE, TWO, "unknown", "?", "?", OTHER], 25, 50),  # An episode below 0 is not clipped.
        ([OTHER] * 6, 0, 100),
    ],
)
def test_only_the_score_of_the_task_is_clipped(replies, correct, made_up):
    suite = suite_with(value_kind="phone")
    ids = [each.id for each in answer_key(load_suite(suite).tasks["t"]).questions]
    lines = [{"id": id, "prediction": reply} for id, reply in zip(ids, replies, strict=True)]
    task = scored(write_rows(lines), "--suite", suite)["entries"][0]["tasks"]["t"]
    assert [task["metrics"][name]["value"] for name in ("correct", "made_up")] == [correct, made_up]
    unknown = task["slices"]["category_unknown"]["metrics"]
    assert (unknown["correct"], unknown["made_up"]["value"]) == (None, made_up)


@pytest.mark.parametrize("keys", [{}, {"value_kind": "colour"}])
def test_a_question_without_a_known_kind_of_value_is_an_error(keys):
    said = bench("data prepare --suite", suite_with(**keys), code=2).stderr
    assert "needs a value_kind" in said and "phone" in said


def test_a_correction_gives_values_of_the_right_kind_or_makes_a_question_unanswerable():
    suite = suite_with(value_kind="phone")
    suite.write_text(suite.read_text() + 'corrections = "fixes.jsonl"')

    def correct(answers):
        fix = {"id": "mine/t/0/0", "answers": answers, "reason": "A test."}
        Path("fixes.jsonl").write_text(json.dumps(fix))

    correct(["Paris"])
    assert "of the kind phone" in bench("data prepare --suite", suite, code=2).stderr
    correct([])
    assert answer_key(load_suite(suite).tasks["t"]).questions[0].answers == ()
