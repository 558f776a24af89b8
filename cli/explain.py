"""`bench explain`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import click

from ..core.episodes import QuestionId, dated
from ..core.setups import NO_READER
from ..runner.runs.record_file import read_record
from ..scoring.explain import Breakdown, Case, Explanation, explain
from ..scoring.report.numbers import count, with_interval
from . import options
from .output import counted, print_table, say, say_json

SHOWN_CHARACTERS = 2000
SHOWN_TEXTS = 10
HEAD = [
    *("task", "", "questions", "right", "misread", "not\nretrieved", "cannot\ntell"),
    *("found", "tokens\nretrieved"),
]


@click.command(
    epilog=options.example(
        "bench explain preds.jsonl --show 3", "bench explain part-0.jsonl part-1.jsonl"
    )
)
@click.argument("files", nargs=-1, required=True, type=options.PATH)
@options.own_suite
@click.option("--partial", is_flag=True, help="Explain only the answers that there are.")
@click.option(
    "--show",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Print N misses, each with its evidence and what was retrieved.",
)
@options.output_format("json")
def explain_command(
    files: list[Path], suite: str | None, partial: bool, show: int, form: str
) -> None:
    """Say whether the memory or the reader lost each answer."""

    explained = explain(*files, suite=suite, partial=partial)
    misses = [_described(case) for case in _of_each_kind_in_turn(explained.misses)[:show]]
    if form == "json":
        tasks = {name: asdict(task) for name, task in explained.tasks.items()}
        found = explained.found and asdict(explained.found)
        say_json({"suite": explained.suite, "found": found, "tasks": tasks, "misses": misses})
        return
    say(f"{', '.join(map(str, files))} on {explained.suite}")
    print_table([HEAD, *_rows(explained)], left=2)
    record = read_record(files[0])
    has_no_model = bool(record and record.about.get("reader") == NO_READER)
    for line in chain(_notes(explained, has_no_model), *map(_shown, misses)):
        say(line)


def _rows(explained: Explanation) -> Iterator[list[str]]:

    def cells(part: Breakdown) -> list[str]:
        counts = map(count, [part.questions, *part.outcomes.values()])
        return [*counts, with_interval(part.found), count(part.tokens_retrieved)]

    for name, task in explained.tasks.items():
        yield [name, "", *cells(task)]
        if task.found:
            yield from (["", label, *cells(part)] for label, part in task.categories.items())
            for label, part in task.slices.items():
                yield ["", f"({label.replace('_', ' ')})", *cells(part)]
    if len(explained.tasks) > 1:
        yield ["mean", *[""] * 6, with_interval(explained.found), ""]


def _notes(explained: Explanation, has_no_model: bool) -> Iterator[str]:
    tasks = explained.tasks.values()
    lost, misread, untold = (
        sum(task.outcomes[name] for task in tasks)
        for name in ("not_retrieved", "misread", "cannot_tell")
    )
    yield (
        f"The memory lost {counted(lost, 'answer')} by not retrieving their evidence. "
        f"The reader lost {misread:,} whose evidence was retrieved."
    )
    if misread and has_no_model:
        yield (
            "This reader has no model: it quotes, and takes values from the best result alone. "
            "So a right result that ranks lower counts as misread."
        )
    if empty := sum(task.nothing_retrieved for task in tasks):
        yield (
            f"Nothing at all was retrieved for {counted(empty, 'question')}. A memory that stores "
            "in the background needs a flush()."
        )
    if untold:
        yield "Cannot tell: even the evidence does not hold the reference. Found leaves those out."
    if unanswerable := sum(task.unanswerable for task in tasks):
        yield f"Left out: {counted(unanswerable, 'unanswerable question')}."


def _of_each_kind_in_turn(misses: list[Case]) -> list[Case]:
    """Take turns among the tasks, categories and outcomes, so that a few misses show many."""
    kinds: dict[object, list[Case]] = {}
    for case in misses:
        kind = QuestionId.of(case.question.id).task, case.question.category, case.outcome
        kinds.setdefault(kind, []).append(case)
    return [case for turn in zip_longest(*kinds.values()) for case in turn if case]


def _described(case: Case) -> dict[str, Any]:
    return {
        "id": case.question.id,
        "category": case.question.category,
        "outcome": case.outcome,
        "question": case.question.text,
        "references": case.question.answers,
        "prediction": case.prediction.text,
        "evidence": list(map(dated, case.evidence)),
        "retrieved": case.retrieved,
    }


def _shown(miss: dict[str, Any]) -> Iterator[str]:
    yield ""
    yield " ".join(filter(None, [miss["id"], miss["category"]])) + f": {miss['outcome']}"
    for label in ("question", "references", "prediction", "evidence", "retrieved"):
        texts = [miss[label]] if isinstance(miss[label], str) else list(map(str, miss[label]))
        lines = [line for text in texts[:SHOWN_TEXTS] for line in _item(text, len(texts) > 1)]
        if rest := len(texts[SHOWN_TEXTS:]):
            lines.append(f"… and {rest:,} more, which --format json gives.")
        for heading, line in zip_longest([label], lines or ["(nothing)"], fillvalue=""):
            yield f"  {heading:<12}{line}"


def _item(text: str, is_listed: bool) -> list[str]:
    first, *rest = (text[:SHOWN_CHARACTERS] + "…" * (len(text) > SHOWN_CHARACTERS)).split("\n")
    return [f"- {first}", *(f"  {line}" for line in rest)] if is_listed else [first, *rest]
