"""The recipe `errands`: threads and filler in a random order, then questions on a few threads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import msgspec

from ...core.conversations import Session
from ...core.episodes import CHARACTERS_PER_TOKEN, Script
from ...core.errors import BenchError
from ...core.options import Count
from ...core.seeded import Seeded
from ..sources import Sources
from .dialogues import read_dialogues
from .threads import Pools, Thread, Weaver, session_times

PHONE_WORDINGS = (
    "What is the phone number of {place}?",
    "What phone number was given for {place}?",
    "On which phone number can {place} be reached?",
)
"""`lookup` and `unknown` share these, so a question does not show whether it has an answer."""
Tokens = Annotated[int, msgspec.Meta(ge=8000, le=2_000_000)]
"""A shorter episode cannot hold its threads, and a longer one would run out of names."""
SHORTEST, LONGEST = 0.78, 0.80
"""The share of `tokens` that an episode holds by our count. Real tokenizers count more."""
THREAD_SHARE = 0.7
FEWEST_THREADS = {"link": 5, "when": 4}
"""Little else gives a fare or has no dates, so with fewer of these a guess would often win."""
TOKENS_FOR_EACH_KIND = 64_000
"""Threads use one kind of place for so many tokens. With more kinds, the kind alone would tell
which of the numbers is wanted."""
MOST_TRIES = 200
MOST_MISFITS = 20
"""After so many dialogues that are too long for the room that is left, the filling stops."""


class QuestionKind(NamedTuple):
    value_kind: str
    wordings: tuple[str, ...]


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


FURTHER_THREADS = (*CATEGORIES, "link", "when", "when", "when")
"""Once the questions have their threads, the category of each further one is drawn from these."""


def scripts(
    sources: Sources, *, tokens: Tokens, episodes: Count = 30, questions: Count = 2, seed: str = ""
) -> Iterator[Script]:
    """`tokens` is the window that an episode fits, and it has `questions` of each kind."""
    pools = Pools.of(read_dialogues(sources))
    for row in range(episodes):
        seeds = (Seeded(f"{seed}/errands/{tokens}/{row}/{n}") for n in range(MOST_TRIES))
        tries = (_script(row, pools, tokens, questions, random) for random in seeds)
        if (script := next(filter(None, tries), None)) is None:
            raise BenchError(
                f"An episode of {tokens:,} tokens has no room for {questions} questions of each "
                "kind. Raise the option tokens, or lower questions."
            )
        yield script


def _script(row: int, pools: Pools, tokens: int, questions: int, random: Seeded) -> Script | None:
    """Returns None if the episode does not come out at the right length."""
    shortest, longest = (share * tokens * CHARACTERS_PER_TOKEN for share in (SHORTEST, LONGEST))
    weaver = Weaver(pools, tokens, random)
    kinds = random.sample(pools.places.values(), max(1, tokens // TOKENS_FOR_EACH_KIND))
    needed = [
        name for name in CATEGORIES for _ in range(max(questions, FEWEST_THREADS.get(name, 0)))
    ]
    threads: list[Thread] = []
    used = 0
    while needed or used < THREAD_SHARE * longest:
        category = needed.pop() if needed else random.choice(FURTHER_THREADS)
        threads.append(weaver.thread(category, random.choice(kinds)))
        if (used := used + threads[-1].characters) > longest:
            return None
    filler = _filler(weaver, (shortest + longest) / 2 - used, slack=(longest - shortest) / 3)

    script = Script(row)
    positions, dates = _read_in_random_order(script, threads + filler, random)
    if not shortest <= script.offsets[-1] <= longest:
        return None
    asked = [
        thread
        for category in CATEGORIES
        for thread in random.sample((t for t in threads if t.category == category), questions)
    ]
    for thread in random.shuffled(asked):
        value_kind, wordings = CATEGORIES[str(thread.category)]
        needed_sessions = positions[thread][-1 if thread.category == "latest" else 0 :]
        first_needed = needed_sessions[0]
        script.ask(
            random.choice(wordings).format(place=thread.place),
            [dates[first_needed]] if thread.category == "when" else thread.answers,
            source=first_needed,
            category=thread.category,
            value_kind=value_kind,
            cited=dict.fromkeys(needed_sessions, ()),
            names=list(filter(None, [thread.address, thread.place])),
        )
    return script


def _filler(weaver: Weaver, room: float, slack: float) -> list[Thread]:
    """Dialogues that fill `room` characters, give or take `slack`."""
    filler, too_long = [], 0
    for thread in weaver.filler():
        if room <= slack or too_long == MOST_MISFITS:
            break
        if thread.characters <= room + slack:
            filler.append(thread)
            room -= thread.characters
        else:
            too_long += 1
    return filler


def _read_in_random_order(
    script: Script, threads: Sequence[Thread], random: Seeded
) -> tuple[dict[Thread, list[int]], list[str]]:
    """Add the sessions to the script, with each thread's own in their order.

    Returns the positions of each thread's sessions, and the date at each position.
    """
    order = random.shuffled(thread for thread in threads for _ in thread.sessions)
    positions: dict[Thread, list[int]] = {thread: [] for thread in threads}
    times = list(session_times(len(order), random))
    for position, (thread, (clock, date)) in enumerate(zip(order, times, strict=True)):
        turns = thread.sessions[len(positions[thread])]
        positions[thread].append(position)
        script.read(Session(turns, time=f"{clock} on {date}").shown(position + 1))
    return positions, [date for _, date in times]
