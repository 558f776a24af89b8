import pytest
from hypothesis import given
from hypothesis import strategies as st

from longturn.tasks.metrics.wanted import Pool, share_held
from support import bench, own_suite, scored, write_rows


def metrics(rows, answers):
    """`rows` hold an episode's name, a question, its references and maybe a category."""
    keys = "context", "question", "answers", "category"
    suite = own_suite([dict(zip(keys, row, strict=False)) for row in rows], "qa")
    contexts = list(dict.fromkeys(row[0] for row in rows))
    ids = [
        f"mine/t/{contexts.index(row[0])}/{sum(r[0] == row[0] for r in rows[:at])}"
        for at, row in enumerate(rows)
    ]
    path = write_rows({"id": id, "prediction": a} for id, a in zip(ids, answers, strict=True))
    task = scored(path, "--suite", suite)["entries"][0]["tasks"]["t"]
    return {name: estimate["value"] for name, estimate in task["metrics"].items()}


@pytest.mark.parametrize(
    ("reference", "answer", "f1", "exact"),
    [
        ("Ann's co-op", "“Ann’s co‑op”…", 100, 100),
        ("the Louvre", "Louvre museum", 200 / 3, 0),
        ("東京タワー", "東京。", 400 / 7, 0),
        ("A", "", 0, 0),
        ("A", "a.", 100, 100),
        ("2024", "２０２４", 100, 100),
    ],
)
def test_f1_and_exact(reference, answer, f1, exact):
    values = metrics([("c", "Q?", [reference])], [answer])
    assert (values["f1"], values["exact"]) == (pytest.approx(f1), exact)


@pytest.mark.parametrize(
    ("question", "references", "answer", "recall"),
    [
        ("Which park?", ["Dolores Park"], "It was Dolores, I believe.", 100),
        ("Tea or coffee?", ["tea"], "Tea.", 100),
        ("Did she go?", ["No"], "no, never", 100),
        ("Did she go?", ["No"], "yes", 0),
        ("What?", ["red wine", "merlot grapes crushed"], "wines and grapes", 50),
        ("哪里？", ["北京大学"], "在北京", 50),
        ("What?", ["wine"], " " * 997 + "wine", 0),
    ],
)
def test_what_a_question_wants(question, references, answer, recall):
    assert metrics([("c", question, references)], [answer])["answer_recall"] == recall


def test_the_gain_is_over_the_category_else_the_episode_else_the_task():
    rows = [
        ("one", "?", ["red wine"], "drink"),
        ("one", "?", ["red tea"], "drink"),
        ("one", "?", ["jazz"], "music"),
        ("two", "?", ["chess"], "game"),
    ]
    answers = ["wine jazz", "", "jazz tea", "chess jazz"]
    gains = [1 / 2 - 0, 0, 1 - (0 + 1 / 2) / 2, 1 - 1 / 3]
    of_references = [1 / 2, 1 / 2, 1, 1]
    wanted = 100 * sum(gains) / sum(of_references)
    assert metrics(rows, answers)["answer_recall"] == pytest.approx(wanted)


def test_a_text_that_is_the_same_for_every_question_scores_0():
    rows = [("c", "?", [answer]) for answer in ("red wine", "green tea", "jazz", "red chess set")]
    for text in ("red wine green tea jazz chess set", "red wine"):
        assert metrics(rows, [text] * 4)["answer_recall"] == pytest.approx(0, abs=1e-9)


def test_references_that_are_all_alike_leave_it_undefined_and_say_so():
    suite = own_suite([{"context": c, "question": "?", "answer": "yes"} for c in "ab"], "qa")
    path = write_rows({"id": f"mine/t/{n}/0", "prediction": "yes"} for n in range(2))
    assert "another headline" in bench("score", path, "--suite", suite).stderr


STEMS = st.frozensets(st.sampled_from("abcdef"))


@given(st.lists(st.lists(STEMS, min_size=1, max_size=3).map(tuple)), STEMS)
def test_a_pool_gives_the_sum_over_its_questions(questions, held):
    assert Pool(questions).total(held) == pytest.approx(sum(share_held(held, q) for q in questions))
