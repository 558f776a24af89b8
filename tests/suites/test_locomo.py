"""The suite, and the eleven published runs on it. `pytest -s` prints the figures of the docs."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest
from scipy.stats import spearmanr

from longturn.baselines.published import import_entry
from longturn.core.words import FUNCTION_WORDS, WORD
from longturn.recipes.locomo.questions import CATEGORIES
from longturn.scoring import score
from longturn.suites import load_suite, read_episodes
from longturn.tasks.metrics.locomo_f1 import official_f1
from support import bench, read_rows, scored, write_rows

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
    "truememory-supermemory": 6.11,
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
def metrics(rows):
    return {entry.name: entry.tasks["qa"].metrics for entry in score(rows)[0].entries}


def recall_of(path):
    return scored(path)["entries"][0]["tasks"]["qa"]["metrics"]["answer_recall"]["value"]


def test_it_holds_locomos_questions_by_category_and_dispute(locomo):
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


def test_and_the_figures_of_the_eleven_runs(metrics):
    assert {name: round(m["official_f1"].value, 2) for name, m in metrics.items()} == OFFICIAL_F1


def test_answer_recall_ranks_them_as_their_judges_do(metrics):
    judged = [float(SUITE.published[name].reported.partition("%")[0]) for name in metrics]
    recall, f1 = (
        spearmanr(judged, [each[name].value for each in metrics.values()]).statistic
        for name in ("answer_recall", "official_f1")
    )
    print(f"rank correlation: answer_recall {recall:.2f}, official_f1 {f1:.2f}")
    assert recall >= 0.85


@pytest.mark.parametrize("kind", ["specific", "vague"])
def test_wrong_answers_score_under_15(locomo, shared, kind):
    bench("import --suite locomo -o p.jsonl", shared / f"oracles/locomo/wrong-{kind}.jsonl")
    print(f"wrong and {kind}: {recall_of('p.jsonl'):.1f}")
    assert recall_of("p.jsonl") < 15


def test_a_fixed_list_of_the_references_commonest_words_scores_0(locomo):
    words = Counter(
        w for question in locomo.questions for w in WORD.findall(question.answers[0].lower())
    )
    reply = " ".join(word for word, _ in words.most_common(200) if word not in FUNCTION_WORDS)
    path = write_rows({"id": question.id, "prediction": reply} for question in locomo.questions)
    assert recall_of(path) == pytest.approx(0, abs=1e-6)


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


def test_the_site_opens_on_them_and_is_fair_to_those_who_did_not_submit(rows, demo_rows):
    bench("site build --submissions", demo_rows, "--submissions", rows)
    home = Path("_site/boards/locomo/index.html").read_text()
    first_card = Path("_site/index.html").read_text().split("<section>")[1]
    assert ">locomo<" in first_card and "full-gpt-4.1-mini-cot" in first_card
    assert (home.count(">imported<"), home.count(">run by a competitor<")) == (11, 5)
    assert "Readers and prompts differ" in home and "longer answers gain" in home
    page = Path("_site/boards/locomo/submissions/truememory-mem0/index.html").read_text()
    run = SUITE.published["truememory-mem0"]
    for told in (run.run_by, run.model, run.prompt, run.licence, run.address, run.reported):
        assert told in page
    assert "Run by a competitor, TrueMemory" in bench("score", rows).stdout
