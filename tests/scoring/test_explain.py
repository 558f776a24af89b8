"""`bench explain`, and the metric `found`."""

import json
from pathlib import Path

import pytest

from longturn.core.episodes import KeyedQuestion
from longturn.tasks.needs import holds_values
from memories import install_inns
from support import bench, own_suite, read_rows, write_rows

RUN = "run --suite inns --system memory"


@pytest.fixture(autouse=True)
def _inns(monkeypatch):
    install_inns(monkeypatch)


def run(memory, *flags):
    bench(RUN, f"--set memory=memories:{memory} -o {memory}.jsonl", *flags)
    return f"{memory}.jsonl"


def explained(*arguments):
    return json.loads(bench("explain --format json", *arguments).stdout)["tasks"]["t"]


def outcomes(part):
    return {name: count for name, count in part["outcomes"].items() if count}


def test_a_sound_memory_finds_everything_and_unanswerable_questions_are_left_out():
    task = explained(run("Sound"))
    assert (outcomes(task), task["unanswerable"]) == ({"right": 96}, 12)
    assert task["found"]["value"] == 100 > task["found"]["low"]


def test_a_memory_that_forgets_old_sessions_is_blamed_for_the_far_questions():
    task = explained(run("Forgetful"))
    assert outcomes(task) == {"right": 48, "not_retrieved": 48}
    assert outcomes(task["slices"]["out_of_window"]) == {"not_retrieved": 24}


def test_a_memory_that_drops_dates_is_blamed_for_the_questions_about_dates():
    by_category = explained(run("Undated"))["categories"]
    assert outcomes(by_category["lookup"]) == {"right": 48}
    assert outcomes(by_category["when"]) == {"not_retrieved": 48}


def test_a_memory_that_stores_late_is_blamed_and_told_of_flush():
    assert outcomes(explained(run("Late"))) == {"not_retrieved": 96}
    assert "needs a flush()" in bench("explain Late.jsonl").stdout
    assert outcomes(explained(run("Flushed"))) == {"right": 96}


def test_a_reader_that_ignores_its_context_is_blamed(server):
    task = explained(run("Sound", server.flags))
    assert (outcomes(task), task["found"]["value"]) == ({"misread": 96}, 100)
    assert "has no model" not in bench("explain Sound.jsonl").stdout


def test_where_a_reader_with_no_model_is_blamed_it_says_that_the_ranking_counts():
    task = explained(run("WorstFirst"))
    assert task["outcomes"]["misread"] and task["found"]["value"] == 100
    assert "This reader has no model" in bench("explain WorstFirst.jsonl").stdout


def test_a_memory_that_returns_every_value_with_no_names_finds_nothing():
    assert explained(run("BareValues"))["found"]["value"] == 0


@pytest.mark.parametrize(
    ("texts", "holds"),
    [
        (["Oak Inn is at 4 Elm Road.", "The cab to 4 Elm Road is $9.50."], True),
        (["The cab to 4 Elm Road is $9.50."], False),
        (["Oak Inn is at 4 Elm Road.", "The cab is $9.50."], False),
    ],
)
def test_a_link_needs_the_fare_with_the_address_and_the_address_with_the_name(texts, holds):
    question = KeyedQuestion(id="q", text="Fare?", answers=("$9.50",), value_kind="money")
    assert holds_values(question, texts, ["4 Elm Road", "Oak Inn"]) is holds


def test_a_reference_that_the_evidence_lacks_is_cannot_tell_even_for_a_right_answer():
    rows = [
        {"context": "Ann bakes. She is French.", "question": "Ann?", "evidence": ["Ann bakes."]}
        | {"answer": answer}
        for answer in ("bakes", "French")
    ]
    own_suite(rows, "qa", folder="submissions/mine")
    bench("run --suite mine --system bm25 -o p.jsonl")
    assert outcomes(explained("p.jsonl")) == {"right": 1, "cannot_tell": 1}


def test_a_miss_is_shown_with_its_evidence_and_what_was_retrieved():
    said = bench("explain --show 1", run("Undated")).stdout
    assert "inns/t/0/1 when: not_retrieved" in said
    assert "evidence    [10:00 on 1 May 2023] User: Tell me of Amber Inn." in said
    assert "retrieved   User: Tell me of Amber Inn." in said


def test_a_killed_run_resumes_and_shards_join_with_their_retrieved_texts_whole():
    whole = explained(file := run("Forgetful"))
    write_rows(read_rows(file)[:20], file)
    beside = Path(f"{file}.retrieved.jsonl")
    kept = b"".join(beside.read_bytes().splitlines(keepends=True)[:22])
    beside.write_bytes(kept[:-9])
    assert explained(run("Forgetful")) == whole and len(read_rows(beside)) == 108
    for shard in (0, 1):
        bench(RUN, f"--set memory=memories:Forgetful --shard {shard}/2 -o part-{shard}.jsonl")
    assert explained(sorted(Path().glob("part-*.jsonl"))) == whole
    assert "--partial" in bench("explain part-0.jsonl", code=1).output
    bench("submit --name joined --author A", sorted(Path().glob("part-*.jsonl")))
    assert len(list(Path("submissions/inns/joined").iterdir())) == 2


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_retrieved_texts_are_read_with_any_line_ending(ending):
    whole = explained(file := run("Forgetful"))
    beside = Path(f"{file}.retrieved.jsonl")
    beside.write_bytes(beside.read_bytes().replace(b"\n", ending))
    assert explained(file) == whole


def test_retrieved_texts_of_another_run_or_none_are_an_error():
    run("Sound")
    Path(f"{run('Late')}.retrieved.jsonl").replace("Sound.jsonl.retrieved.jsonl")
    assert "another answer" in bench("explain Sound.jsonl", code=2).stderr
    assert "does not exist" in bench("explain Late.jsonl", code=2).stderr


def test_a_drop_in_found_fails_a_job_where_the_scores_cannot_show_it(server):
    old, new = run("Sound", server.flags), run("Forgetful", server.flags)
    bench("compare --fail-if-worse 3", new, old)
    assert "-50.0" in bench("compare --fail-if-worse 3 --metric found", new, old, code=1).stdout
    bench("compare --fail-if-worse 3 --metric found", old, new)
