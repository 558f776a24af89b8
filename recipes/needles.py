"""Hiding needles in a haystack, in the three ways of RULER (Hsieh et al. 2024)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..core.rows import Row
from ..core.seeded import Seeded
from .groups import Document

ADJECTIVES = """amber brisk copper dusty eager frosty gentle hollow ivory jolly lunar mossy narrow
olive plain quiet rusty silver tidy velvet""".split()  # noqa: SIM905
NOUNS = """anchor badger candle drum easel falcon garden hammer island kettle ladder meadow nutmeg
orchard pebble quilt raven saddle thimble valley walnut""".split()  # noqa: SIM905
STATEMENTS = (
    "The secret number for {key} is {value}.",
    "Note that {key} has the secret number {value}.",
    "Someone wrote down {value} as the secret number for {key}.",
)
QUESTIONS = ("What is the secret number for {key}?", "Which secret number does {key} have?")
KINDS = ("single", "look-alike", "several")


def haystack(
    name: str, sentences: Sequence[str], kinds: Sequence[str], nouns: Iterator[str], random: Seeded
) -> Document:
    """Make one question for each of `kinds`, and hide its needles among the sentences at random."""
    needles: list[str] = []
    questions: list[Row] = []
    for kind in random.shuffled(kinds):
        noun = next(nouns)
        key, *look_alikes = (f"{word}-{noun}" for word in random.sample(ADJECTIVES, 3))
        keys = {"single": [key], "look-alike": [key, *look_alikes], "several": [key] * 3}[kind]
        hidden = [(each, str(random.between(100_000, 999_999))) for each in keys]
        needles += [random.choice(STATEMENTS).format(key=k, value=v) for k, v in hidden]
        wording = (
            "What are all the secret numbers for {key}?"
            if kind == "several"
            else random.choice(QUESTIONS)
        )
        answers = [value for each, value in hidden if each == key]
        questions.append({"question": wording.format(key=key), "answers": answers})
    return Document(name, " ".join(random.scatter(needles, among=sentences)), questions)
