"""Whatever the order of a file's rows, every answer lands on its own question or nothing does."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longturn.runner.importing import candidates
from longturn.runner.importing.outputs import import_outputs
from longturn.runner.importing.rows import Keys
from longturn.suites import BenchError
from longturn.suites.cache import answer_key, read_episodes
from longturn.suites.suite import load_suite
from longturn.validator.references import References
from support import own_suite, write_rows

COLUMNS = ("question", "answers", "context")


def rows_of(task, columns=COLUMNS):
    """Make each episode's rows. A row's prediction is the id of the question that it answers."""
    return [
        [
            {"pred": question.id}
            | {
                name: {"question": question.text, "answers": question.answers, "context": context}[
                    name
                ]
                for name in columns
            }
            for question in episode.questions
        ]
        for episode in read_episodes(task)
        for context in ["\n\n".join(episode.texts)]
    ]


def imports_rightly(rows, suite, task="t", **options):
    """Returns False if the import is refused, and fails if any answer lands on another question."""
    try:
        lines = import_outputs(write_rows(rows), suite, Keys(), task=task, **options).lines
    except BenchError:
        return False
    assert len(lines) == len(rows)
    assert [line["prediction"] for line in lines] == [line["id"] for line in lines]
    return True


def suite_of(*rows):
    table = [dict(zip(("context", "question", "answer"), row, strict=True)) for row in rows]
    return load_suite(own_suite(table, "qa"))


def joined(episodes):
    return [row for episode in episodes for row in episode]


@pytest.fixture(scope="module")
def look_alikes(tmp_path_factory):
    """Small suites in which questions, references and contexts repeat or differ by a symbol."""
    draw, suites = random.Random(0), []
    texts = ["What is 5+3?", "What is 5*3?", "what is 5+3", "Who?"]
    for _ in range(8):
        asked = draw.sample([(c, q) for c in ("A.", "B.", "a") for q in texts], draw.randint(2, 7))
        table = [
            {"context": c, "question": q, "answer": draw.choice(["3.5", "35", "-35"])}
            for c, q in asked
        ]
        suites.append(load_suite(own_suite(table, "qa", folder=tmp_path_factory.mktemp("suite"))))
    return suites


@settings(max_examples=150)
@given(data=st.data(), columns=st.sets(st.sampled_from(COLUMNS)), partial=st.booleans())
def test_every_answer_lands_on_its_own_question_or_nothing_is_written(
    look_alikes, data, columns, partial
):
    suite = data.draw(st.sampled_from(look_alikes))
    rows = data.draw(st.permutations(joined(rows_of(suite.tasks["t"], sorted(columns)))))
    rows = rows[: data.draw(st.integers(1, len(rows)))] if partial else rows
    is_imported = imports_rightly(rows, suite, partial=partial)
    assert is_imported or not {"question", "context"} <= columns


@settings(max_examples=30)
@given(
    draw=st.randoms(use_true_random=True),
    columns=st.sets(st.sampled_from(COLUMNS[:2]), min_size=1),
    task=st.sampled_from(["qasper", "qmsum"]),
    disorder=st.sampled_from(["episodes", "within episodes", "rows", "sorted"]),
)
def test_no_reordering_of_a_real_task_moves_an_answer(draw, columns, task, disorder):
    suite = load_suite("demo")
    episodes = rows_of(suite.tasks[task], sorted(columns))
    for each in {"episodes": [episodes], "within episodes": episodes}.get(disorder, []):
        draw.shuffle(each)
    rows = joined(episodes)
    if disorder in ("rows", "sorted"):
        draw.shuffle(rows)
    if disorder == "sorted":
        rows.sort(key=lambda row: row[min(columns)])
    is_imported = imports_rightly(rows, suite, task)
    assert is_imported or not (disorder == "episodes" and "question" in columns)


@pytest.mark.parametrize("trust_order", [False, True])
def test_retentions_preferences_import_with_their_episodes_in_another_order(retention, trust_order):
    suite = load_suite("retention")
    episodes = [
        [{"question": each.text, "answers": each.answers, "pred": each.id} for each in episode]
        for episode in retention["preferences"].episodes
    ]
    assert imports_rightly(joined(episodes[::-1]), suite, "preferences", trust_order=trust_order)
    rows = joined(episodes)[::-1]
    assert not imports_rightly(rows, suite, "preferences", trust_order=trust_order)


def test_questions_that_differ_by_a_symbol_are_told_apart():
    suite = suite_of(("Sums.", "What is 5+3?", "8"), ("Sums.", "What is 5*3?", "8"))
    rows = joined(rows_of(suite.tasks["t"], ["question"]))[::-1]
    assert imports_rightly(rows, suite)
    retyped = [row | {"question": row["question"].upper().replace("3?", " 3")} for row in rows]
    assert imports_rightly(retyped, suite)
    for other in ("What is 5-3?", "What is 5×3?", "What is 53?"):
        assert not imports_rightly([rows[0] | {"question": other}, rows[1]], suite)
    swapped = [row | {"id": other["pred"]} for row, other in zip(rows, rows[::-1], strict=True)]
    assert not imports_rightly(swapped, suite)


def test_one_question_under_two_contexts_goes_by_its_context():
    suite = suite_of(("Ann came.", "Who came?", "She"), ("Bea came.", "Who came?", "She"))
    rows = joined(rows_of(suite.tasks["t"]))
    assert imports_rightly(rows[::-1], suite)
    swapped = [row | {"id": other["pred"]} for row, other in zip(rows, rows[::-1], strict=True)]
    assert not imports_rightly(swapped, suite)
    retrieved = [row | {"context": "What a memory found."} for row in rows]
    with pytest.raises(BenchError, match=r"(?s)only its place tells.*column of ids"):
        import_outputs(write_rows(retrieved), suite, Keys())
    assert imports_rightly(retrieved, suite, trust_order=True)


def test_a_question_is_interchangeable_with_its_repeat_only_if_nothing_is_read_between():
    text = {"item_type": "transcript", "transcript_id": "a", "transcript_text": "Ann came."}
    asked = {"item_type": "question", "transcript_id": "a", "question": "Who?", "answer": "Ann"}
    file = write_rows([{"question": "Who?", "pred": "Ann"}] * 2)
    at_once = load_suite(own_suite([{"sequence": [text, asked, asked]}], "qa"))
    assert len(import_outputs(file, at_once, Keys()).lines) == 2
    apart = load_suite(own_suite([{"sequence": [text, asked, text, asked]}], "qa"))
    with pytest.raises(BenchError, match="only its place tells"):
        import_outputs(file, apart, Keys())


@pytest.mark.parametrize("columns", [["answers"], ["context"], []], ids=str)
def test_work_grows_linearly_with_the_rows_of_one_question(columns, monkeypatch):
    steps = []

    class CountedIds(dict):
        def __iter__(self):
            for each in super().__iter__():
                steps.append(each)
                yield each

    monkeypatch.setattr(candidates, "Ids", CountedIds)
    agrees = References.agrees
    monkeypatch.setattr(References, "agrees", lambda *given: steps.append(0) or agrees(*given))
    suite = suite_of(*((f"The code is {n}.", "What is the code?", str(n)) for n in range(300)))
    assert len(answer_key(suite.tasks["t"]).questions) == 300
    rows = joined(rows_of(suite.tasks["t"], ["question", *columns]))[::-1]
    assert imports_rightly(rows, suite) == bool(columns)
    assert 300 <= len(steps) < 10 * 300
