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
def test_f1_and_exact_ignore_case_punctuation_and_articles(reference, answer, f1, exact):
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
        ("What?", ["wine"], "ha " * 400 + "wine" + " ha" * 400, 0),
    ],
)
def test_answer_recall_counts_the_words_that_the_question_does_not_give_away(
    question, references, answer, recall
):
    assert metrics([("c", question, references)], [answer])["answer_recall"] == recall


@pytest.mark.parametrize(
    ("reference", "answer", "score"),
    [
        ("3.5", "5.3", 0),
        ("-5", "5", 0),
        ("1.5", "15", 0),
        ("3:05", "5:03", 0),
        ("$21.80", "$21.08", 0),
        ("three", "3", 100),
        ("1,200", "1200", 100),
        ("$21.80", "21.8 dollars", 100),
        ("(415) 555-0123", "+1 415 555 0123", 100),
        ("7 June 2023", "2023-06-07", 100),
        ("7 June 2023", "Jun 7th, 2023", 100),
        ("7 June 2023", "7/6/2023", 100),
        ("7/6/2023", "6 July 2023", 100),
        ("May", "may", 100),
        ("May", "It may be June.", 0),
        ("Likely no", "Likely yes", 0),
        ("Likely no", "No", 100),
        ("No", "Probably not.", 100),
        ("No", "Yes, no doubt.", 0),
        ("No", "Yes. No.", 0),
        ("No", "There is no information.", 0),
        ("Porto", "Porto is named, but that was earlier.\nFinal answer: Leeds", 0),
        ("Porto", "Leeds? " * 200 + "**Final answer:** Porto", 100),
        ("Porto", "<think>Final answer: Leeds</think>Not Leeds. <answer>Porto</answer>", 100),
        ("1,200", "Not 12, so $\\boxed{1{,}200}$.", 100),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_every_metric_grades_the_values_of_the_final_answer(reference, answer, score):
    assert set(metrics([("c", "Q?", [reference])], [answer]).values()) == {score}


@pytest.mark.parametrize("month", ["May", "April"])
def test_a_wrong_month_earns_only_f1_whichever_month_is_right(month):
    values = metrics([("c", "When?", [f"7 {month} 2023"])], ["7 June 2023"])
    assert values == pytest.approx({"answer_recall": 0, "f1": 200 / 3, "exact": 0})


def test_replies_that_end_before_their_final_answer_are_counted():
    rows = [("c", f"{n}?", [f"word{n}"]) for n in range(13)]
    replies = [f"Step 1. Final answer: word{n}" for n in range(9)]
    metrics(rows, [*replies, "Step 1", "Step 2. Final answer:", "", "It is word12."])
    said = bench("validate preds.jsonl --suite suite.toml").stdout
    assert "[cut-before-answer] Task t: 2 of 13 replies" in said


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


def test_references_that_are_all_alike_leave_answer_recall_undefined_and_say_so():
    suite = own_suite([{"context": c, "question": "?", "answer": "yes"} for c in "ab"], "qa")
    path = write_rows({"id": f"mine/t/{n}/0", "prediction": "yes"} for n in range(2))
    assert "another headline" in bench("score", path, "--suite", suite).stderr


STEMS = st.frozensets(st.sampled_from("abcdef"))


@given(st.lists(st.lists(STEMS, min_size=1, max_size=3).map(tuple)), STEMS)
def test_a_pool_gives_the_sum_over_its_questions(questions, held):
    assert Pool(questions).total(held) == pytest.approx(sum(share_held(held, q) for q in questions))


@pytest.mark.parametrize(
    ("question", "reference", "reply", "is_right"),
    [
        ("How long had I waited?", "Two weeks", "You had waited for 14 days.", True),
        ("How long had I waited?", "Two weeks", "You had waited for three weeks.", False),
        ("How many vets did I see?", "I saw three vets: Ann, Bo and Cy.", "Three vets.", True),
        ("How many cats have I?", "2", "These:\n1. Tom\n2. Kit\n3. Max", False),
        ("How many cats have I?", "2", "One, by message [2].", False),
        ("Where did I study?", "University of Leeds Trinity (ULT)", "At ULT.", True),
        (
            "Which came first, the gala or the bake sale?",
            "The bake sale came first.",
            "Bake sale.",
            True,
        ),
        (
            "Which came first, the gala or the bake sale?",
            "bake sale",
            "The gala was first, then the bake sale.",
            False,
        ),
        ("Who won, Ann or Bo?", "Bo", "No mention of Bo, so I cannot tell.", False),
        (
            "Who is my dentist?",
            None,
            "You told me of a vet.\n\nI have no record of a dentist.",
            True,
        ),
        (
            "What do I avoid?",
            "Apps that don't include a quiz",
            "Apps that don't include a quiz",
            True,
        ),
        ("Who is my dentist?", None, "Dr. Lee is not mentioned. Please tell me more.", True),
        ("Who is my dentist?", None, "It is Dr. Lee. She is near, but where is not given.", False),
    ],
)
def test_durations_counts_choices_and_late_refusals_are_graded_as_a_judge_would(
    question, reference, reply, is_right
):
    rows = [{"context": "A.", "question": question, "answers": [reference] if reference else []}]
    suite = own_suite(rows, "qa")
    file = write_rows([{"id": "mine/t/0/0", "prediction": reply}])
    assert scored(file, "--suite", suite)["entries"][0]["overall"]["value"] == 100 * is_right
