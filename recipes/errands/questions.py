"""The six kinds of question, each with its wordings."""

from __future__ import annotations

from typing import NamedTuple


class QuestionKind(NamedTuple):
    value_kind: str
    wordings: tuple[str, ...]


PHONE_WORDINGS = (
    "What is the phone number of {place}?",
    "What phone number was given for {place}?",
    "On which phone number can {place} be reached?",
)
"""`lookup` and `unknown` share these, so a question does not show whether it has an answer."""

CATEGORIES = {
    "lookup": QuestionKind("phone", PHONE_WORDINGS),
    "latest": QuestionKind(
        "phone",
        (
            "What is the most recent phone number that was given for {place}?",
            "The phone number of {place} has changed. What is the latest one?",
            "Of the phone numbers given for {place}, which is the newest?",
        ),
    ),
    "every": QuestionKind(
        "phone",
        (
            "What are all the phone numbers that were given for {place}?",
            "List every phone number that {place} has had.",
            "Which phone numbers were given for {place}, over all the sessions?",
        ),
    ),
    "link": QuestionKind(
        "money",
        (
            "What was the fare of the cab to the address of {place}?",
            "The user booked a cab to the address of {place}. How much was the fare?",
            "How much did the cab ride to the street address of {place} cost?",
        ),
    ),
    "when": QuestionKind(
        "date",
        (
            "What is the date, with its year, of the session in which {place} came up?",
            "On what day, month and year was the session that mentions {place}?",
            "What date, with its year, heads the session in which {place} was named?",
        ),
    ),
    "unknown": QuestionKind("phone", PHONE_WORDINGS),
}
