"""Matching a file's outputs to a suite's questions.

1. A row with one of our ids, or with the data's own `key`, goes by that. Its question and reference
   must fit too. Beside a key, a question may differ in one letter of twenty.
2. On `multi-turn123`, it may go by its row and position. Either number may count from 0 or 1, if
   only one reading fits.
3. Otherwise it goes by its question, whatever its letter case, spacing and punctuation. Up to a
   fifth of the rows may have references that differ from the suite's, since people fix references.
4. A question that the suite asks several times goes by the row's context, then by its reference,
   and then by order.
5. Rows with neither an id nor a question go by order, and all their references must be the suite's.

The order counts when the whole file follows the suite's, and a shuffled file would do so less than
once in a million times. Two rows that look alike and have changed places can be told apart only by
ids. `candidates` always holds the questions that each output could answer, in the file's order.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from rapidfuzz.distance import OSA

from ...core.episodes import QuestionId
from ...core.errors import BenchError
from ...core.escaping import quoted
from ...validator.references import References
from .candidates import Ids, QuestionIndex, normalised
from .positions import numberings, positions_of
from .rows import ID_KEYS, Output

DOUBTS_SHOWN = 5
MOST_CHANGED_REFERENCES = 0.2
"""The share of references that may differ from the suite's, if rows have a question or a key."""
CHECK_THE_SUITE = "Check --suite and --task."
ADD_A_COLUMN = (
    "Give the file a column of ids, questions, contexts or references, or name the one that it "
    "has with --question, --context or --reference."
)
CHECK_POSITIONS = "Check --suite and --task, or give each answer its question or its id."
ADD_PARTIAL = "To import only what the file has, add --partial."
FEWEST_ARRANGEMENTS = 10**6
"""A shuffled file may pass for an ordered one at most once in this many times."""
MOST_CANDIDATES = 50
"""An output with more candidates than this is not used to find its episode."""


@dataclass
class Matching:
    by: str
    pairs: dict[str, Output] = field(default_factory=dict)
    """The output that answers each question, by the question's id."""
    doubts: list[tuple[str, str]] = field(default_factory=list)
    """Each row that cannot be imported for certain, with advice on what to do about it."""
    repeats: int = 0
    """How many outputs have a question that the suite asks more than once."""
    agreeing: int = 0
    """How many outputs have the suite's reference."""
    changed: int = 0
    """How many outputs have another reference."""
    reworded: list[str] = field(default_factory=list)
    """The questions that were matched by key, though the file spells them a little differently."""

    def doubt(self, what: str, advice: str) -> None:
        self.doubts.append((what, advice))

    def place(self, output: Output, id: str) -> None:
        if (first := self.pairs.setdefault(id, output)) is not output:
            advice = "Keep one answer to each question; --records can choose among a file's lists."
            self.doubt(f"{output.label} repeats {first.label}: both answer {id}", advice)

    def require_certain(self) -> None:
        if shown := self.doubts[:DOUBTS_SHOWN]:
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
        matching = _by_id({output: str(output.get("id")) for output in outputs}, index, "id")
    elif any(map(index.id_by_key, outputs)) and not any(map(index.has_repeated_key, outputs)):
        ids = (index.id_by_key(o) or next(filter(None, map(o.get, ID_KEYS)), None) for o in outputs)
        matching = _by_id(dict(zip(outputs, map(str, ids), strict=True)), index, "key")
    elif by_position := _by_position(outputs, index, trust_order):
        matching = by_position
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
                matching.doubt(f"no row answers {id}: {quoted(question.text)}", ADD_PARTIAL)
    return matching


def _by_id(ids: Mapping[Output, str | None], index: QuestionIndex, by: str) -> Matching:
    matching = Matching(by)
    for output, id in ids.items():
        if id is None:
            what = "as many questions as the list" if output.place_in_list else "such a question"
            matching.doubt(f"{output.label}: the data's row does not have {what}", CHECK_POSITIONS)
            continue
        if (question := index.known.questions.get(id)) is None:
            matching.doubt(f"{output.label}: there is no question {quoted(id)}", CHECK_THE_SUITE)
            continue
        if output.question and not _is_the_question(output.question, id, index):
            if by != "key" or not _is_respelling(output.question, id, index):
                what = f"asks {quoted(output.question)}, but {id} is {quoted(question.text)}"
                matching.doubt(f"{output.label} {what}", CHECK_THE_SUITE)
                continue
            matching.reworded.append(question.key or id)
        if _check_context(output, id, index, matching):
            matching.place(output, id)
    return matching


def _is_respelling(text: str, id: str, index: QuestionIndex) -> bool:
    """Whether a text is no other question, and differs from this one in few of its letters."""
    theirs, ours = normalised(text), normalised(index.known.questions[id].text)
    return not index.with_text(text) and OSA.distance(theirs, ours) <= max(1, len(ours) // 20)


def _by_position(outputs: list[Output], index: QuestionIndex, trust_order: bool) -> Matching | None:
    """Returns None if the outputs have no positions, or if those fail and another way is left."""
    lengths = [o.place_in_list for o in outputs if (o.place_in_list or "").startswith("0 ")]
    positions = positions_of(outputs, trust_order or bool(lengths and _shuffle_would_show(lengths)))
    # Each reading gives every output an id or None. The best has the most, and fills its task.
    fits: dict[tuple[str | None, ...], tuple[int, bool]] = {}
    for numbering in numberings(index) if positions else ():
        ids = tuple(map(numbering.get, positions))
        pairs = ((id, output) for id, output in zip(ids, outputs, strict=True) if id)
        agreeing = sum(index.known.agrees(id, o.reference) is not False for id, o in pairs)
        fits[ids] = agreeing, len(numbering) == len(outputs)
    if not fits:
        return None
    best = max(fits.values())
    readings = (dict(zip(outputs, ids, strict=True)) for ids, fit in fits.items() if fit == best)
    tried = [_by_id(reading, index, "position") for reading in readings]
    matching, *others = sorted(tried, key=lambda each: len(each.doubts))
    if others and not others[0].doubts:
        what = "the rows fit several tasks, or may be counted from either 0 or 1"
        matching.doubt(what, CHECK_POSITIONS)
    has_another_way = trust_order or any(o.question or o.reference is not None for o in outputs)
    is_certain = not matching.doubts and best[0] == len(outputs)
    return matching if is_certain or not has_another_way else None


def _is_the_question(text: str, id: str, index: QuestionIndex) -> bool:
    """Whether a text is this question, or a prompt that contains it and asks no other."""
    found = index.with_text(text)
    return id in found if found else normalised(index.known.questions[id].text) in normalised(text)


def _check_context(output: Output, id: str, index: QuestionIndex, matching: Matching) -> bool:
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
        asking = index.with_text(output.question)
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
    if not all(map(index.are_interchangeable, sets)):
        orders = _usual_orders(index.known, {next(iter(ids)) for ids in sets if len(ids) == 1})
        if ids := _ids_by_order(sets, index, orders, trusted=trust_order):
            matching.pairs = dict(zip(ids, candidates, strict=True))
            return
    unused: dict[int, Iterator[str]] = {}
    unproven = []
    for output, ids in candidates.items():
        if index.are_interchangeable(ids):
            rest = unused.setdefault(id(ids), iter(ids))
            free = (each for each in rest if each not in matching.pairs)
            matching.place(output, next(free, next(iter(ids))))
        else:
            unproven.append((_ambiguity(output, ids), ADD_A_COLUMN))
    matching.doubts += unproven  # These come last, since the other doubts may be their cause.


def _ambiguity(output: Output, ids: Ids) -> str:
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
    ids = _best_order(outputs, known)
    matching = Matching("order", dict(zip(ids, outputs, strict=False)))
    for id, output in matching.pairs.items():
        _check_context(output, id, index, matching)
    if len(outputs) != len(ids):
        advice = f"The file has {len(outputs):,} rows for {len(ids):,} questions."
        if len(outputs) < len(ids):
            advice += f" {ADD_PARTIAL} Each row then needs its id, question or reference."
        for id in ids[len(outputs) :]:
            matching.doubt(f"no row answers {id}", advice)
        for output in outputs[len(ids) :]:
            matching.doubt(f"{output.label} has no question left", advice)
    if trust_order or matching.doubts:
        return matching
    _check_references(matching, known)
    for output in outputs:
        if output.reference is None:
            matching.doubt(f"{output.label} has no id, question or reference", ADD_A_COLUMN)
    if not matching.doubts:
        _require_proven_order(matching, index)
    return matching


def _best_order(outputs: list[Output], known: References) -> list[str]:
    """Choose the task, or the whole suite, that the outputs fit best."""
    orders = _usual_orders(known, set())
    fits = [
        (
            sum(bool(known.agrees(id, o.reference)) for id, o in zip(ids, outputs, strict=False)),
            len(ids) == len(outputs),
        )
        for ids in orders
    ]
    best_fit = max(fits)
    best = [ids for ids, fit in zip(orders, fits, strict=True) if fit == best_fit]
    if len({known.tasks[ids[0]].name for ids in best}) > 1:
        tasks = ", ".join(task.name for task in known.covering(known.questions))
        raise BenchError(f"Say which task the file answers, with --task: {tasks}.")
    return best[0]


def _require_proven_order(matching: Matching, index: QuestionIndex) -> None:
    """Matching references prove the order only if they vary. All "yes" would match any order."""
    ids = dict.fromkeys(matching.pairs)
    candidates = [index.narrowed(ids, output) for output in matching.pairs.values()]
    if _ids_by_order(candidates, index, [list(ids)], trusted=False) != list(ids):
        for (id, output), each in zip(matching.pairs.items(), candidates, strict=True):
            if id not in each or not index.are_interchangeable(each):
                matching.doubt(_ambiguity(output, each), ADD_A_COLUMN)


def _check_references(matching: Matching, known: References) -> None:
    """Allow a few corrected references. Many different ones suggest that rows have shifted."""
    verdicts = {id: known.agrees(id, output.reference) for id, output in matching.pairs.items()}
    changed = {id: matching.pairs[id] for id, agrees in verdicts.items() if agrees is False}
    matching.agreeing, matching.changed = sum(map(bool, verdicts.values())), len(changed)
    is_few = len(changed) <= MOST_CHANGED_REFERENCES * len(verdicts)
    matching.doubts[:0] = [
        (
            f"{output.label} has the reference {quoted(output.reference)}, but {id} has "
            f"{quoted(known.questions[id].answers)}",
            "Check --suite, --task and --reference.",
        )
        for id, output in changed.items()
        if not ((output.question or matching.by == "key") and is_few)
    ]


def _usual_orders(known: References, answered: set[str]) -> list[list[str]]:
    """List the orders that a file may follow: of one task, of those answered, or of all of them.

    Each is listed with and without the questions that a correction drops.
    """
    by_task: dict[str, list[str]] = defaultdict(list)
    for id, task in known.tasks.items():
        by_task[task.name].append(id)
    names = {task.name for task in known.covering(answered)}
    several = [id for name, ids in by_task.items() if name in names for id in ids]
    orders = [*by_task.values(), list(known.questions), several]
    orders += [[id for id in ids if known.is_scored(id)] for ids in orders]
    return [ids for ids in orders if ids]


def _ids_by_order(
    candidates: Sequence[Ids],
    index: QuestionIndex,
    orders: Iterable[list[str]],
    *,
    trusted: bool,
) -> list[str] | None:
    """Return each output's question, or None if the order does not prove it.

    The file must follow one of `orders`, or hold whole episodes that can be told apart. Unless
    the order is `trusted`, it must also be unlikely that a shuffled file would do so.
    """
    signatures = [(next(iter(each), ""), len(each)) for each in candidates]
    if not (trusted or _shuffle_would_show(signatures)):
        return None
    fitting = {tuple(ids) for ids in orders if _fits(candidates, 0, ids, whole=True)}
    if len(fitting) == 1:
        ids = list(fitting.pop())
        by_episode = groupby(
            zip(ids, signatures, strict=True), lambda pair: QuestionId.of(pair[0]).episode
        )
        episodes = [tuple(signature for _, signature in pairs) for _, pairs in by_episode]
        if trusted or len(set(episodes)) == len(episodes) or _shuffle_would_show(episodes):
            return ids
    scored = {
        episode: [id for id in ids if index.known.is_scored(id)]
        for episode, ids in index.episodes.items()
    }
    return _as_episodes(candidates, index.episodes) or _as_episodes(candidates, scored)


def _shuffle_would_show(signatures: Sequence[Hashable]) -> bool:
    """Equal items could swap places unnoticed. So the items must have many distinct
    arrangements, and at least a quarter of them must differ from their neighbour."""
    repeats = sum(math.lgamma(times + 1) for times in Counter(signatures).values())
    changes = sum(first != second for first, second in pairwise(signatures))
    has_arrangements = math.lgamma(len(signatures) + 1) - repeats >= math.log(FEWEST_ARRANGEMENTS)
    return has_arrangements and changes >= len(signatures) / 4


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
        if len(ids) <= MOST_CANDIDATES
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
