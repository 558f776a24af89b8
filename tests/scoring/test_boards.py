import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from longturn.scoring import entries, score
from longturn.scoring import parallel as cores
from longturn.scoring.compare import compare
from longturn.suites.cache import answer_key
from longturn.suites.suite import load_suite
from longturn.tasks.types import TASK_TYPES
from longturn.validator.validation import InvalidSubmission
from support import bench, own_suite, right_rows, scored, sequence_row, submitted, write_rows


def test_a_board_is_ranked_and_overall_is_the_mean_of_the_headlines(demo_rows):
    [board] = score(demo_rows)
    assert [(entry.name, str(entry.rank)) for entry in board.entries] == [
        ("bm25", "1"),
        ("bm25-window", "2"),
        ("floor", "3"),
    ]
    for entry in board.entries:
        assert entry.overall.value == pytest.approx(
            sum(t.score.value for t in entry.tasks.values()) / 5
        )
    assert all(task.sums.fingerprint in board.signature for task in board.tasks.values())


def test_an_entry_without_every_task_has_only_task_ranks(submissions):
    submitted(right_rows("qasper"), "aaa")
    last = scored(submissions)["entries"][-1]
    assert (last["name"], last["overall"], last["rank"]) == ("aaa", None, None)
    assert last["tasks"]["qasper"]["rank"] == {"best": 1, "worst": 1}


def test_slices_and_the_retention_gap_show_forgetting():
    questions = answer_key(load_suite("demo").tasks["niah"]).questions
    far = {question.id for question in questions if question.distance > 1000}
    rows = [row | {"prediction": "?"} if row["id"] in far else row for row in right_rows("niah")]
    task = scored(write_rows(rows))["entries"][0]["tasks"]["niah"]
    values = {name: part["metrics"]["recall"]["value"] for name, part in task["slices"].items()}
    assert (values["in_window"], values["out_of_window"]) == (100, 0)
    assert values["immediate"] > values["delayed"]
    assert task["slices"]["delayed"]["questions"] == 32
    assert sum(p["questions"] for n, p in task["slices"].items() if n.startswith("distance")) == 72
    assert 0 < task["retention_gap"]["low"] < task["retention_gap"]["value"] == 100


@pytest.mark.parametrize(("far", "has_gap"), [(1, False), (2, True)])
def test_a_gap_needs_two_episodes_on_each_side(far, has_gap):
    rows = [sequence_row("4821" + "x" * length) for length in [9] * 6 + [999] * far]
    suite = own_suite(rows, extra="window_tokens = 100")
    path = write_rows({"id": f"mine/t/{n}/0", "prediction": "4821"} for n in range(len(rows)))
    gap = scored(path, "--suite", suite)["entries"][0]["tasks"]["t"]["retention_gap"]
    assert (gap is not None) == has_gap
    assert gap is None or gap["low"] < 0 < gap["high"]


def test_an_entrys_numbers_do_not_depend_on_its_company(demo_rows):
    alone, together = score(demo_rows / "demo/bm25")[0], score(demo_rows)[0]
    assert alone.entries[0].overall == together.entries[0].overall
    assert alone.signature == together.signature


def test_files_of_one_name_are_told_apart():
    paths = [write_rows(right_rows("niah"), f"{folder}/preds.jsonl") for folder in "ab"]
    assert [entry.name for entry in score(paths)[0].entries] == list(map(str, paths))


def test_an_invalid_file_raises_in_python_and_the_command_scores_the_rest(submissions):
    Path("bad.jsonl").write_text("oops\n")
    with pytest.raises(InvalidSubmission, match=r"bad\.jsonl"):
        score([submissions, "bad.jsonl"])
    assert "bm25-window" in bench("score submissions bad.jsonl", code=1).stdout


def test_compare_gives_the_first_score_minus_the_second(demo_rows):
    a, b = demo_rows / "demo/bm25", demo_rows / "demo/floor"
    ahead = json.loads(bench("compare --format json", a, b).stdout)
    first, _, last = score(demo_rows)[0].entries
    assert ahead["overall"]["value"] == pytest.approx(first.overall.value - last.overall.value)
    assert ahead["overall"]["low"] == pytest.approx(-compare(b, a).overall.high)
    assert ahead["tasks"]["qasper"]["p_value"] < 0.05
    assert ahead["p_value"] < 0.01
    assert "8 of 8" in bench("compare", a, b).stdout


def test_compare_partial_uses_the_shared_questions():
    rows = right_rows("niah")
    write_rows([row | {"prediction": "?"} for row in rows[:18]] + rows[18:54], "a.jsonl")
    write_rows(rows[18:], "b.jsonl")
    bench("compare a.jsonl b.jsonl", code=1)
    comparison = compare("a.jsonl", "b.jsonl", partial=True)
    assert comparison.overall is None
    assert (comparison.tasks["niah"].difference.value, comparison.tasks["niah"].episodes) == (0, 4)


@pytest.mark.parametrize(
    ("form", "wanted"),
    [
        ("text", "=[red]a|b&\\input_\\x1b"),
        ("csv", "'=[red]a|b&\\input_"),
        ("markdown", r"\=\[red\]a\|b\&\\input\_"),
        ("latex", r"={[}red{]}a\textbar{}b\&\textbackslash{}input\_"),
    ],
)
def test_a_name_stays_text_in_every_format(form, wanted):
    path = write_rows(right_rows("niah"), "=[red]a|b&\\input_\x1b.jsonl")
    output = bench("score --format", form, path).stdout
    assert wanted in output.replace(r"\penalty9000{}", "")
    assert "\x1b" not in output


def test_the_json_is_ascii_that_no_log_or_terminal_obeys():
    method = "é😀 \x9b2J \u202e ##[error]x"
    printed = bench("score", [submitted(right_rows(), method=method)], "--format json").stdout
    assert printed.isascii() and "##[" not in printed
    assert json.loads(printed)["boards"][0]["entries"][0]["metadata"]["method"] == method


def test_the_csv_holds_the_numbers_of_the_json(demo_rows):
    rows = list(csv.DictReader(bench("score --format csv", demo_rows).stdout.splitlines()))
    for row, entry in zip(rows, scored(demo_rows)["entries"], strict=True):
        assert float(row["qmsum_rougeL_low"]) == entry["tasks"]["qmsum"]["metrics"]["rougeL"]["low"]


@pytest.fixture
def computed(cold_cache, monkeypatch):
    """The tasks that were really scored."""
    tasks, real = [], entries.score_task
    monkeypatch.setattr(entries, "score_task", lambda task: tasks.append(task) or real(task))
    return tasks


def test_only_a_new_submission_is_scored_and_the_bytes_are_the_same(submissions, computed):
    cold = bench("score submissions --format json").output
    assert bench("score submissions --format json").output == cold
    assert len(computed) == 15
    submitted(right_rows("niah"))
    score(submissions)
    assert len(computed) == 16


def test_the_cache_follows_the_predictions_the_metric_and_the_window(computed, monkeypatch):
    rows = right_rows("niah")
    signatures = {score(write_rows(rows))[0].signature}
    rows[0]["prediction"] = "wrong"
    assert score(write_rows(rows))[0].tasks["niah"].score.value < 100
    monkeypatch.setitem(TASK_TYPES, "niah", replace(TASK_TYPES["niah"], version=99))
    signatures.add(score("preds.jsonl")[0].signature)
    Path("wide.toml").write_text(load_suite("demo").path.read_text().replace("= 1000", "= 9000"))
    signatures.add(score("preds.jsonl", "wide.toml")[0].signature)
    assert (len(computed), len(signatures)) == (4, 3)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[: len(b) // 2], lambda b: b.replace(b'"value":1', b'"value":9'), lambda b: b""],
)
def test_a_damaged_cache_is_rebuilt_and_changes_no_number(demo_rows, cold_cache, computed, damage):
    clean = scored(demo_rows)
    for file in cold_cache.glob("scores/*/*"):
        file.write_bytes(damage(file.read_bytes()))
    assert scored(demo_rows) == scored(demo_rows) == clean
    assert len(computed) == 30


def test_a_cached_warning_names_the_file_where_it_now_lies(submissions):
    score(submissions)
    shutil.move(submissions, "moved")
    assert "moved/demo/floor/predictions.jsonl: warning" in bench("score moved").stderr


def test_scoring_on_several_cores_gives_the_same_bytes(submissions, cold_cache, monkeypatch):
    alone = bench("score submissions --format json").output
    shutil.rmtree(cold_cache / "scores")
    monkeypatch.setattr(cores, "JOBS_PER_PROCESS", 1)
    assert bench("score submissions --format json").output == alone
    assert len(list(cold_cache.glob("scores/*/*"))) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux scores in several processes")
def test_the_processes_that_score_end_with_a_parent_that_is_killed():
    program = """
import os, time
from longturn.scoring.parallel import on_every_core
os.sched_getaffinity = lambda _: {0, 1}
def work(job):
    if job:
        print("working", flush=True)
        time.sleep(90)
on_every_core(work, range(20))
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        assert b"working" in parent.stdout.readline()
        parent.kill()
        parent.communicate(timeout=60)  # The pipe closes when the last process that holds it ends.


def test_a_near_copy_is_named_only_in_the_task_that_was_copied():
    def rows(name):
        mistakes = (
            f"{'same' if '/niah/' in row['id'] else name} {at}" for at, row in enumerate(right)
        )
        return [row | {"prediction": text} for row, text in zip(right, mistakes, strict=True)]

    right = right_rows("niah", "prefeval")
    for name in ("a", "b"):
        submitted(rows(name)[:76] + right[76:], name)
    [warning] = (
        w for w in scored("submissions")["entries"][0]["warnings"] if w["code"] == "near-copy"
    )
    assert "and b make nearly the same mistakes in niah. " in warning["message"]
