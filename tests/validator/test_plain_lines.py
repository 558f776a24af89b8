"""The quick reader takes no line that the careful one refuses, and reads the same from it."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longturn.validator import predictions
from longturn.validator.plain import plain_line
from longturn.validator.problems import Findings
from longturn.validator.schema import PREDICTION

TEXTS = [*map(json.dumps, ["a", "", 'a "b"', "\\", "é", "<think>1</think>2", "\ud800"]), '"é"']
TEXTS += [r'"\u0022"', r'"\u0022\u0022\u0022\u0022"', '"\udcff"', "null"]
NUMBERS = ["0", "1", "1.0", "0.5", "-1", "2", "1e999", "NaN", "9" * 30, "true", "null"]


def pairs(**values):
    """Any of these keys, each perhaps twice, as JSON."""
    each = [value.map(lambda text, key=key: f'"{key}": {text}') for key, value in values.items()]
    return st.lists(st.one_of(each), max_size=3)


def braced(parts):
    return "{" + ", ".join(parts) + "}"


TEXT, NUMBER = st.sampled_from(TEXTS), st.sampled_from(NUMBERS)
REPLY = TEXT | st.lists(NUMBER, max_size=3).map(lambda numbers: f"[{', '.join(numbers)}]")
USAGE = pairs(latency_s=NUMBER, input_tokens=NUMBER, attended_share=NUMBER, other=NUMBER)
REST = pairs(
    id=TEXT, prediction=REPLY, usage=USAGE.map(braced), note=TEXT, fingerprint=TEXT, answers=TEXT
)


def read(path):
    findings = Findings(path.name)
    return predictions.read_predictions(path, findings), findings.problems


def is_read_alike(*parts):
    path = Path("line.jsonl")
    path.write_bytes(braced(['"id": "a"', *parts]).encode(errors="surrogateescape"))
    quick = read(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(predictions, "plain_line", lambda line: None)
        return quick == read(path)


@settings(max_examples=2000)
@given(REPLY, REST)
def test_a_line_is_read_alike_both_ways(reply, rest):
    assert is_read_alike(f'"prediction": {reply}', *rest)


@pytest.mark.parametrize("cost", PREDICTION.document["properties"]["usage"]["properties"])
def test_so_is_each_cost_at_and_past_its_limits(cost):
    for number in [*NUMBERS, *(f"{10**n + more}" for n in (9, 12, 18) for more in (0, 1))]:
        assert is_read_alike('"prediction": "b"', f'"usage": {{"{cost}": {number}}}'), number


@pytest.mark.parametrize("reply", ['He said "no".', [1, 3], []])
def test_the_line_that_a_run_writes_is_plain(reply):
    row = {"id": "a", "prediction": reply, "usage": {"latency_s": 0.5}, "fingerprint": "v1:0"}
    assert plain_line(json.dumps(row)).prediction == reply


def test_escaped_quotes_do_not_hide_a_key_that_stands_twice():
    assert plain_line(r'{"id": "a", "id": "b", "prediction": "\u0022\u0022\u0022\u0022"}') is None
