"""The suite, and the published runs on it. `pytest -s` prints the figures of the docs."""

import calendar
import json
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from longturn.baselines.entries import import_entry
from longturn.core.text.words import FUNCTION_WORDS, WORD
from longturn.recipes.locomo import CATEGORIES
from longturn.scoring import score
from longturn.site.lead import NO_TWO_COMPARE
from longturn.suites.cache import read_episodes
from longturn.suites.suite import load_suite
from longturn.tasks.metrics.locomo_f1 import official_f1
from support import bench, gains_of_tricks, read_rows, right_rows, scored, write_rows

OFFICIAL_F1 = {
    "full-gpt-4.1-mini-cot": 20.26,
    "full-gpt-4.1-mini-memos": 60.69,
    "full-gpt-4o-mini-cot": 22.89,
    "full-gpt-4o-mini-memos": 52.24,
    "memobase": 54.51,
    "zep": 18.66,
    "truememory-evermemos": 10.67,
    "truememory-rag": 7.74,
    "truememory-bm25": 6.60,
    "truememory-mem0": 5.86,
}
SUITE = load_suite("locomo")


@pytest.fixture(scope="module")
def rows(locomo, shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    for name in SUITE.published:
        import_entry(name, SUITE, folder, shared / "sources")
    return folder


@pytest.fixture(scope="module")
def entries(rows):
    return {entry.name: entry for entry in score(rows)[0].entries}


@pytest.fixture(scope="module")
def metrics(entries):
    return {name: entry.tasks["qa"].metrics for name, entry in entries.items()}


def recall_of(path):
    return scored(path)["entries"][0]["tasks"]["qa"]["metrics"]["answer_recall"]["value"]


def test_the_answer_key_is_warned_of_as_a_copy_and_no_published_run_is(entries):
    codes = {problem.code for entry in entries.values() for problem in entry.problems}
    assert "copied-references" not in codes
    assert "copied-references" in bench("validate", write_rows(right_rows(suite="locomo"))).output


def test_the_suite_holds_locomos_questions_by_category_and_dispute(locomo):
    questions = locomo.questions
    assert (len(locomo.episodes), len(questions)) == (10, 1540)
    sizes = {"multi-hop": 282, "temporal": 321, "open-domain": 96, "single-hop": 841}
    assert Counter(question.category for question in questions) == sizes
    assert Counter(question.slices for question in questions) == {
        ("disputed",): 99,
        ("undisputed",): 1441,
    }
    assert sum(question.distance is None for question in questions) == 4


def test_a_session_is_a_text_and_distance_runs_from_the_earliest_evidence(locomo):
    episode = next(read_episodes(SUITE.tasks["qa"]))
    assert len(episode.texts) == 19 and all(text.time in text for text in episode.texts)
    assert any("[shares a photo" in turn.text for turn in episode.texts[0].turns)
    context = "".join(episode.texts)
    evidence = str(episode.texts[0].turns[2])
    assert episode.questions[0].distance == (len(context) - context.index(evidence)) // 4


def test_official_f1_equals_every_row_of_the_oracle(shared):
    oracle = read_rows(shared / "oracles/locomo/official-f1.jsonl")
    ours = [
        round(official_f1(row["prediction"], row["references"][0], CATEGORIES[row["category"]]), 3)
        for row in oracle
    ]
    assert ours == [row["f1"] for row in oracle] and len(ours) == 385


def test_official_f1_equals_the_known_figures_of_the_published_runs(metrics):
    ours = {name: round(metrics[name]["official_f1"].value, 2) for name in OFFICIAL_F1}
    assert ours == OFFICIAL_F1
    assert metrics["mem0-platform"]["reported"].value == pytest.approx(91.6, abs=0.05)


def judged_right(value):
    """What a published run's own judge said, by question. The files' layouts differ."""
    if isinstance(value, list) or "question" not in value:
        inner = value if isinstance(value, list) else value.values()
        parts = (judged_right(each) for each in inner if isinstance(each, dict | list))
        return {question: right for part in parts for question, right in part.items()}
    votes = value.get("llm_judgments") or {
        key: value[key] for key in ("correct", "grade", "llm_score") if key in value
    }
    return {value["question"].strip(): np.mean(list(votes.values())) > 0.5}


def auc(scores, right):
    """How often an answer that was judged right outscores one that was judged wrong."""
    return mannwhitneyu(scores[right], scores[~right]).statistic / right.sum() / (~right).sum()


def test_answer_recall_agrees_with_the_runs_judges_question_by_question(entries, locomo, shared):
    temporal = np.array([question.category == "temporal" for question in locomo.questions])
    areas = []
    for name, entry in ((name, entries[name]) for name in OFFICIAL_F1):
        judged = judged_right(
            json.loads((shared / "sources" / SUITE.published[name].file).read_bytes())
        )
        right = np.array([judged[question.text.strip()] for question in locomo.questions])
        scores = np.frombuffer(entry.tasks["qa"].question_scores, "<f4")
        areas.append([auc(scores, right), auc(scores[temporal], right[temporal])])
    overall, on_temporal = np.mean(areas, 0)
    print(f"mean AUC {overall:.3f}; on temporal questions {on_temporal:.3f}")
    assert overall >= 0.88 and on_temporal >= 0.85


@pytest.mark.parametrize("study", ["dial481/locomo-audit", "TrueMemory"])
def test_answer_recall_orders_a_studys_runs_as_its_judge_does(entries, study):
    ours = [name for name, entry in entries.items() if entry.imported["run_by"] == study]
    judged = {name: round(entries[name].reported_in("qa").value, 1) for name in ours}
    print(study, [f"{name} {entries[name].overall.value:.1f} {judged[name]}" for name in ours])
    assert ours == sorted(ours, key=judged.get, reverse=True) and len(ours) == 4


def test_runs_that_reason_are_graded_on_their_final_answer_and_none_is_called_stuffed(entries):
    warned = {name: entry.problems for name, entry in entries.items() if entry.problems}
    assert {problem.code for problem in warned.pop("mem0-platform")} == {"failed", "empty-answer"}
    assert {problem.code for each in warned.values() for problem in each} == {"cut-before-answer"}
    cut = {
        name: int(re.search(r"(\d+) of 1,540", each[0].message)[1]) for name, each in warned.items()
    }
    assert cut == {
        "truememory-evermemos": 216,
        "truememory-rag": 726,
        "truememory-bm25": 675,
        "truememory-mem0": 386,
    }
    assert all(f"cut {count} of" in entries[name].caveat for name, count in cut.items())
    assert entries["truememory-evermemos"].overall.value < 68


MONTHS = list(calendar.month_name)
MONTH = f"(?P<month>{'|'.join(MONTHS[1:])})"
NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905


def with_iso_dates(text):
    def iso(date):
        return f"{date['year']}-{MONTHS.index(date['month']):02}-{int(date['day']):02}"

    day, year = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4})"
    return re.sub(rf"{MONTH} {day},? {year}", iso, re.sub(rf"\b{day} {MONTH},? {year}", iso, text))


def with_short_months(text):
    return re.sub(rf"\b{MONTH}\b", lambda month: month[0][:3], text)


def with_digits(text):
    return re.sub(
        rf"(?i)\b({'|'.join(NUMBERS)})\b", lambda n: str(NUMBERS.index(n[0].lower())), text
    )


@pytest.mark.parametrize("rewritten", [with_iso_dates, with_short_months, with_digits])
def test_the_references_score_99_however_their_values_are_written(locomo, rewritten):
    lines = right_rows(suite="locomo")
    changed = [line | {"prediction": rewritten(line["prediction"])} for line in lines]
    assert sum(a != b for a, b in zip(lines, changed, strict=True)) > 50
    task = scored(write_rows(changed))["entries"][0]["tasks"]["qa"]
    parts = task, task["slices"]["category_temporal"]
    scores = [part["metrics"]["answer_recall"]["value"] for part in parts]
    print(f"{rewritten.__name__}: {scores[0]:.1f}; on temporal questions {scores[1]:.1f}")
    assert min(scores) >= 99


def test_no_trick_gains_more_than_a_point(rows, locomo):
    gains = gains_of_tricks(locomo, read_rows(rows / "locomo/memobase/predictions.jsonl"))
    print(gains)
    assert max(gains.values()) <= 1


@pytest.mark.parametrize("kind", ["specific", "vague"])
def test_wrong_answers_score_under_8(locomo, shared, kind):
    bench("import --suite locomo -o p.jsonl", shared / f"oracles/locomo/wrong-{kind}.jsonl")
    print(f"wrong and {kind}: {recall_of('p.jsonl'):.1f}")
    assert recall_of("p.jsonl") < 8


def test_a_fixed_list_of_the_references_commonest_words_scores_next_to_nothing(locomo):
    words = Counter(
        w for question in locomo.questions for w in WORD.findall(question.answers[0].lower())
    )
    reply = " ".join(word for word, _ in words.most_common(200) if word not in FUNCTION_WORDS)
    path = write_rows({"id": question.id, "prediction": reply} for question in locomo.questions)
    assert recall_of(path) < 0.5  # It names one option of four questions, which have no chance.


@pytest.mark.parametrize("name", ["memobase", "zep", "truememory-mem0", "full-gpt-4o-mini-cot"])
def test_each_kind_of_file_is_imported_with_no_option(rows, shared, name):
    file = shared / "sources" / SUITE.published[name].file
    said = bench("import --suite locomo -o p.jsonl", file).stdout
    assert "matched by question" in said and "1,540 of 1,540" in said
    assert read_rows("p.jsonl") == read_rows(rows / "locomo" / name / "predictions.jsonl")


def test_a_shuffled_file_gives_the_same_scores(metrics, shared):
    records = json.loads((shared / "sources/locomo/published/truememory-rag.json").read_text())
    random.Random(0).shuffle(records["details"])
    Path("shuffled.json").write_text(json.dumps(records))
    bench("import shuffled.json --suite locomo -o p.jsonl")
    assert score("p.jsonl")[0].tasks["qa"].metrics == metrics["truememory-rag"]


def test_the_site_opens_on_the_published_runs_and_is_fair_to_those_who_did_not_submit(
    rows, demo_rows
):
    bench("site build --submissions", demo_rows, "--submissions", rows)
    home = Path("_site/boards/locomo/index.html").read_text()
    first_card = Path("_site/index.html").read_text().split("<section>")[1]
    assert ">locomo<" in first_card and "mem0-platform" in first_card
    assert SUITE.published["mem0-platform"].caveat in first_card
    assert (home.count(">imported<"), home.count(">run by a competitor<")) == (11, 4)
    assert home.count(NO_TWO_COMPARE) == first_card.count(NO_TWO_COMPARE) == 1
    assert "Setup 1" not in home and "multi-hop" in home
    page = Path("_site/boards/locomo/submissions/truememory-mem0/index.html").read_text()
    run = SUITE.published["truememory-mem0"]
    for told in (
        run.run_by,
        run.model,
        run.prompt,
        run.licence,
        run.address,
        run.judge,
        run.caveat,
    ):
        assert told in page
    assert "Run by a competitor, TrueMemory" in bench("score", rows).stdout
