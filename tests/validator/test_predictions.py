import gzip
import json
from pathlib import Path

import jsonschema
import pytest

from longturn.core import limits
from longturn.validator import validate
from longturn.validator.schema import PREDICTION, SUBMISSION, VERDICT
from support import bench, right_rows, scored, write_rows


@pytest.fixture
def rows():
    return right_rows("niah", "dialong")


def jsonl(rows, end="\n", **options):
    return "".join(json.dumps(row, **options) + end for row in rows)


def problems(content, **options):
    Path("p.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
    return validate("p.jsonl", **options).problems


def only(content, **options):
    [problem] = problems(content, **options)
    return problem


@pytest.mark.parametrize(
    "saved",
    [
        lambda rows: "\ufeff" + jsonl(rows),
        lambda rows: "\ufeff" + jsonl(rows[:5]) + "\ufeff" + jsonl(rows[5:]),
        lambda rows: jsonl(rows, "\r\n"),
        lambda rows: jsonl(rows, "\r"),
        lambda rows: "\n" + jsonl(rows, "\n \n"),
        lambda rows: jsonl(rows).rstrip(),
        lambda rows: jsonl(rows).replace("/", "\\/"),
        lambda rows: jsonl(row | {"logprobs": [-1], "score": 100, "unsure": None} for row in rows),
        lambda rows: jsonl((r | {"x": "a\u2028b\u2029c\x85😀"} for r in rows), ensure_ascii=False),
        lambda rows: jsonl(row | {"x": "😀 \\ud800"} for row in rows),
    ],
)
def test_a_file_as_people_save_it_scores_as_the_clean_one(rows, saved):
    rows[0]["prediction"] = "wrong"
    clean = scored(write_rows(rows))
    Path("preds.jsonl").write_bytes(saved(rows).encode())
    assert scored("preds.jsonl") == clean


@pytest.mark.parametrize(
    ("saved", "code"),
    [
        (json.dumps, "json-array"),
        (lambda rows: json.dumps(rows, indent=2), "json-array"),
        (lambda rows: jsonl(rows, indent=2), "pretty-json"),
        (lambda rows: "id,prediction\ndemo/niah/0/0,12\n", "csv"),
        (lambda rows: '"id";"prediction"\r\n', "csv"),
        (lambda rows: jsonl(rows).encode("utf-16"), "not-utf8"),
        (lambda rows: jsonl(rows).encode("utf-16-be"), "not-utf8"),
        (lambda rows: jsonl(rows).encode().replace(b"v1", b"\xe9"), "not-utf8"),
        (lambda rows: gzip.compress(jsonl(rows).encode()), "compressed"),
        (lambda rows: "version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "lfs-pointer"),
        (lambda rows: "", "empty-file"),
        (lambda rows: "\r\n\n", "empty-file"),
        (lambda rows: jsonl(rows[:20])[:-30], "cut-line"),
    ],
)
def test_another_kind_of_file_gets_one_error_that_names_it(rows, saved, code):
    assert only(saved(rows)).code == code


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        ('"id": "x"', "duplicate-key"),
        ('"x": NaN', "bad-number"),
        ('"x": -Infinity', "bad-number"),
        ('"x": 1e999', "bad-number"),
        ('"x": ' + "9" * 5000, "bad-number"),
        ('"x": "\\ud800"', "lone-surrogate"),
        ('"x": ' + "[" * 100_000, "too-deep"),
        ('"x": ' + "[" * 32 + "]" * 32, "too-deep"),
        ('"x": "' + "é" * 600_000 + '"', "line-too-long"),
        ('"x": "' + "a" * 3_000_000 + '"', "line-too-long"),
        ("'x': 1", "invalid-json"),
        ('"usage": {"latency_s": -1}', "bad-value"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json_that_python_accepts_is_an_error_on_its_line(rows, extra, code):
    lines = jsonl(rows).splitlines()
    lines[6] = f"{lines[6][:-1]}, {extra}}}"
    problem = only("\n".join(lines))
    assert (problem.code, problem.line) == (code, 7)


def test_nesting_up_to_the_limit_is_fine(rows):
    rows[0]["x"] = json.loads("[" * 31 + "]" * 31)
    assert problems(jsonl(rows)) == []


def test_a_file_past_its_limit_is_refused_unread():
    with Path("p.jsonl").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    assert [problem.code for problem in validate("p.jsonl").problems] == ["file-too-large"]


@pytest.mark.parametrize("line", ["x\n", "{}\n", "\n"])
def test_reading_stops_early_in_a_flood_of_bad_lines(line):
    found = problems(line * 300_000)
    assert "too-many-lines" in [problem.code for problem in found]
    assert len(found) < 5


def test_a_repeated_id_is_reported_with_both_its_lines(rows):
    assert f"lines 3 and {len(rows) + 1}" in only(jsonl([*rows, rows[2]])).message


def test_missing_ids_are_counted_and_never_shrink_the_denominator(rows):
    path = write_rows(rows[5:])
    assert "lacks 5 of its 72 ids: demo/niah/0/0, " in bench("validate", path, code=1).stdout
    assert json.loads(bench("score --format json", path, code=1).stdout) == {"boards": []}
    task = scored(path, "--partial")["entries"][0]["tasks"]["niah"]
    assert (task["questions"], task["answered"], task["partial"], task["rank"]) == (
        72,
        67,
        True,
        None,
    )


@pytest.mark.parametrize(
    ("id", "code", "hint"),
    [
        ("demo/niah/0/00", "unknown-id", "nearest: demo/niah/0/0"),
        ("demo/NIAH/0/0", "unknown-id", "niah, qasper"),
        ("niah-0", "unknown-id", "<suite>/<task>/<row>/<n>"),
        (0, "bad-value", "<suite>/<task>/<row>/<n>"),
        ("rebuilt/niah/0/0", "wrong-suite", "one suite"),
    ],
)
def test_a_wrong_id_gets_a_hint(rows, id, code, hint):
    rows[0]["id"] = id
    first = problems(jsonl(rows))[0]
    assert (first.code, first.line) == (code, 1)
    assert hint in first.message


def test_predictions_cannot_be_scored_against_another_suite(rows):
    assert only(jsonl(rows), suite="rebuilt").code == "wrong-suite"
    assert only(jsonl(rows).replace("demo/", "../")).code == "unknown-suite"


@pytest.mark.parametrize("key", ["pred", "answer", "Prediction"])
def test_a_misnamed_field_is_one_error_with_a_hint(rows, key):
    message = only(jsonl(rows).replace('"prediction"', f'"{key}"')).message
    assert f'Rename "{key}"' in message and f"{len(rows)} times" in message


@pytest.mark.parametrize(
    ("place", "value", "advice"),
    [
        (0, None, "Write a string"),
        (0, 4821, "Write a string"),
        (0, [1], "takes a string"),
        (-1, "1, 4", "takes a list"),
        (-1, [0], "numbered from 1"),
        (-1, [41], "has 8 facts"),
        (-1, [10**400], "has 8 facts"),
        (-1, [True], "numbered from 1"),
        (-1, [2, 2], "each once"),
    ],
)
def test_a_prediction_of_the_wrong_kind_says_what_to_write(rows, place, value, advice):
    rows[place]["prediction"] = value
    assert advice in only(jsonl(rows)).message


def test_odd_answers_are_scored_and_empty_ones_counted():
    rows = right_rows()
    for number, row in enumerate(row for row in rows if isinstance(row["prediction"], str)):
        row["prediction"] = ["", ".", "aaa " * 1500, "y" * 5000][number % 4]
    assert scored(write_rows(rows))["entries"][0]["overall"]["value"] < 21
    assert "18 of 72 answers are empty" in bench("validate preds.jsonl").stdout


def test_a_stale_fingerprint_is_one_error_with_the_task_and_both_fingerprints(rows):
    current = rows[0]["fingerprint"]
    message = only(jsonl(rows[3:]).replace(current, "v1:old")).message
    assert "niah" in message and "v1:old" in message and current in message


def test_one_pass_reports_every_problem(rows):
    rows[1]["prediction"], rows[-1]["prediction"] = None, [99]
    Path("p.jsonl").write_text(jsonl([*rows[:9], *rows[12:], rows[0]]) + "oops\n")
    report = json.loads(bench("validate p.jsonl --format json", code=1).stdout)
    assert report["valid"] is False
    assert list(report["problems"][0]) == ["severity", "code", "file", "line", "message"]
    assert {problem["code"] for problem in report["problems"]} == {
        *("bad-value", "fact-out-of-range", "duplicate-id", "invalid-json", "missing-id")
    }


@pytest.mark.parametrize(
    "schema", [PREDICTION, SUBMISSION, VERDICT], ids=lambda schema: schema.name
)
def test_the_published_schemas_are_json_schemas(schema):
    jsonschema.Draft202012Validator.check_schema(schema.document)
    assert not jsonschema.Draft202012Validator(schema.document).is_valid({})
