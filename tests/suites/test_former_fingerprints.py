"""What release 1525cc2 stored stays valid, though it misread these suites' files.

That release made `former/`, with `bench run --suite former --system floor --submit floor`.
"""

import json
import shutil
from pathlib import Path

import pytest

from longturn.suites.cache import answer_key, read_episodes
from longturn.suites.suite import load_suite
from support import bench, read_rows, write_rows

BOARD = Path("submissions/former")


@pytest.fixture(autouse=True)
def stored():
    """Copy the stored files here, and return the fingerprints that they hold."""
    shutil.copytree(Path(__file__).with_name("former"), ".", dirs_exist_ok=True)
    return json.loads(Path("floor.jsonl.run.json").read_text())["fingerprints"]


def test_the_files_are_now_read_rightly_and_only_changed_content_changes_a_fingerprint(stored):
    tasks = load_suite("former").tasks
    keys = {name: answer_key(task) for name, task in tasks.items()}
    assert [each.answers for each in keys["values"].questions] == [("2022",), ("007",), ("3.50",)]
    assert keys["stamps"].questions[0].answers == ("2023-05-08T13:56:00+02:00",)
    assert next(read_episodes(tasks["timed"])).texts[0].time == "2023-05-08T13:56:00+02:00"
    assert next(read_episodes(tasks["clock"])).texts[0].endswith("row?\nBob: 10:33 ok")
    changed = {name for name, key in keys.items() if key.fingerprint != stored[name]}
    assert changed == {"values", "stamps", "clock"}


def test_a_stored_submission_and_its_lines_are_valid_and_can_be_submitted_or_imported():
    assert bench("validate submissions floor.jsonl").stdout.count(": valid") == 2
    bench("submit floor.jsonl --name again --author A")
    bench("import floor.jsonl --suite former -o imported.jsonl")


def test_a_stored_pin_holds(stored):
    text = (BOARD / "suite.toml").read_text()
    for name, fingerprint in stored.items():
        text = text.replace(f"[tasks.{name}]", f'[tasks.{name}]\nfingerprint = "{fingerprint}"')
    (BOARD / "suite.toml").write_text(text)
    bench("data prepare --suite former --refresh")
    bench("validate submissions")


def test_a_stored_run_resumes():
    write_rows(read_rows("floor.jsonl")[:-1], "floor.jsonl")
    assert "5 from before" in bench("run --suite former --system floor -o floor.jsonl").output
    bench("submit floor.jsonl --name again --author A")


def test_a_stored_shard_joins_a_new_one():
    lines = [line for line in read_rows("floor.jsonl") if line["id"].split("/")[1] != "values"]
    write_rows(lines, "floor.jsonl")
    bench("run --suite former --task values --system floor -o new.jsonl")
    bench("submit floor.jsonl new.jsonl --name again --author A")


def test_a_change_of_the_data_still_makes_all_of_them_stale():
    file = BOARD / "values.jsonl"
    file.write_text(file.read_text().replace("Ann came", "Ann left"))
    assert "stale-data" in bench("validate submissions", code=1).stdout
    told = bench("run --suite former --system floor -o floor.jsonl", code=2).stderr
    assert "the data of values" in told
