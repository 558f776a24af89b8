"""The longmemeval suite, on a stand-in whose questions, references and public runs are real."""

import gzip
import json
import re
import shutil
import tarfile
from http.server import BaseHTTPRequestHandler
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from longturn.baselines.entries import import_entry
from longturn.scoring import score
from longturn.site.building import build
from longturn.suites.cache import prepare
from longturn.suites.suite import load_suite
from support import bench, gains_of_tricks, read_rows, scored, serving, write_rows

SUITE = load_suite("longmemeval")
PASSED = {"engrava": 412, "cognitive-memory": 363, "naive-rag": 350, "truememory": 433}
PASSED |= {"gemini-2.5-flash-full": 443, "gemini-2.5-flash-images": 290, "yadgar": 343}


@pytest.fixture(scope="module")
def sources(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    with tarfile.open(shared / "longmemeval.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module", autouse=True)
def key(sources):
    return prepare(SUITE.tasks["qa"], sources)


@pytest.fixture(scope="module")
def made(sources, tmp_path_factory):
    into = tmp_path_factory.mktemp("made")
    for name in SUITE.published:
        import_entry(name, SUITE, into, sources)
    return into


@pytest.mark.parametrize("name", PASSED)
def test_a_public_run_imports_with_no_flag_and_keeps_its_verdicts(sources, name):
    file = sources / SUITE.published[name].file
    labels = ["--labels", file.with_name("engrava-labels.jsonl")] if name == "engrava" else []
    assert (
        "matched by key" in bench("import", file, "--suite longmemeval -o p.jsonl", labels).stdout
    )
    reported = scored("p.jsonl")["entries"][0]["tasks"]["qa"]["metrics"]["reported"]
    assert reported["low"] < reported["value"] == pytest.approx(PASSED[name] / 5)


def agreement_with_the_judge(entry, predictions, key):
    counted = np.array([not question.needs_a_judge for question in key.questions])
    assert counted.sum() == 470
    passed = np.array([row["verdict"] for row in read_rows(predictions)])
    ours = np.frombuffer(entry.tasks["qa"].question_scores, "<f4")
    theirs, agreement = 100 * passed[counted].mean(), ((ours >= 50) == passed)[counted].mean()
    print(f"{entry.name} {entry.overall.value:.1f} {theirs:.1f} {100 * agreement:.1f}")
    assert abs(entry.overall.value - theirs) < 10 and agreement > 0.9
    return theirs, agreement


def test_the_headline_follows_each_runs_own_judge(made, key):
    runs, agreements = [], []
    for entry in score(made)[0].entries:
        theirs, agreement = agreement_with_the_judge(entry, entry.path / "predictions.jsonl", key)
        runs.append((entry.metadata["judge"], entry.overall.value, theirs))
        agreements.append(agreement)
    print(f"mean agreement {100 * np.mean(agreements):.1f}")
    assert len(agreements) == 9 and np.mean(agreements) >= 0.94
    apart = [(a, b) for a, b in combinations(runs, 2) if a[0] == b[0] and abs(a[2] - b[2]) >= 5]
    assert len(apart) == 3 and all((a[1] > b[1]) == (a[2] > b[2]) for a, b in apart)


def test_neither_a_system_nor_an_export_can_tell_the_evidence_or_an_unanswerable_question(key):
    Path("spy.py").write_text(
        "class Spy:\n"
        "    def reset(self): self.seen = ''\n"
        "    def begin(self, id): self.seen += id\n"
        "    def read(self, text): self.seen += repr((text, vars(text)))\n"
        "    def answer(self, question):\n"
        "        print(self.seen, vars(question), file=open('seen.txt', 'a'))\n"
        "        return ''\n"
    )
    bench("run --suite longmemeval --system spy:Spy -o p.jsonl")
    keys = "|".join(question.key for question in key.questions)
    for shown in (Path("seen.txt").read_text(), bench("data export --suite longmemeval").stdout):
        assert "Today's date: 2023/" in shown
        assert not re.search(r"answer_[0-9a-f]{8}|has_answer|_abs\b|abstention|sharegpt_", shown)
        assert not set(re.findall(r"\b[0-9a-f]{8}\b", shown)) & set(keys.split("|"))
    rows = [at for at, question in enumerate(key.questions) if question.category == "abstention"]
    assert len(rows) == 30 and np.count_nonzero(np.diff(rows) == 1) < 6


def test_an_answer_that_accepts_another_count_is_two_references(key):
    assert ("14 days", "15 days") in {question.answers for question in key.questions}
    assert not any("acceptable" in str(question.answers) for question in key.questions)


def overall(rows):
    return scored(write_rows(rows))["entries"][0]["overall"]["value"]


def test_the_control_earns_what_declining_does_and_an_echo_earns_nothing(key):
    declining = overall({"id": q.id, "prediction": "I do not know."} for q in key.questions)
    for system in ("shortcut", "floor"):
        bench(f"run --suite longmemeval --system {system} -o {system}.jsonl")
    assert 5 < declining <= overall(read_rows("shortcut.jsonl")) < 8
    assert overall(read_rows("floor.jsonl")) == 0


def test_no_trick_gains_more_than_a_point(made, key):
    gains = gains_of_tricks(key, read_rows(made / "longmemeval/naive-rag/predictions.jsonl"))
    print(gains)
    assert max(gains.values()) <= 1


def test_a_memory_service_runs_is_explained_and_exports_for_the_official_judge(key):
    class Latest(BaseHTTPRequestHandler):
        """It finds only the last message that it was given."""

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            added.extend(body.get("messages", ()))
            self.send_response(200), self.end_headers()
            self.wfile.write(json.dumps({"success": True, "data": added[-1:]}).encode())

    added = []
    with serving(Latest) as url:
        bench(f"run --suite longmemeval -o p.jsonl --system memory --set memory={url} --limit 60")
    [task] = json.loads(bench("explain p.jsonl --partial --format json").stdout)["tasks"].values()
    assert task["outcomes"]["not_retrieved"] > 0
    exported = bench("data export --suite longmemeval --answers p.jsonl")
    assert "answers only 60 of 500 questions" in exported.stderr
    lines = exported.stdout.splitlines()
    assert list(map(json.loads, lines)) == [
        {"question_id": question.key, "hypothesis": row["prediction"]}
        for question, row in zip(key.questions, read_rows("p.jsonl"), strict=False)
    ]


def test_a_plain_file_is_judged_by_the_question_of_each_category_or_by_ones_own(key, server):
    one_of_each = {question.category: question for question in key.questions}
    write_rows({"id": each.id, "prediction": "A {reply}."} for each in one_of_each.values())
    server.script = lambda prompt: (
        "Yes." if "off by one" in prompt or "<rubric>" in prompt else "No."
    )
    bench("judge preds.jsonl", server.flags)
    judged = scored("preds.jsonl", "--partial")["entries"][0]["tasks"]["qa"]["metrics"]["judged"]
    assert judged["value"] == pytest.approx(200 / 7)

    server.prompts.clear()
    Path("own.toml").write_text(
        'abstention = "{question} {reply} {\'json\': 1}"\ndefault = "{reply}"'
    )
    bench("judge preds.jsonl --prompts own.toml", server.flags)
    wanted = f"{one_of_each['abstention'].text} A {{reply}}. {{'json': 1}}"
    assert sorted(server.prompts) == sorted([wanted, *["A {reply}."] * 6])
    Path("own.toml").write_text('abstain = "{reply}"')
    assert (
        "no category" in bench("judge preds.jsonl --prompts own.toml", server.flags, code=2).stderr
    )


def test_the_site_shows_verdicts_and_caveats_and_no_answer_that_has_no_licence(made):
    build(made, "www", suites=["longmemeval"])
    board = Path("www/boards/longmemeval/index.html").read_text()
    assert "Reported" in board and "<b>82.4</b>" in board and "cleaned data" in board
    [why] = re.findall(r"Why two numbers.*", board)
    assert "the 470 questions" in why and "all 500 answers" in why and "tasks/#reported" in why
    assert 'id="reported"' in Path("www/tasks/index.html").read_text()
    assert "knowledge-update" in board and "official script also counts them under" in board
    assert re.search(r">truememory</a>[^/]*/span>\s*<small[^/]*A limit of 200 tokens cut", board)
    assert "covers 470 of the 500 questions" in bench("score", made).stdout
    files = [path for path in Path("www").rglob("*") if path.is_file()]
    site = b"".join(
        gzip.decompress(f.read_bytes()) if f.suffix == ".bin" else f.read_bytes() for f in files
    )
    assert b"You graduated with a degree in Business" in site
    assert b"Your grandma gave you the silver necklace on " not in b"".join(
        gzip.decompress(f.read_bytes()) for f in Path("www").glob("**/gemini*/qa.bin")
    )
    assert not list(Path("www").glob("**/predictions/gemini*"))


def test_one_judge_judges_every_published_run_and_asks_once_about_equal_replies(made, server):
    shutil.copytree(made, "_baselines")
    server.script = lambda _: "Yes"
    bench("judge --suite longmemeval --workers 4", server.flags)
    assert len(server.prompts) < 500 * len(SUITE.published)
    entries = score("_baselines")[0].entries
    assert [entry.metric_in("qa", "judged").value for entry in entries] == [100] * 9
    assert len(list(Path("submissions/longmemeval/.verdicts").glob("*.jsonl"))) == 9
