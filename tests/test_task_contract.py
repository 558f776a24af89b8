"""What every task type must hold. A new type is picked up from the table.

Each type gets a small suite of its own, so that no shipped suite has to change. The suite is made
from the entry of `ROWS` that has the type's name, or else the name of its form of answer.
"""

import gzip
import json
import random
from pathlib import Path

import pytest

from longturn.runner import Question, Text, run
from longturn.suites.cache import answer_key, read_episodes
from longturn.suites.suite import load_suite
from longturn.tasks.types import TASK_TYPES
from support import bench, own_suite, read_rows, right_rows, scored, write_rows

THINGS = ("kettle", "ladder", "piano", "canoe", "lantern", "saddle", "compass", "teapot")
PLACES = ("attic", "barn", "cellar", "garage", "kitchen", "loft", "pantry", "shed", "study")


def kept(episode):
    """An episode's two things, each with the place where it lies."""
    return [(THINGS[episode - n], PLACES[(episode + 4 * n) % 9]) for n in (0, 3)]


def priced(episode):
    return [(thing, 20 + PLACES.index(place)) for thing, place in kept(episode)]


def sentence(thing, place):
    return f"My old {thing} lies in the {place}."


ROWS = {
    "text": [
        {
            "context": "\n".join(f"User: {sentence(*each)}" for each in kept(episode)),
            "question": f"Where is the {thing} kept?",
            "answer": f"in the {place}",
        }
        for episode in range(8)
        for thing, place in kept(episode)
    ],
    "values": [
        {
            "context": "\n".join(
                f"User: My old {thing} cost ${price}." for thing, price in priced(episode)
            ),
            "question": f"What did the {thing} cost?",
            "answer": f"${price}",
            "value_kind": "money",
        }
        for episode in range(8)
        for thing, price in priced(episode)
    ],
    "facts": [
        {
            "sessions": [
                {
                    "turns": [
                        {"speaker": "Ann", "text": sentence(*each)} for each in kept(episode)
                    ],
                    "facts": [
                        {"text": f"Ann has a {thing} in the {place}.", "true": true}
                        for true in (True, False)
                        for thing, place in kept(episode if true else episode - 1)
                    ],
                }
            ]
        }
        for episode in range(8)
    ],
}


@pytest.fixture(params=TASK_TYPES)
def task(request):
    rows = ROWS.get(request.param) or ROWS[TASK_TYPES[request.param].form.name]
    return load_suite(own_suite(rows, request.param, folder="submissions/mine")).tasks["t"]


def result(path):
    return scored(path)["entries"][0]["tasks"]["t"]


def headline(path):
    task = result(path)
    return task["metrics"][task["headline"]]


def test_the_references_score_100_with_an_interval_of_some_width(task):
    score = headline(write_rows(right_rows(suite="mine")))
    assert score["value"] == pytest.approx(100)
    assert score["low"] < 90


def test_a_type_measures_every_metric_that_it_offers_as_a_headline(task):
    measured = result(write_rows(right_rows(suite="mine")))["metrics"]
    assert task.kind.headlines[0] in measured
    assert task.kind.judge or measured.keys() >= set(task.kind.headlines)


def test_line_order_changes_nothing(task):
    bench("run --suite mine --system bm25 -o preds.jsonl")
    rows, in_order = read_rows("preds.jsonl"), bench("score --format json preds.jsonl").stdout
    random.Random(0).shuffle(rows)
    assert bench("score --format json", write_rows(rows)).stdout == in_order


def test_a_system_sees_the_texts_and_questions_and_a_run_opens_no_reference(task, cold_cache):
    seen = []

    class Spy:
        def reset(self):
            pass

        def read(self, text):
            seen.append(text)

        def answer(self, question):
            seen.append(question)
            return ""

    events = [event for episode in read_episodes(task) for event in episode.events]
    [key] = cold_cache.rglob("key")
    key.unlink()
    assert run("mine", Spy, "preds.jsonl").done == sum(not isinstance(e, str) for e in events)
    assert not key.exists()
    assert not any(b'"answers"' in f.read_bytes() for f in key.parent.iterdir())
    for shown, event in zip(seen, events, strict=True):
        if isinstance(event, str):
            assert (type(shown), list(vars(shown)), shown) == (Text, ["turns", "time"], event)
            continue
        assert type(shown) is Question
        assert list(vars(shown)) == [
            "id",
            "type",
            "text",
            "facts",
            "prompt",
            "max_new_tokens",
            "value_kind",
            "time",
            "is_alone",
        ]
        assert (shown.text, shown.facts) == (event.text, event.facts)
        assert event.text in shown.prompt and task.instruction in shown.prompt


def test_export_holds_answers_only_when_asked(task):
    def questions(*flags):
        lines = bench("data export --suite mine", *flags).stdout.splitlines()
        return [e for line in lines for e in json.loads(line)["events"] if e["type"] == "question"]

    assert all("answers" not in question and question["prompt"] for question in questions())
    assert all(question["answers"] for question in questions("--with-answers"))


def test_reading_the_context_beats_reading_nothing(task):
    bench("run --suite mine --system bm25 --set top_k=1 -o bm25.jsonl")
    bench("run --suite mine --system floor -o floor.jsonl")
    first, second = (result(f"{system}.jsonl") for system in ("bm25", "floor"))
    assert first["metrics"][task.headline]["value"] > second["metrics"][task.headline]["value"]


def test_a_correction_is_checked_and_applied(task):
    question = answer_key(task).questions[0]
    task.suite_file.write_text(task.suite_file.read_text() + 'corrections = "fixes.jsonl"')
    fixes = task.suite_file.with_name("fixes.jsonl")
    write_rows([{"id": question.id, "answers": {}, "reason": "A test."}], fixes)
    assert '"answers" takes' in bench("data prepare --suite mine", code=2).stderr
    write_rows([{"id": question.id, "answers": question.answers, "reason": "A test."}], fixes)
    assert answer_key(load_suite("mine").tasks["t"]).questions[0] == question


def test_the_site_describes_the_task_and_shows_its_references_and_answers(task):
    bench("run --suite mine --system bm25 -o p.jsonl --submit x --author A")
    bench("site build --suite mine")
    assert task.about in Path("_site/boards/mine/tasks/t/index.html").read_text()
    questions = json.loads(Path("_site/data/mine/questions/t.json").read_text())["questions"]
    answers = json.loads(gzip.decompress(Path("_site/data/mine/answers/x/t.bin").read_bytes()))
    assert all(q["shown"][-1][0].startswith("Reference") for q in questions)
    assert len(answers) == len(questions) and all(isinstance(each, str) for each in answers)
