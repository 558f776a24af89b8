"""The quick check of an ordinary line agrees with the published schema."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from longturn.core.prediction import ANSWER_FIELDS
from longturn.validator.schema import PREDICTION, SUBMISSION

FIELDS = PREDICTION.document["properties"]
EDGES = [0, 1, 1.0, 2, 0.5, -1, 1.5, True, None, "", "1", 10**400]
EDGES += [limit + more for limit in (10**9, 10**12, 10**18) for more in (0, 1)]
VALUES = st.sampled_from(EDGES) | st.lists(st.sampled_from(EDGES[:8]), max_size=3) | st.just({})
USAGE = st.dictionaries(
    st.sampled_from([*FIELDS["usage"]["properties"], "own"]), VALUES, max_size=1
)
CHANGES = st.dictionaries(st.sampled_from([*FIELDS, "other"]), VALUES, max_size=1)


def test_the_schema_has_exactly_the_fields_that_a_run_or_an_import_writes():
    assert set(FIELDS) == {"id", *ANSWER_FIELDS, "fingerprint", "verdict"}


@settings(max_examples=1500)
@given(CHANGES, USAGE, st.sampled_from([None, None, None, *FIELDS]))
def test_a_line_is_valid_exactly_when_the_schema_says_so(changes, usage, left_out):
    line = {"id": "a", "prediction": "b", "usage": usage} | changes
    line.pop(left_out, None)
    assert PREDICTION.findings(line) == replace(PREDICTION, ordinary=None).findings(line)


def test_a_name_may_not_end_in_a_line_break():
    assert SUBMISSION.allows("name", "mine") and not SUBMISSION.allows("name", "mine\n")
