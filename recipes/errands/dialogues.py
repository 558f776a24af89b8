"""Schema-Guided Dialogue (Rastogi et al. 2020), with a blank wherever a value will be replaced."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from ...core.episodes import Turn
from ..sources import CHECKSUMS, Sources

PLACE_KINDS = {
    "attraction_name": "Landmark",
    "dentist_name": "Dental",
    "doctor_name": "Clinic",
    "hotel_name": "Inn",
    "place_name": "Inn",
    "property_name": "Apartments",
    "restaurant_name": "Kitchen",
    "stylist_name": "Salon",
    "theater_name": "Cinema",
    "therapist_name": "Counseling",
    "venue": "Hall",
}
"""For each slot that names a place, the word that ends its new name."""
ROLES = {
    "address": "address",
    "address_of_location": "address",
    "street_address": "address",
    "venue_address": "address",
    "phone_number": "phone",
    "ride_fare": "fare",
}
SYNONYMS = {
    ("Calendar_1", "event_location"): "address",
    ("Events_1", "event_location"): "venue",
    ("RideSharing_1", "destination"): "address",
    ("RideSharing_2", "destination"): "address",
}
"""These slots mean different things in different services."""
CITY_SLOTS = ("area", "city", "destination", "location")
PHONE = re.compile(r"\d{3}\W{0,2}\d{3}\W?\d{4}|\+\d")


SPEAKERS = {"USER": "User", "SYSTEM": "Assistant"}
DATE_WORDS = re.compile(
    r"\b(?:today|tonight|tomorrow|yesterday|march|week|weekend|month|\d\d?(?:st|nd|rd|th)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b",
    re.IGNORECASE,
)


class Blank(NamedTuple):
    """One thing that a dialogue mentions, however many times and in whatever spelling."""

    role: str
    """`name`, `address`, `phone` or `fare`."""
    canonical: str
    place_kind: str = ""


def blank_for(service: str, slot: str, canonical: str) -> Blank | None:
    """Returns None for a slot that keeps its value."""
    slot = SYNONYMS.get((service, slot), slot)
    if slot in PLACE_KINDS:
        return Blank("name", canonical.lower(), PLACE_KINDS[slot])
    return Blank(ROLES[slot], canonical.lower()) if slot in ROLES else None


def holds(blank: Blank, utterance: str, start: int, end: int) -> bool:
    """Whether a span holds what its slot says, and does not begin or end inside a word."""
    written = utterance[start:end].lower()
    if utterance[start - 1 : start].isalnum() or utterance[end : end + 1].isalnum():
        return False
    if blank.role == "phone":
        return _digits(written)[-7:] == _digits(blank.canonical)[-7:] != ""
    if blank.role == "fare":
        return written.removeprefix("$") == blank.canonical
    return not set(words_of(written)).isdisjoint(words_of(blank.canonical))


def survives(old_values: Iterable[str], rest: str) -> bool:
    """Whether the text outside the spans has any phone number, or one of the old values."""
    text = f" {' '.join(words_of(rest))} "
    return bool(PHONE.search(rest)) or any(
        f" {' '.join(words_of(value))} " in text for value in old_values
    )


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())


def _digits(text: str) -> str:
    return "".join(re.findall(r"[0-9]", text))


BlankedTurn = tuple[str, tuple[str | Blank, ...]]
"""A turn's speaker, and its words with the blanks between them."""


class _Span(msgspec.Struct):
    slot: str
    start: int
    exclusive_end: int


class _Action(msgspec.Struct):
    slot: str
    values: list[str]
    canonical_values: list[str]


class _Frame(msgspec.Struct):
    service: str
    slots: list[_Span]
    actions: list[_Action]


class _SourceTurn(msgspec.Struct):
    speaker: str
    utterance: str
    frames: list[_Frame]


class _SourceDialogue(msgspec.Struct):
    services: list[str]
    turns: list[_SourceTurn]


@dataclass(frozen=True, eq=False)
class Dialogue:
    turns: tuple[BlankedTurn, ...]
    services: Mapping[Blank, set[str]]
    """For each blank, the services whose slots it fills."""
    cities: Mapping[str, set[str]]
    """For each service, the cities in which it was asked to search."""
    has_dates: bool

    def blanks(self, role: str) -> list[Blank]:
        return [blank for blank in self.services if blank.role == role]

    def filled(self, values: Mapping[Blank, str]) -> tuple[Turn, ...]:
        def said(pieces: tuple[str | Blank, ...]) -> str:
            words = "".join(each if isinstance(each, str) else values[each] for each in pieces)
            return " ".join(words.split())

        return tuple(Turn(speaker, said(pieces)) for speaker, pieces in self.turns)


def read_dialogues(sources: Sources) -> list[Dialogue]:
    """The dialogues in which every name, phone number, address and fare can be replaced."""
    dialogues = [
        dialogue
        for name in sorted(name for name in CHECKSUMS if name.startswith("sgd/"))
        for source in msgspec.json.decode(sources.text(name), type=list[_SourceDialogue])
        if (dialogue := _with_blanks(source))
    ]
    return _without_parts_of_names(dialogues)


def _without_parts_of_names(dialogues: list[Dialogue]) -> list[Dialogue]:
    """Leave out a dialogue that still says a rare word of an old name, as in "Dr. Shapiro".

    A word is rare if at most one dialogue uses it without having it in a name.
    """
    said = [set(words_of(_outside_the_blanks(each.turns))) for each in dialogues]
    named = [{w for b in each.blanks("name") for w in words_of(b.canonical)} for each in dialogues]
    uses = Counter(word for words, own in zip(said, named, strict=True) for word in words - own)
    return [
        dialogue
        for dialogue, words, own in zip(dialogues, said, named, strict=True)
        if all(uses[word] > 1 for word in words & own)
    ]


def _outside_the_blanks(turns: Iterable[BlankedTurn]) -> str:
    return "\n".join(each for _, pieces in turns for each in pieces if isinstance(each, str))


def _with_blanks(source: _SourceDialogue) -> Dialogue | None:
    """Returns None if a span is marked wrongly, or if an old value stands outside the spans."""
    turns, old_values = [], set()
    services: dict[Blank, set[str]] = {}
    cities: dict[str, set[str]] = {service: set() for service in source.services}
    has_dates = False
    for turn in source.turns:
        spans: dict[tuple[int, int], Blank] = {}
        for frame in turn.frames:
            meanings = {
                (action.slot, written): canonical
                for action in frame.actions
                for written, canonical in zip(action.values, action.canonical_values, strict=True)
            }
            for (slot, written), canonical in meanings.items():
                if slot in CITY_SLOTS:
                    cities[frame.service].add(canonical)
                if blank_for(frame.service, slot, canonical):
                    old_values |= {written, canonical}
            for span in frame.slots:
                has_dates = has_dates or "date" in span.slot
                written = turn.utterance[span.start : span.exclusive_end]
                canonical = meanings.get((span.slot, written), "")
                if blank := blank_for(frame.service, span.slot, canonical):
                    if not holds(blank, turn.utterance, span.start, span.exclusive_end):
                        return None
                    spans[span.start, span.exclusive_end] = blank
                    services.setdefault(blank, set()).add(frame.service)
        turns.append((SPEAKERS[turn.speaker], tuple(_pieces(turn.utterance, spans))))
    rest = _outside_the_blanks(turns)
    if survives(old_values, rest):
        return None
    return Dialogue(tuple(turns), services, cities, has_dates or bool(DATE_WORDS.search(rest)))


def _pieces(utterance: str, spans: Mapping[tuple[int, int], Blank]) -> Iterator[str | Blank]:
    position = 0
    for (start, end), blank in sorted(spans.items()):
        before = utterance[position:start]
        yield before.removesuffix("$") if blank.role == "fare" else before
        yield blank
        position = end
    yield utterance[position:]
