import subprocess
from pathlib import Path

import pytest

from longturn.suites import BenchError
from longturn.suites.cache import answer_key, read_episodes
from longturn.suites.suite import load_suite
from support import BENCH, bench, own_suite, sequence_row, write_rows

DEMO = {
    "niah": "v1:acbb95bf20f90fa8",
    "qasper": "v1:049d45e147ae35dc",
    "qmsum": "v1:e46cfbb1b5049aac",
    "prefeval": "v1:a89f7035ba822eb7",
    "dialong": "v1:7eef24cede98b140",
}


def key_of(path):
    return answer_key(load_suite(path).tasks["t"])


def test_the_demo_data_never_changes(cold_cache):
    assert {t.name: answer_key(t).fingerprint for t in load_suite("demo").select()} == DEMO


def test_each_demo_task_has_questions_on_both_sides_of_its_window():
    for task in load_suite("demo").select():
        assert {q.distance > task.window_tokens for q in answer_key(task).questions} == {
            True,
            False,
        }


def test_a_file_in_submissions_takes_the_place_of_the_shipped_one():
    path = Path("submissions/demo/suite.toml")
    path.parent.mkdir(parents=True)
    path.write_text(bench("data show --suite demo").stdout.replace("= 1000", "= 77"))
    assert answer_key(load_suite("demo").tasks["niah"]).window_tokens == 77
    assert "77" in bench("data list --suite demo").stdout


def test_a_suite_file_from_windows_is_read():
    path = own_suite([sequence_row()], folder="elsewhere")
    clean = key_of(path)
    path.write_text("# Überblick\n" + path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert key_of(path) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name = mine", "not valid TOML"),
        ('name = "Mine"\n[tasks.niah]\nrecipe = "demo/niah"', "lower-case"),
        ('name = "../x"\n[tasks.niah]\nrecipe = "demo/niah"', "lower-case"),
        ('name = "m"\n[tasks.t]\nrecipe = "demo/niah"', "set type to one of"),
        ('name = "m"\n[tasks.niah]', "either load or recipe"),
        ('name = "m"\nwindow = 3\n[tasks.niah]', "unknown field `window`"),
        ('name = "m"\n[tasks.niah]\nrecipe = "x"', "no recipe"),
        ('name = "m"\n[tasks.niah]\nload = {path = "json", data_files = "no.jsonl"}', "no file"),
        ('name = "m"\n[tasks.niah]\nrecipe = "demo/niah"\nfields = {q = "x"}', "no field 'q'"),
    ],
)
def test_a_bad_suite_file_names_its_fault(text, cause):
    Path("s.toml").write_text(text)
    assert cause in bench("data prepare --suite s.toml", code=2).stderr


def test_a_changed_data_file_is_noticed_and_a_pin_refuses_it():
    before = key_of(own_suite([sequence_row(answers=["1111"])])).fingerprint
    write_rows([sequence_row(answers=["2222"])], "rows.jsonl")
    after = key_of("suite.toml").fingerprint
    assert after != before
    with pytest.raises(BenchError, match=f"{after}.*{before}"):
        key_of(own_suite([sequence_row(answers=["2222"])], extra=f'fingerprint = "{before}"'))


@pytest.mark.parametrize("name", ["key", "episodes.jsonl"])
def test_a_damaged_cache_is_rebuilt(cold_cache, name):
    task = load_suite("demo").tasks["niah"]
    whole = answer_key(task), list(read_episodes(task))
    [file] = cold_cache.rglob(name)
    file.write_bytes(file.read_bytes().replace(b"secret", b"public"))
    assert (answer_key(task), list(read_episodes(task))) == whole


def test_commands_at_once_on_a_cold_cache_all_succeed(cold_cache, demo_rows):
    command = [BENCH, "score", demo_rows, "--format", "json"]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    outputs = {process.communicate()[0] for process in running}
    assert [process.returncode for process in running] == [0, 0, 0]
    assert len(outputs) == 1
