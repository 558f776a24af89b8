"""Making rows as multi-turn123 does: texts in groups, a chat with one preference, and needles."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..core.episodes import Text, Turn
from ..core.seeded import Seeded
from ..core.tables import Row

GROUP_SIZE = 3
SHIFTED = 2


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


@dataclass(frozen=True)
class Document:
    """A long text with its questions. Each has `question`, `answers` and maybe `evidence`."""

    id: str
    text: str
    questions: Sequence[Row]


def grouped_rows(documents: Sequence[Document], seed: str) -> Iterator[Row]:
    """Make rows by multi-turn123's recipe.

    Texts come in groups of three. The last two questions of each text but the final one move to a
    random place after the next text.
    """
    for number, first in enumerate(range(0, len(documents), GROUP_SIZE)):
        group = documents[first : first + GROUP_SIZE]
        random = Seeded(f"{seed}/{number}")
        sequence: list[Row] = []
        moved: list[Row] = []
        for document in group:
            source = {"transcript_id": document.id}
            asked: list[Row] = [
                {"item_type": "question", **source, **question} for question in document.questions
            ]
            stay = asked if document is group[-1] else asked[:-SHIFTED]
            sequence.append({"item_type": "transcript", **source, "transcript_text": document.text})
            sequence += random.scatter(moved, among=stay)
            moved = asked[len(stay) :]
        yield {
            "sample_id": f"{seed}/{number}",
            "group_size": len(group),
            "shift_last_n": SHIFTED,
            "transcript_ids": [document.id for document in group],
            "sequence": sequence,
        }


def chat_turns(exchanges: Iterable[tuple[str, str]]) -> list[Turn]:
    return [turn for said in exchanges for turn in map(Turn, ("User", "Assistant"), said)]


def history_row(
    filler: Sequence[tuple[str, str]], turn: int, *, preference: str, reply: str, question: str
) -> Row:
    """Make a chat in which the user states the preference at `turn`, counted from 1."""
    pairs = [*filler[: turn - 1], (preference, reply), *filler[turn - 1 :]]
    return {
        "context": Text.spoken(chat_turns(pairs)),
        "queries": [question],
        "answers": [preference],
        "num_history_turns": len(pairs),
        "pref_insert_turn": turn,
    }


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
