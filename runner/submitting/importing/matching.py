"""Matching a file's outputs to a suite's questions: by id, else by question, else by order."""

from __future__ import annotations

from collections.abc import Iterator

from ....core.errors import BenchError
from ....validator.problems import quoted
from ....validator.references import References
from .candidates import Ids, QuestionIndex, loosely
from .order import in_order, usual_sequences
from .pairs import Matching
from .rows import Output, is_id

MOST_CHANGED = 0.2
"""When outputs give their questions, this share of them may have references that were fixed."""
CHECK_THE_SUITE = "Check --suite and --task."
ADD_PROOF = "Give the file a column of ids, contexts or references."
TRUST = "If you know that the order is the suite's, add --trust-order."
PARTIAL = "To import only what the file has, add --partial."


def matched(
    outputs: list[Output], index: QuestionIndex, *, trust_order: bool, partial: bool
) -> Matching:
    """Pair each output with its question. Whatever is not certain goes to the doubts."""
    known = index.known
    if any(is_id(output.get("id")) for output in outputs):
        matching = _by_id(outputs, index)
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


def _by_id(outputs: list[Output], index: QuestionIndex) -> Matching:
    matching = Matching("id")
    for output in outputs:
        question = index.known.questions.get(id := str(output.get("id")))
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
    sets, advice = list(candidates.values()), ADD_PROOF
    if not all(map(index.are_alike, sets)):
        sequences = usual_sequences(index.known, {next(iter(ids)) for ids in sets if len(ids) == 1})
        if ids := in_order(sets, index, sequences, trusted=trust_order):
            matching.pairs = dict(zip(ids, candidates, strict=True))
            return
        if in_order(sets, index, sequences, trusted=True):
            advice = f"{ADD_PROOF} {TRUST}"
    unused: dict[int, Iterator[str]] = {}
    unproven = []
    for output, ids in candidates.items():
        if index.are_alike(ids):
            rest = unused.setdefault(id(ids), iter(ids))
            free = (each for each in rest if each not in matching.pairs)
            matching.place(output, next(free, next(iter(ids))))
        else:
            unproven.append((_unproven(output, ids), advice))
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
            matching.doubt(f"{output.label} has no id, question or reference", TRUST)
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
                matching.doubt(_unproven(output, each), TRUST)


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
        if not (output.question and is_few)
    ]
