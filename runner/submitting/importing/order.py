"""Deciding whether the order of a file proves which question each of its outputs answers.

`candidates` always holds the questions that each output could answer, in the file's order.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby, pairwise

from ....validator.references import References
from .candidates import Ids, QuestionIndex, episode_of

FEWEST_ARRANGEMENTS = 10**6
"""A shuffled file may pass for an ordered one at most once in this many times."""
MOST_TRIED = 50
"""An output with more candidates than this is not used to find its episode."""


def usual_sequences(known: References, answered: set[str]) -> list[list[str]]:
    """List the orders that a file may follow: of one task, of those answered, or of all of them.

    Each is listed with and without the questions that a correction drops.
    """
    by_task: dict[str, list[str]] = defaultdict(list)
    for id, task in known.tasks.items():
        by_task[task.name].append(id)
    names = {task.name for task in known.covering(answered)}
    several = [id for name, ids in by_task.items() if name in names for id in ids]
    sequences = [*by_task.values(), list(known.questions), several]
    sequences += [[id for id in ids if known.is_scored(id)] for ids in sequences]
    return [ids for ids in sequences if ids]


def in_order(
    candidates: Sequence[Ids],
    index: QuestionIndex,
    sequences: Iterable[list[str]],
    *,
    trusted: bool,
) -> list[str] | None:
    """Return each output's question, or None if the order does not prove it.

    The file must follow one of `sequences`, or hold whole episodes that can be told apart. Unless
    it is `trusted`, it must also be too varied to do so by chance.
    """
    looks = [(next(iter(each), ""), len(each)) for each in candidates]
    if not (trusted or _is_varied(looks)):
        return None
    fitting = {tuple(ids) for ids in sequences if _fits(candidates, 0, ids, whole=True)}
    if len(fitting) == 1:
        ids = list(fitting.pop())
        by_episode = groupby(zip(ids, looks, strict=True), lambda pair: episode_of(pair[0]))
        episodes = [tuple(look for _, look in pairs) for _, pairs in by_episode]
        if trusted or len(set(episodes)) == len(episodes) or _is_varied(episodes):
            return ids
    scored = {
        episode: [id for id in ids if index.known.is_scored(id)]
        for episode, ids in index.episodes.items()
    }
    return _as_episodes(candidates, index.episodes) or _as_episodes(candidates, scored)


def _is_varied(looks: Sequence[Hashable]) -> bool:
    """Whether a change of order would show. Items that look alike could swap places unseen, so
    there must be many arrangements that look different, and many neighbours that do."""
    repeats = sum(math.lgamma(times + 1) for times in Counter(looks).values())
    changes = sum(first != second for first, second in pairwise(looks))
    has_arrangements = math.lgamma(len(looks) + 1) - repeats >= math.log(FEWEST_ARRANGEMENTS)
    return has_arrangements and changes >= len(looks) / 4


def _fits(candidates: Sequence[Ids], start: int, ids: list[str], *, whole: bool = False) -> bool:
    left_over = len(candidates) - start - len(ids)
    if start < 0 or left_over < 0 or (whole and left_over):
        return False
    return all(id in candidates[place] for place, id in enumerate(ids, start))


def _as_episodes(candidates: Sequence[Ids], episodes: dict[str, list[str]]) -> list[str] | None:
    """Read the file as whole episodes in any order, if each fits in one place and no other."""
    numbers = {id: number for ids in episodes.values() for number, id in enumerate(ids)}
    starts = {
        (place - numbers[id], episode_of(id))
        for place, ids in enumerate(candidates)
        if len(ids) <= MOST_TRIED
        for id in ids
        if id in numbers
    }
    placed: list[str] = []
    for start, episode in sorted(starts):
        if _fits(candidates, start, episodes[episode]):
            if start != len(placed):
                return None
            placed += episodes[episode]
    return placed if len(set(placed)) == len(placed) == len(candidates) else None
