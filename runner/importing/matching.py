"""Matching a file's outputs to a suite's questions: by id or key, else by question, else by order.

`candidates` always holds the questions that each output could answer, in the file's order.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from ...core.episodes import QuestionId
from ...core.errors import BenchError
from ...core.escaping import quoted
from ...validator.references import References
from .candidates import Ids, QuestionIndex, loosely
from .rows import ID_KEYS, Output

SHOWN = 5


MOST_CHANGED = 0.2
"""When outputs give their questions, this share of them may have references that were fixed."""
CHECK_THE_SUITE = "Check --suite and --task."
ADD_PROOF = "Give the file a column of ids, contexts or references."
PARTIAL = "To import only what the file has, add --partial."
FEWEST_ARRANGEMENTS = 10**6
"""A shuffled file may pass for an ordered one at most once in this many times."""
MOST_TRIED = 50
"""An output with more candidates than this is not used to find its episode."""


@dataclass
class Matching:
    by: str
    pairs: dict[str, Output] = field(default_factory=dict)
    """The output that answers each question, by the question's id."""
    doubts: list[tuple[str, str]] = field(default_factory=list)
    """What is in doubt, and the advice that would settle it."""
    repeats: int = 0
    """How many outputs have a question that the suite asks more than once."""
    agreeing: int = 0
    """How many outputs have the suite's reference."""
    changed: int = 0
    """How many outputs have another reference."""

    def doubt(self, what: str, advice: str) -> None:
        self.doubts.append((what, advice))

    def place(self, output: Output, id: str) -> None:
        if (first := self.pairs.setdefault(id, output)) is not output:
            advice = "Keep one answer to each question; --records can choose among a file's lists."
            self.doubt(f"{output.label} repeats {first.label}: both answer {id}", advice)

    def require_certain(self) -> None:
        if shown := self.doubts[:SHOWN]:
            lines = [f"Matching by {self.by} leaves {len(self.doubts):,} in doubt. The first:"]
            lines += [f"  {what}" for what, _ in shown]
            lines.append(" ".join(["Nothing was written.", *dict.fromkeys(a for _, a in shown)]))
            raise BenchError("\n".join(lines))


def matched(
    outputs: list[Output], index: QuestionIndex, *, trust_order: bool, partial: bool
) -> Matching:
    """Pair each output with its question. Whatever is not certain goes to the doubts."""
    known = index.known
    if any(QuestionId.parse(output.get("id")) for output in outputs):
        matching = _by_id(outputs, index, "id")
    elif any(map(index.keyed, outputs)):
        matching = _by_id(outputs, index, "key")
    elif any(output.question for output in outputs):
        matching = _by_question(outputs, index, trust_order)
    elif partial and all(index.has_reference(output.reference) for output in outputs):
        matching = Matching("reference")
        _place_all(matching, {o: index.narrowed(index.all, o) for o in outputs}, index, trust_order)
    else:
        return _by_order(outputs, index, trust_order)
    _check_references(matching, known)
    if not (partial or matching.doubts):
        answered = {task.name for task in known.covering(matching.pairs)}
        for id, question in known.questions.items():
            if (
                id not in matching.pairs
                and known.tasks[id].name in answered
                and known.is_scored(id)
            ):
                matching.doubt(f"no row answers {id}: {quoted(question.text)}", PARTIAL)
    return matching


def _by_id(outputs: list[Output], index: QuestionIndex, by: str) -> Matching:
    matching = Matching(by)
    for output in outputs:
        own = next(filter(None, map(output.get, ID_KEYS)), None)
        id = str(output.get("id") if by == "id" else index.keyed(output) or own)
        question = index.known.questions.get(id)
        if question is None:
            matching.doubt(f"{output.label}: there is no question {quoted(id)}", CHECK_THE_SUITE)
        elif output.question and not _asks(output.question, id, index):
            what = f"asks {quoted(output.question)}, but {id} is {quoted(question.text)}"
            matching.doubt(f"{output.label} {what}", CHECK_THE_SUITE)
        elif _has_context(output, id, index, matching):
            matching.place(output, id)
    return matching


def _asks(text: str, id: str, index: QuestionIndex) -> bool:
    """Whether a text is this question, or a prompt around it that is no other question."""
    found = index.asking(text)
    return id in found if found else loosely(index.known.questions[id].text) in loosely(text)


def _has_context(output: Output, id: str, index: QuestionIndex, matching: Matching) -> bool:
    in_context = index.in_context(output)
    if in_context is not None and id not in in_context:
        matching.doubt(
            f"{output.label} has the context of another episode than {id}", CHECK_THE_SUITE
        )
        return False
    return True


def _by_question(outputs: list[Output], index: QuestionIndex, trust_order: bool) -> Matching:
    matching, candidates = Matching("question"), {}
    for output in outputs:
        asking = index.asking(output.question)
        matching.repeats += len(asking) > 1
        if ids := index.narrowed(asking, output):
            candidates[output] = ids
        else:
            where = " under its context" if asking else ""
            what = f"{output.label}: there is no question {quoted(output.question)}{where}"
            matching.doubt(what, "Check --suite, --task and --question.")
    _place_all(matching, candidates, index, trust_order)
    return matching


def _place_all(
    matching: Matching, candidates: dict[Output, Ids], index: QuestionIndex, trust_order: bool
) -> None:
    """Place each output on its one candidate. Where it has several, the order must prove which."""
    sets = list(candidates.values())
    if not all(map(index.are_alike, sets)):
        sequences = usual_sequences(index.known, {next(iter(ids)) for ids in sets if len(ids) == 1})
        if ids := in_order(sets, index, sequences, trusted=trust_order):
            matching.pairs = dict(zip(ids, candidates, strict=True))
            return
    unused: dict[int, Iterator[str]] = {}
    unproven = []
    for output, ids in candidates.items():
        if index.are_alike(ids):
            rest = unused.setdefault(id(ids), iter(ids))
            free = (each for each in rest if each not in matching.pairs)
            matching.place(output, next(free, next(iter(ids))))
        else:
            unproven.append((_unproven(output, ids), ADD_PROOF))
    matching.doubts += unproven  # These come last, since the other doubts may be their cause.


def _unproven(output: Output, ids: Ids) -> str:
    shown = (
        quoted(output.question)
        if output.question
        else f"with the reference {quoted(output.reference)}"
    )
    return (
        f"{output.label}: only its place tells which of {len(ids):,} questions {shown} it answers"
    )


def _by_order(outputs: list[Output], index: QuestionIndex, trust_order: bool) -> Matching:
    known = index.known
    ids = _best_sequence(outputs, known)
    matching = Matching("order", dict(zip(ids, outputs, strict=False)))
    for id, output in matching.pairs.items():
        _has_context(output, id, index, matching)
    if len(outputs) != len(ids):
        advice = f"The file has {len(outputs):,} rows for {len(ids):,} questions."
        if len(outputs) < len(ids):
            advice += f" {PARTIAL} Each row then needs its id, question or reference."
        for id in ids[len(outputs) :]:
            matching.doubt(f"no row answers {id}", advice)
        for output in outputs[len(ids) :]:
            matching.doubt(f"{output.label} has no question left", advice)
    if trust_order or matching.doubts:
        return matching
    _check_references(matching, known)
    for output in outputs:
        if output.reference is None:
            matching.doubt(f"{output.label} has no id, question or reference", ADD_PROOF)
    if not matching.doubts:
        _require_proven_order(matching, index)
    return matching


def _best_sequence(outputs: list[Output], known: References) -> list[str]:
    """Choose the task, or the whole suite, that the outputs fit best."""
    sequences = usual_sequences(known, set())
    fits = [
        (
            sum(bool(known.agrees(id, o.reference)) for id, o in zip(ids, outputs, strict=False)),
            len(ids) == len(outputs),
        )
        for ids in sequences
    ]
    best_fit = max(fits)
    best = [ids for ids, fit in zip(sequences, fits, strict=True) if fit == best_fit]
    if len({known.tasks[ids[0]].name for ids in best}) > 1:
        tasks = ", ".join(task.name for task in known.covering(known.questions))
        raise BenchError(f"Say which task the file answers, with --task: {tasks}.")
    return best[0]


def _require_proven_order(matching: Matching, index: QuestionIndex) -> None:
    """References that agree prove little if many of them are the same."""
    ids = dict.fromkeys(matching.pairs)
    candidates = [index.narrowed(ids, output) for output in matching.pairs.values()]
    if in_order(candidates, index, [list(ids)], trusted=False) != list(ids):
        for (id, output), each in zip(matching.pairs.items(), candidates, strict=True):
            if id not in each or not index.are_alike(each):
                matching.doubt(_unproven(output, each), ADD_PROOF)


def _check_references(matching: Matching, known: References) -> None:
    """A few references may have been fixed. Any more, and the outputs may have shifted."""
    verdicts = {id: known.agrees(id, output.reference) for id, output in matching.pairs.items()}
    changed = {id: matching.pairs[id] for id, agrees in verdicts.items() if agrees is False}
    matching.agreeing, matching.changed = sum(map(bool, verdicts.values())), len(changed)
    is_few = len(changed) <= MOST_CHANGED * len(verdicts)
    matching.doubts[:0] = [
        (
            f"{output.label} has the reference {quoted(output.reference)}, but {id} has "
            f"{quoted(known.questions[id].answers)}",
            "Check --suite, --task and --reference.",
        )
        for id, output in changed.items()
        if not ((output.question or matching.by == "key") and is_few)
    ]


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
        by_episode = groupby(
            zip(ids, looks, strict=True), lambda pair: QuestionId.of(pair[0]).episode
        )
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
        (place - numbers[id], QuestionId.of(id).episode)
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
