"""Which of the source's slots are replaced, and whether a dialogue marks them all correctly."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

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
