"""The errands suites, on the real source. Their pinned fingerprints hold their bytes.

The three longest tasks are cut to one episode here. `benchmarks/errands.py` checks them whole.
"""

import json
import re
from collections import Counter
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pytest

from errands_solver import ADDRESS, FARE, PHONE, PLACE, solve
from errands_tricks import best_mix_of_tricks
from longturn.core.storage import file_digest
from longturn.recipes import sources
from longturn.recipes.errands import episodes as recipe
from longturn.recipes.errands.dialogues import read_dialogues
from longturn.runner.system import context_of, question_for
from longturn.scoring import score
from longturn.suites.cache import answer_key, prepare, read_episodes
from longturn.suites.suite import load_suite
from support import CHECKOUT, SMALL_MODEL, bench, completion, need, read_rows, write_rows

ERRANDS = load_suite("errands")
CATEGORIES = ("lookup", "latest", "every", "link", "when", "unknown")


@pytest.fixture(scope="module")
def read_once(sgd):
    """Every task here is made from one reading of the source, which saves seconds for each."""
    dialogues = read_dialogues(sources.Sources(sgd))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recipe, "read_dialogues", lambda _: dialogues)
        yield


@pytest.fixture(scope="module")
def tasks(read_once, sgd, tmp_path_factory):
    tasks = {}
    for suite in (ERRANDS, load_suite("errands-1m")):
        text = re.sub(r"episodes = \d+", "episodes = 1", suite.path.read_text())
        file = tmp_path_factory.mktemp("short") / "suite.toml"
        file.write_text(re.sub("fingerprint = .*", "", text))
        tasks |= load_suite(file).tasks
    tasks |= {name: ERRANDS.tasks[name] for name in ("8k", "32k")}
    for task in tasks.values():
        prepare(task, sgd)
    return tasks


@pytest.fixture(params=["8k", "32k", "128k", "512k", "1m"])
def task(request, tasks):
    return tasks[request.param]


def exported(task, *flags):
    printed = bench("data export --suite", task.suite_file, "--task", task.name, *flags).stdout
    return [json.loads(line) for line in printed.splitlines()]


def result(task, predictions):
    return score(write_rows(predictions), suite=task.suite_file)[0].tasks[task.name]


def own_suite(options):
    Path("suite.toml").write_text(
        f'name = "mine"\n[tasks.t]\ntype = "values"\nrecipe = "errands"\noptions = {{ {options} }}'
    )
    return "suite.toml"


def test_every_shipped_task_is_pinned_and_named_for_its_length():
    for task in [*ERRANDS.tasks.values(), *load_suite("errands-1m").tasks.values()]:
        assert task.fingerprint and "CC BY-SA 4.0" in task.credit.text
        length = int(task.name.replace("k", "000").replace("m", "000000"))
        assert length == task.length == task.options["tokens"] == 2 * task.window_tokens


def test_an_episode_fills_78_to_80_percent_and_ends_with_each_kind_of_question(task):
    for episode in read_episodes(task):
        assert 0.78 <= sum(map(len, episode.texts)) / 4 / task.length <= 0.80
        assert list(episode.events) == [*episode.texts, *episode.questions]
        asked = Counter(question.category for question in episode.questions)
        assert asked == dict.fromkeys(CATEGORIES, task.options["questions"])
        times = [datetime.strptime(text.time, "%I:%M %p on %d %B %Y") for text in episode.texts]
        assert all(earlier.date() < later.date() for earlier, later in pairwise(times))


def test_a_parser_that_reads_only_the_exported_text_scores_100(task):
    predictions, _ = solve(exported(task))
    metrics = result(task, predictions).metrics
    assert (metrics["correct"].value, metrics["made_up"].value) == (100, 0)


def test_no_value_is_given_for_two_things_and_every_phone_number_is_fictional(tasks):
    for episode in [*read_episodes(tasks["32k"]), *read_episodes(tasks["1m"])]:
        rides = [text for text in episode.texts if re.search(r"\b(cab|taxi|ride)\b", text)]
        for pattern, texts in ((PHONE, episode.texts), (FARE, rides)):
            sessions = Counter(value for text in texts for value in set(pattern.findall(text)))
            assert set(sessions.values()) == {1}
        assert not re.search(r"\d{3}\W{1,2}(?!555-01)\d{3}\W\d{4}", "\n".join(episode.texts))


def test_each_kind_of_question_has_its_evidence_in_as_many_sessions_as_it_should(tasks):
    sessions = {category: set() for category in CATEGORIES}
    for episode in read_episodes(tasks["32k"]):
        for question in episode.questions:
            [place] = PLACE.findall(question.text)
            naming = [text for text in episode.texts if place in text]
            sessions[question.category].add(len(naming))
            if question.category == "link":
                [address] = set(ADDRESS.findall(naming[0]))
                visit, ride = [text for text in episode.texts if address in text]
                assert visit == naming[0] and question.answers[0] in ride
    assert sessions == {name: {1} for name in CATEGORIES} | {"latest": {2, 3}, "every": {2, 3}}


def test_the_wording_does_not_show_that_a_question_is_unanswerable(tasks):
    wordings = {category: set() for category in CATEGORIES}
    for question in answer_key(tasks["32k"]).questions:
        wordings[question.category].add(PLACE.sub("X", question.text))
    assert wordings["lookup"] == wordings["unknown"]
    assert {len(each) for each in wordings.values()} == {3}


def test_tricks_that_tie_no_value_to_its_place_stay_under_10_at_32k(tasks):
    assert 0 < best_mix_of_tricks(tasks["32k"]) < 10


def test_the_control_plays_those_tricks_within_2_percent_of_the_context(tasks):
    bench("run --suite errands --task 8k --task 32k --system shortcut -o p.jsonl")
    scores = {name: task.score.value for name, task in score("p.jsonl")[0].tasks.items()}
    assert scores["8k"] > 10 > scores["32k"] > 0
    assert 0 < max(line["usage"]["attended_share"] for line in read_rows("p.jsonl")) < 0.02


def test_a_window_of_half_the_length_loses_only_on_the_far_questions(tasks):
    task = tasks["32k"]
    predictions, _ = solve(exported(task), task.window_tokens)
    slices = result(task, predictions).slices
    assert slices["in_window"].metrics["correct"].value == 100
    assert slices["out_of_window"].metrics["correct"].value < 25


def test_every_8k_episode_fits_the_window_of_smollm2_with_its_longest_question(tasks):
    need("torch", "transformers")
    from longturn.baselines.local.checkpoint import Checkpoint

    model, task = Checkpoint(SMALL_MODEL), tasks["8k"]
    assert model.window == 8192
    for episode in read_episodes(task):
        read = sum(len(model.encode(context_of([text]))) for text in episode.texts)
        asked = max(
            len(model.encode(question_for(task, each.asked).prompt)) for each in episode.questions
        )
        template = len(model.opening) + len(model.closing)
        assert read + asked + template + task.max_new_tokens <= model.window


def test_export_gives_categories_and_empty_answers_only_with_the_references(tasks):
    def questions(*flags):
        return [e for e in exported(tasks["8k"], *flags)[0]["events"] if e["type"] == "question"]

    assert not any("category" in each or "answers" in each for each in questions())
    assert Counter(each["value_kind"] for each in questions()) == {
        "phone": 4,
        "money": 1,
        "date": 1,
    }
    answers = {each["category"]: each["answers"] for each in questions("--with-answers")}
    assert [category for category in CATEGORIES if answers[category] == []] == ["unknown"]


def test_a_draw_shares_no_answerable_question_with_its_answer(tasks, sgd):
    Path("short.toml").write_text(ERRANDS.path.read_text().partition("[tasks.128k]")[0])
    printed = bench("data draw short.toml --seed other --name round-2 --sources", sgd).stdout
    Path("drawn.toml").write_text(printed)

    def pairs(tasks):
        questions = [question for task in tasks for question in answer_key(task).questions]
        return {(PLACE.search(q.text)[0], answer) for q in questions for answer in q.answers}

    drawn = pairs(load_suite("drawn.toml").tasks.values())
    assert len(drawn) > 450 and drawn.isdisjoint(pairs(tasks.values()))


def test_publish_makes_the_baselines_and_retrieval_beats_reading_nothing(read_once):
    suite = own_suite("tokens = 8000, episodes = 3, questions = 1")
    bench("baselines --quick --suite", suite)
    entries = score("_baselines/mine", suite=suite)[0].entries
    scores = {entry.name: entry.tasks["t"].score.value for entry in entries}
    assert scores.keys() == {"floor", "bm25", "shortcut"} and scores["bm25"] > scores["floor"] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("tokens = 8000, questions = 9", "no room for 9 questions of each kind"),
        ("tokens = 500", "cannot take tokens = 500"),
        ("questions = 1", "needs the option tokens"),
    ],
)
def test_options_that_cannot_be_met_are_an_error(read_once, monkeypatch, options, message):
    monkeypatch.setattr(recipe, "MOST_TRIES", 3)
    assert message in bench("data prepare --suite", own_suite(options), code=2).stderr


def test_the_recipe_downloads_only_its_own_files_each_with_its_checksum(sgd, monkeypatch):
    fetched, empty = {}, write_rows([[]], "empty.json")

    def download(name, url, sha256):
        assert url.endswith(f"/e852981ae34990f4358979625854259302feaa78/{name[4:]}")
        fetched[name] = sha256
        return empty

    monkeypatch.setattr(sources, "_download", download)
    read_dialogues(sources.Sources())
    files = {file.relative_to(sgd).as_posix(): file_digest(file) for file in sgd.rglob("*.json")}
    assert fetched == files and len(files) == 30


@pytest.mark.usefixtures("tasks")
def test_bm25_as_it_comes_is_no_straw_man():
    bench("run --suite errands --task 32k --system bm25 -o p.jsonl")
    assert score("p.jsonl")[0].entries[0].tasks["32k"].score.value > 35


def forecast(flags):
    last = bench("run --dry-run -o p.jsonl", flags).stdout.partition("(all)")[2].split()
    return dict(
        zip(
            ("questions", "read", "sent", "cached", "window"),
            (int(n.replace(",", "")) for n in last[:5]),
            strict=True,
        )
    )


@pytest.mark.usefixtures("tasks")
@pytest.mark.parametrize(
    ("cache", "mark"), [("openai", "prompt_cache_breakpoint"), ("anthropic", "cache_control")]
)
def test_a_server_that_caches_only_at_breakpoints_is_hit_as_the_dry_run_says(server, cache, mark):
    def script(prompt):
        context, _ = server.requests[-1]["messages"][0]["content"]
        cached = len(context["text"]) // 4 if context["text"] in seen else 0
        seen.add(context["text"] if mark in context else "")
        details = {"prompt_tokens_details": {"cached_tokens": cached}}
        return completion("Answer: unknown", usage={"prompt_tokens": len(prompt) // 4} | details)

    seen, server.script = set(), script
    flags = (
        f"--suite errands --task 32k --limit 10 --system chat --set cache={cache} {server.flags}"
    )
    predicted = forecast(flags)["cached"]
    bench("run -o p.jsonl", flags)
    sent, cached = (
        sum(row["usage"][key] for row in read_rows("p.jsonl"))
        for key in ("input_tokens", "cached_tokens")
    )
    print(f"cached {cached / sent:.3f}, predicted {predicted / cached:.3f}")
    assert cached / sent >= 0.75 and predicted == pytest.approx(cached, rel=0.1)


@pytest.mark.parametrize(
    "name", ["errands/8k", "demo/niah", "demo/qasper", "demo/qmsum", "demo/dialong"]
)
def test_the_window_that_a_dry_run_asks_for_holds_what_a_small_tokenizer_counts(
    tasks, server, name
):
    need("transformers")
    from transformers import AutoTokenizer

    suite, _, task = name.partition("/")
    flags = f"--suite {suite} --task {task} --system chat {server.flags}"
    window = forecast(flags)["window"]
    bench("run -o p.jsonl", flags)
    longest = sorted(server.prompts, key=len)[-30:]
    counted = max(map(len, AutoTokenizer.from_pretrained(SMALL_MODEL)(longest).input_ids))
    print(name, window, counted)
    assert counted + server.requests[0]["max_tokens"] + 40 <= window < 1.7 * counted


def test_a_reader_that_follows_the_clue_answers_link_with_a_second_search(read_once, sgd, server):
    def script(_):
        asked, *later = (message["content"] or "" for message in server.requests[-1]["messages"])
        *results, question = asked.split("\n\n")
        if "fare" not in question.lower() and "cost" not in question.lower():
            return "Answer: unknown"
        place, results = PLACE.search(question)[0], results + "\n\n".join(later).split("\n\n")
        address = next((at[0] for t in results if place in t and (at := ADDRESS.search(t))), None)
        rides = (text for text in results if address and address in text)
        if fare := next(filter(None, map(FARE.search, rides)), None):
            return f"Answer: {fare[0]}"
        if server.requests[-1].get("tool_choice") or "tools" not in server.requests[-1]:
            return "Answer: unknown"
        call = {"name": "search", "arguments": json.dumps({"query": address or place})}
        calls = [{"id": "1", "type": "function", "function": call}]
        return completion(None, "tool_calls", message={"tool_calls": calls})

    server.script, suite = script, own_suite("tokens = 128_000, episodes = 5, questions = 2")
    prepare(load_suite(suite).tasks["t"], sgd)
    for searches in (0, 2):
        flags = f"--set searches={searches} -o {searches}.jsonl --submit s{searches} --author A"
        bench("run --system bm25 --suite", suite, server.flags, flags)
    once, again = sorted(score("submissions/mine", suite)[0].entries, key=lambda entry: entry.name)
    links = [
        each.tasks["t"].slices["category_link"].metrics["correct"].value for each in (once, again)
    ]
    print("link", links)
    assert links[0] < 30 and links[1] > 70 and not once.setup.matches(again.setup)
    rows, retrieved = read_rows("2.jsonl"), read_rows("2.jsonl.retrieved.jsonl")
    searched = [
        (row, texts) for row, texts in zip(rows, retrieved, strict=True) if row["usage"]["searches"]
    ]
    assert len(searched) >= 7
    assert all(
        row["usage"]["output_tokens"] == 3 + 3 * row["usage"]["searches"]
        and len(texts["retrieved"]) > 5
        for row, texts in searched
    )


def test_the_guides_servers_have_the_window_that_a_dry_run_of_128k_asks_for(read_once, sgd, server):
    prepare(ERRANDS.tasks["128k"], sgd)
    needed = forecast(f"--suite errands --task 128k --system chat {server.flags}")["window"]
    guide = (CHECKOUT / "docs/running.md").read_text()
    windows = re.findall(r"(?:CONTEXT_LENGTH=|--ctx-size |--max-model-len )(\d+)", guide)
    assert len(windows) == 3 and 120_000 < needed <= min(map(int, windows))
