"""Programs and files made for a release keep working. A folder here is what a release wrote."""

import json
import shutil
from ast import literal_eval
from pathlib import Path

import pytest

import surface
from support import CHECKOUT, answers_in, bench, need, read_rows, scored

RELEASES = [Path(__file__).with_name(commit) for commit in ("94cf238", "1525cc2")]


def lost(name, today):
    """The lines of any release that today's product lacks."""
    files = [release / f"{name}.txt" for release in RELEASES]
    released = {line for file in files for line in file.read_text().splitlines()}
    today = set(today)
    return sorted(line for line in released - today if not is_only_easier(line, today))


def is_only_easier(line, today):
    """Whether a parameter now has a default, or a flag may now repeat. Neither breaks a caller."""
    if line.startswith("bench ") and line.endswith(" one"):
        return f"{line.removesuffix(' one')} many" in today
    name, _, needed = line.partition(" needs ")
    if not needed:
        return any(each.startswith(f"{line} = ") for each in today)
    now = [each.partition(" needs ")[2] for each in today if each.startswith(f"{name} needs ")]
    return bool(now) and set(literal_eval(now[0])) <= set(literal_eval(needed))


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def stored(request):
    """The release's files, in the current folder. Gives the name of its suite."""
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    [suite] = Path("submissions").iterdir()
    return suite.name


def test_every_public_name_takes_its_parameters():
    need("torch", "transformers")
    assert lost("names", surface.names()) == []


def test_every_flag_stays():
    assert lost("flags", surface.flags()) == []


def test_every_key_of_the_json_and_the_csv_stays(demo_rows):
    assert lost("outputs", surface.outputs(demo_rows)) == []


def test_every_route_of_the_site_stays(demo_rows):
    assert lost("routes", surface.routes(demo_rows)) == []


def released_gap(task, released_metrics):
    """The gap follows the headline. Before niah had `strict_recall`, its headline was `recall`."""
    if task["headline"] in released_metrics or not task["retention_gap"]:
        return task["retention_gap"]
    near, far = (task["slices"][s]["metrics"]["recall"] for s in ("in_window", "out_of_window"))
    return {"value": near["value"] - far["value"]}


@pytest.mark.usefixtures("stored")
def test_stored_submissions_keep_every_score():
    entries = {
        f"{board['suite']}/{entry['name']}": entry["tasks"]
        for board in (scored("submissions"), scored(CHECKOUT / "submissions/demo"))
        for entry in board["entries"]
    }
    for name, tasks in json.loads(Path("scores.json").read_text()).items():
        for task, figures in tasks.items():
            today = entries[name][task]
            today = today["metrics"] | {"retention_gap": released_gap(today, figures)}
            values = {metric: today[metric] and today[metric]["value"] for metric in figures}
            assert values == pytest.approx(figures, abs=1e-7), (name, task)


def test_stored_verdicts_are_not_judged_again(stored, server):
    folder = Path("submissions", stored, "judged")
    before = read_rows(folder / "verdicts.jsonl")
    assert f"({len(before)} from before)" in bench("judge", folder, server.flags).stdout
    added = [row for row in read_rows(folder / "verdicts.jsonl") if row not in before]
    assert len(server.prompts) == len(added) == {"garden": 0, "orchard": 3}[stored]  # qa's.


@pytest.mark.usefixtures("stored")
def test_a_run_that_was_killed_resumes_to_the_unbroken_one():
    command = "run --suite demo --system bm25 --set top_k=2 -o"
    assert "(11 from before)" in bench(command, "bm25.jsonl --submit x --author A").stdout
    bench(command, "whole.jsonl")
    assert answers_in("bm25.jsonl") == answers_in("whole.jsonl")


def test_a_paid_run_resumes_and_asks_nothing_twice(stored, server):
    flags = {"garden": "--task niah", "orchard": "--task notes --set request.seed=1"}[stored]
    paid_for = [row["prediction"] for row in read_rows("chat.jsonl")]
    bench(f"run --suite {stored} --system chat -o chat.jsonl", flags, server.flags)
    replies = [row["prediction"] for row in read_rows("chat.jsonl")]
    assert (replies, len(server.prompts)) == ([*paid_for, "A reply.", "A reply."], 2)
