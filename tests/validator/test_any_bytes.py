"""No bytes make the validator raise, and whatever it accepts can be scored and rendered."""

import math
import tempfile
from dataclasses import astuple
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from longturn.scoring import score
from longturn.site.gather import gather
from longturn.site.pages import write_pages
from longturn.validator import validate
from support import bench, right_rows, submitted, write_rows

TEXT = st.text(st.characters(exclude_categories=()), max_size=30)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
SYNTAX = st.sampled_from(
    [*(bytes([c]) for c in b'{}[]"\\:,\n\r\t&*!|>-?#%\0'), b"\\ud800", b"\\U9", b"1e9"]
)
SPLICES = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=6) | SYNTAX), max_size=4
)


@pytest.fixture
def folder():
    return submitted(right_rows("prefeval", "dialong"))


def check(folder, *, render=False):
    report = validate(folder)
    bench("validate --format github", folder, code=0 if report.valid else 1)
    if report.valid:
        # The scores themselves are checked, since JSON would hide a NaN as null.
        for task in score(folder)[0].tasks.values():
            ends = [end for each in task.metrics.values() if each for end in astuple(each)]
            assert all(math.isfinite(n) for n in [*ends, *task.usage.values()] if n is not None)
        bench("score --format json", folder)
    if report.valid and render:
        for form in ("text", "csv", "markdown", "latex"):
            bench("score --format", form, folder)
        with tempfile.TemporaryDirectory() as docs:
            write_pages(gather([folder], ["demo"]), Path(docs))
    return report


@pytest.mark.parametrize("name", ["submission.yaml", "predictions.jsonl", "verdicts.jsonl"])
def test_no_damage_makes_the_validator_raise(folder, name):
    path = folder / name
    clean = path.read_bytes() if path.exists() else b'{"format": 1, "id": "x"}\n'

    @settings(max_examples=200)
    @given(st.just(clean) | st.binary(), SPLICES)
    def holds(content, splices):
        for share, removed, inserted in splices:
            at = int(share * len(content))
            content = content[:at] + inserted + content[at + removed :]
        path.write_bytes(content)
        check(folder)

    holds()


def test_no_value_in_a_field_of_a_line_makes_the_validator_raise(folder):
    clean = right_rows("prefeval", "dialong")
    costs = st.dictionaries(
        st.sampled_from(["latency_s", "input_tokens", "attended_share"]), VALUES
    )
    keys = st.sampled_from(["id", "prediction", "unsure", "usage", "fingerprint", "other"])

    @settings(max_examples=120)
    @given(st.sampled_from([0, -1]), keys, VALUES | costs | st.lists(st.integers(0, 9), max_size=3))
    def holds(place, key, value):
        rows = [dict(row) for row in clean]
        rows[place][key] = value
        write_rows(rows, folder / "predictions.jsonl")
        check(folder, render=True)

    holds()


def test_no_value_in_a_field_of_the_metadata_makes_the_validator_raise(folder):
    path = folder / "submission.yaml"
    clean = yaml.safe_load(path.read_text())
    optional = [
        "url",
        "description",
        "budget",
        "context_window",
        "settings",
        "revisions",
        "command",
    ]

    @settings(max_examples=150)
    @given(st.sampled_from([*clean, *optional]), VALUES)
    def holds(key, value):
        path.write_text(yaml.safe_dump(clean | {key: value}))
        check(folder, render=True)

    holds()
