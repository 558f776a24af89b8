"""Which parts of a source dialogue are replaced, and which dialogues are left out."""

import json
import re
from pathlib import Path

import pytest

from longturn.recipes.errands.dialogues import read_dialogues
from longturn.recipes.sources import CHECKSUMS, Sources
from support import bench

SPAN = re.compile(r"\[(\w+)\.(\w+):([^=\]]+)(?:=([^\]]+))?\]")
FILES = [Path(name) for name in CHECKSUMS if name.startswith("sgd/")]
OFFER = "Try [Services_1.stylist_name:Zora Cuts]."


def turn(marked):
    """`[service.slot:written]` marks a span, and `=canonical` may follow what is written."""
    frames = []
    for match in SPAN.finditer(marked):
        service, slot, written, canonical = match.groups()
        start = len(SPAN.sub(r"\3", marked[: match.start()]))
        span = {"slot": slot, "start": start, "exclusive_end": start + len(written)}
        action = {"slot": slot, "values": [written], "canonical_values": [canonical or written]}
        frames.append({"service": service, "slots": [span], "actions": [action]})
    return {"speaker": "SYSTEM", "utterance": SPAN.sub(r"\3", marked), "frames": frames}


def write_source(content):
    for file in FILES:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if file == FILES[0] else "[]")


def blanked(*marked):
    """The dialogue with each blank as its role and number, or None if it is left out."""
    turns = list(map(turn, marked))
    services = [frame["service"] for each in turns for frame in each["frames"]]
    write_source(json.dumps([{"services": services, "turns": turns}]))
    for dialogue in read_dialogues(Sources(Path())):
        values = {blank: f"{blank.role}{n}" for n, blank in enumerate(dialogue.services)}
        return " ".join(each.text for each in dialogue.filled(values))
    return None


def test_one_thing_gets_one_value_in_any_spelling_and_in_a_calendar_too():
    assert (
        blanked(
            "[Services_1.stylist_name:Zora Cuts] is at [Services_1.street_address:12 Oak Road].",
            "Book [Services_1.stylist_name:zora=Zora Cuts], not [Services_1.stylist_name:Trim].",
            "It is noted at [Calendar_1.event_location:12 oak rd=12 Oak Road].",
        )
        == "name0 is at address1. Book name0, not name2. It is noted at address1."
    )


def test_a_fare_has_one_dollar_sign_whether_or_not_its_span_had_it():
    for marked in ("$[RideSharing_1.ride_fare:9.50]", "[RideSharing_1.ride_fare:$9.50=9.50]"):
        assert blanked(f"It costs {marked}.") == "It costs fare0."


@pytest.mark.parametrize(
    "marked",
    [
        "Zora Cuts it is.",
        "I have heard of Zora.",
        "Call 415-286-4371.",
        "Call [Services_1.phone_number:4.5=415-286-4371].",
        "It is at [Services_1.street_address:noon=12 Oak Road].",
        "Book [Services_1.stylist_name:Zora Cut=Zora Cuts]ting.",
    ],
)
def test_a_dialogue_is_left_out_if_an_old_value_survives_or_a_span_is_wrong(marked):
    assert blanked(OFFER, "Fine.") == "Try name0. Fine."
    assert blanked(OFFER, marked) is None


@pytest.mark.parametrize("content", ["{", '[{"turns": 3}]', "[]"])
def test_a_damaged_source_is_an_error_that_says_so(content):
    write_source(content)
    said = bench("data prepare --suite errands --task 8k --sources .", code=2).stderr
    assert "is not as its authors publish it" in said
