import errno
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from longturn.core.storage import replacing
from longturn.suites.cache import answer_key, read_episodes
from longturn.suites.suite import load_suite
from support import bench, free_port, own_suite, sequence_row, suite_file


def task_of(path):
    return load_suite(path).tasks["t"]


def parquet_suite(rows, type, extra=""):
    pq.write_table(pa.Table.from_pylist(rows), "test.parquet")
    return suite_file('{ path = "parquet", data_files = { test = "test.parquet" } }', type, extra)


def two_texts(question="question", answers="answers", source="transcript_id"):
    items = [
        {
            "item_type": "transcript",
            "transcript_id": 1,
            "transcript_text": "x" * 400 + "4821" * 100,
        },
        {"item_type": "transcript", "transcript_id": 2, "transcript_text": "y" * 800},
        {"item_type": "question", source: 1, question: "Old?", answers: "4821"},
        {"item_type": "question", source: 2, question: "New?", answers: "7733"},
    ]
    return [{"sample_id": 0, "sequence": items}]


@pytest.mark.parametrize("keys", [("question", "answers"), ("query", "answer_text")])
def test_official_rows_give_ids_and_distances(keys):
    old, new = answer_key(task_of(parquet_suite(two_texts(*keys), "niah"))).questions
    assert (old.id, old.answers, old.delayed, old.distance) == ("mine/t/0/0", ("4821",), True, 300)
    assert (new.id, new.text, new.delayed, new.distance) == ("mine/t/0/1", "New?", False, 200)


def test_unknown_keys_are_listed_with_the_line_that_fixes_it():
    rows = two_texts(question="prompt")
    said = bench("data prepare --suite", parquet_suite(rows, "qasper"), code=2).stderr
    assert "Keys found" in said and "prompt" in said and "fields = { question =" in said
    fixed = parquet_suite(rows, "qasper", 'fields = { question = "prompt" }')
    assert answer_key(task_of(fixed)).questions[0].text == "Old?"


def test_questions_need_not_name_their_text_and_then_have_no_distance():
    rows = two_texts(source="of")
    assert (
        'source = ""' in bench("data prepare --suite", parquet_suite(rows, "niah"), code=2).stderr
    )
    key = answer_key(task_of(parquet_suite(rows, "niah", 'fields = { source = "" }')))
    assert [question.distance for question in key.questions] == [None, None]


def test_prefeval_reads_neither_labels_nor_segments():
    row = {
        "context": "I hate fish. " + "z" * 387,
        "queries": ["Dinner?"],
        "answers": ["I hate fish."],
    }
    row |= {"labels": {"hint": "SECRET"}, "segment_meta": [{"text": "SECRET"}]}
    suite = parquet_suite([row], "prefeval")
    assert "SECRET" not in bench("data export --with-answers --suite", suite).stdout
    assert answer_key(task_of(suite)).questions[0].distance == 100


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"text": "x"}, "no column 'context'"),
        ({"items": sequence_row()["sequence"]}, "no sequence"),
        ({"sequence": "x"}, "list of objects"),
        ({"sequence": [{"item_type": "poem"}]}, "item_type"),
        (sequence_row(answers=[" "]), "is empty"),
        (sequence_row(question="Q?", answer={"text": "x"}), "must be a string"),
        ({"sequence": sequence_row()["sequence"][:1]}, "no question"),
    ],
)
def test_a_bad_row_is_named_and_leaves_nothing_behind(cold_cache, row, cause):
    assert cause in bench("data prepare --suite", own_suite([row]), code=2).stderr
    assert not [path for path in (cold_cache / "tasks").rglob("*") if path.is_file()]


def test_a_sequence_may_be_an_object_of_lists():
    items = two_texts()[0]["sequence"]
    columns = {key: [each.get(key) for each in items] for item in items for key in item}
    wanted = answer_key(task_of(parquet_suite(two_texts(), "niah")))
    assert answer_key(task_of(parquet_suite([{"sequence": columns}], "niah"))) == wanted


def test_an_empty_file_is_named():
    assert "rows.jsonl is empty" in bench("data prepare --suite", own_suite([]), code=2).stderr


def test_a_failed_write_names_its_file():
    with pytest.raises(OSError, match=r"out\.txt"), replacing(Path("out.txt")):
        raise OSError(errno.ENOSPC, "No space left on device")


def test_a_file_of_blank_lines_is_named():
    suite = own_suite([])
    Path("rows.jsonl").write_text("\n\n")
    assert "rows.jsonl" in bench("data prepare --suite", suite, code=2).stderr


@pytest.mark.parametrize("rows", [1, 3])
def test_a_row_may_hold_a_million_tokens(rows):
    texts = [f"The code is 4821. {n} " + "hay " * 1_000_000 for n in range(rows)]
    episodes = read_episodes(task_of(own_suite(list(map(sequence_row, texts)))))
    assert [episode.texts for episode in episodes] == [[text] for text in texts]


def test_an_address_that_cannot_be_reached_is_named(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    url = f"http://127.0.0.1:{free_port()}/t.csv"
    suite = suite_file(f'{{ path = "csv", data_files = "{url}" }}', "dialong")
    said = bench("data prepare --suite", suite, code=2).stderr
    assert url in said and "a local copy" in said


@pytest.mark.parametrize(
    ("type", "reference", "warns"),
    [
        ("qmsum", "会议决定了预算。", True),
        ("qmsum", "Approved", True),  # One word has no ROUGE-2.
        ("qasper", "the", True),
        ("niah", "x" * 1001, True),
        ("prefeval", "I do not.", True),
        ("qmsum", "They approved it.", False),
        ("qa", "会议决定了预算。", False),
    ],
)
def test_preparing_warns_where_a_reference_cannot_score_100(caplog, type, reference, warns):
    rows = [{"context": "Text.", "question": "So?", "answer": a} for a in ("Two words", reference)]
    own_suite(rows, type)
    for command in ("run --system floor -o p.jsonl", "data prepare"):
        caplog.clear()
        bench(command, "--suite suite.toml")
        assert (
            bool(re.search("1 of 2 references do not score 100.*mine/t/0/1", caplog.text)) == warns
        )


def test_preparing_the_demo_suite_gives_no_warning(cold_cache, caplog):
    bench("data prepare --suite demo")
    assert not caplog.records


def test_a_prepared_cache_is_never_written_to(cold_cache):
    bench("data prepare --suite demo")
    shutil.rmtree(cold_cache / "locks")
    for name in ("locks", "scores"):  # Permissions would not stop root.
        (cold_cache / name).touch()
    before = {path: path.stat().st_mtime_ns for path in cold_cache.rglob("*")}
    bench("run --suite demo --system floor -o p.jsonl --submit floor --author A")
    bench("score submissions")
    assert {path: path.stat().st_mtime_ns for path in cold_cache.rglob("*")} == before


def test_the_next_preparation_removes_what_a_killed_one_left(cold_cache):
    suite = parquet_suite([sequence_row()], "niah")
    dying = (
        "import os, pathlib; from longturn.cli import main;"
        "pathlib.Path.replace = lambda *_: os._exit(9); main('data prepare --suite .'.split())"
    )
    assert subprocess.run([sys.executable, "-c", dying], check=False).returncode == 9
    assert list(cold_cache.rglob("*.arrow")) and list(cold_cache.rglob(".episodes*"))
    bench("data prepare --suite", suite)
    assert not [*cold_cache.rglob("*.arrow"), *cold_cache.rglob(".*")]
