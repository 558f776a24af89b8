"""A prediction's line is defined once, and the quick parser agrees with the full check."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longturn.core.prediction import ANSWER_FIELDS
from longturn.runner import Answer, run
from longturn.validator import jsonl, validate
from longturn.validator.jsonl import Refused, parse_with_every_check
from longturn.validator.quick_parser import parse_quickly
from longturn.validator.schema import PREDICTION
from support import bench, completion, read_rows

TEXTS = [*map(json.dumps, ["a", "", 'a "b"', "\\", "é", "\\u0022", "\ud800"]), '"é"', '"\udcff"']
TEXTS += [r'"\u0022"', r'"\u0022\u0022\u0022\u0022"', r'"\\\u0022"', '"\t"', "null"]
NUMBERS = ["0", "1", "1.0", "0.5", "-0", "1e999", "NaN", "9" * 30, "9" * 5000, "01", "true"]
KEYS = st.sampled_from(['"id"', '"prediction"', r'"\u0069d"', '""'])


def json_object(values):
    """Any key may stand twice."""
    pairs = st.lists(st.tuples(KEYS, values).map(": ".join), max_size=4)
    return pairs.map(lambda each: "{" + ", ".join(each) + "}")


def json_list(values):
    return st.lists(values, max_size=3).map(lambda each: f"[{', '.join(each)}]")


VALUES = st.recursive(st.sampled_from(TEXTS + NUMBERS), lambda v: json_list(v) | json_object(v))


def test_the_schema_has_exactly_the_fields_that_a_run_writes():
    assert set(PREDICTION.document["properties"]) == {"id", *ANSWER_FIELDS, "fingerprint"}


@settings(max_examples=1000)
@given(json_object(VALUES) | VALUES)
def test_the_quick_parser_accepts_only_what_the_full_check_reads_alike(line):
    if (quick := parse_quickly(line)) is not None:
        assert repr(quick) == repr(parse_with_every_check(line))


@pytest.mark.parametrize(
    "line",
    [
        r'{"id": "a", "id": "b", "prediction": "\u0022\u0022\u0022\u0022"}',
        '{"id": ' + "[" * 40 + "]" * 40 + "}",
        '{"id": "' + "é" * 2**19 + '"}',
    ],
    ids=["a key twice, hidden by coded quotes", "too deep", "too long"],
)
def test_the_quick_parser_leaves_a_faulty_line_to_the_full_check(line):
    assert parse_quickly(line) is None
    with pytest.raises(Refused):
        parse_with_every_check(line)


def is_read_quickly(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(jsonl, "parse_with_every_check")
        with suppress(NameError):
            return validate(path, partial=True).valid
    return False


def test_every_line_of_a_chat_run_takes_the_quick_path(server, monkeypatch):
    replies = ["True: 1\nUnsure: 2", 'She said "é" \\u0022\x01', "<think>1</think>", "Cut"]

    def script(prompt):
        reply = replies[len(server.prompts) % len(replies)]
        if len(server.prompts) == 3:
            return 400, {}
        return completion(reply, "length" if reply == "Cut" else "stop", model='the "large" one')

    server.script = script
    bench("run --suite demo --system chat --limit 1 --give-up -o chat.jsonl", server.flags)
    keys = {key for line in read_rows("chat.jsonl") for key in line}
    assert keys == set(PREDICTION.document["properties"])
    assert is_read_quickly("chat.jsonl", monkeypatch)

    Path("marked.jsonl").write_text(Path("chat.jsonl").read_text().replace("\n", "\n\ufeff", 1))
    assert validate("marked.jsonl", partial=True).valid
    assert not is_read_quickly("marked.jsonl", monkeypatch)


def test_a_line_with_a_systems_own_costs_takes_the_quick_path(monkeypatch):
    class Own:
        reset = read = lambda *_: None

        def answer(self, question):
            return Answer("a", usage={"cost_usd": None, "steps": {"searches": [1, 2.5]}})

    run("demo", Own, "own.jsonl", tasks=["niah"], limit=1)
    assert is_read_quickly("own.jsonl", monkeypatch)
