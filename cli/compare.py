"""`bench compare`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from ..core.errors import BenchError
from ..core.setups import contrast, described, known_differences
from ..scoring.compare import Drop, Pair, Regression, compare_found, regression_in, runs_at
from ..scoring.report.comparison import OVERALL, RunsTable, filled_columns
from ..scoring.report.latex import tables_as_latex
from ..scoring.report.numbers import NONE, with_interval
from ..scoring.report.tables import rerun_note
from ..scoring.results import Entry
from ..validator.layout import without_companions
from . import options
from .output import counted, print_table, say, say_json, tell
from .stated import names_of, with_record

LOST_SHOWN = 20


def _points(_context: click.Context, _option: click.Parameter, given: float | None) -> float | None:
    if given is not None and not 0 <= given <= 100:
        raise click.BadParameter("Give a number of points from 0 to 100.")
    return given


@click.command(
    epilog=options.example(
        "bench compare preds.jsonl submissions/demo/kv-ivf",
        "bench compare sweep.budget-*.jsonl full.jsonl --format latex",
        "bench compare new.jsonl old.jsonl --fail-if-worse 3",
    )
)
@click.argument("a", type=options.PATH, nargs=-1, required=True)
@click.argument("b", type=options.PATH)
@options.own_suite
@click.option("--partial", is_flag=True, help="Compare on the questions that both answer.")
@click.option(
    "--fail-if-worse",
    "points",
    type=float,
    metavar="POINTS",
    callback=_points,
    help="Exit with 1 if any A is lower by more than this, overall or in a task.",
)
@click.option(
    "--metric",
    type=click.Choice(["headline", "found"]),
    default="headline",
    help="With found, compare what the runs retrieved. Default: each task's headline.",
)
@options.output_format("json", "csv", "markdown", "latex")
def compare_command(
    a: list[Path],
    b: Path,
    suite: str | None,
    partial: bool,
    points: float | None,
    metric: str,
    form: str,
) -> None:
    """Give the paired differences between runs.

    Give two runs or more. The last, B, is the base, and its score is subtracted from each A.
    """
    table = _table_of(_runs_among(a, b), suite, partial, by_found=metric == "found")
    regressions = [None if points is None else regression_in(c, points) for c in table.comparisons]
    for pair, comparison in zip(table.pairs, table.comparisons, strict=True):
        if points is not None and comparison.lacking and not partial:
            raise BenchError(
                f"{pair.run.path} has no score in {', '.join(comparison.lacking)}, which "
                f"{pair.base.path} answers, so a drop there would pass unseen. Run it whole, or "
                "give --partial to check the rest."
            )
    _print(table, regressions, form)

    write, is_one = say if form == "text" else tell, len(table.pairs) == 1
    for sentence in dict.fromkeys(s for pair in table.pairs for s in cautions(pair.run, pair.base)):
        write(sentence)
    for name, regression, each in zip(table.names, regressions, table.comparisons, strict=False):
        for sentence in _sentences(regression, each.lost) if regression else ():
            write(sentence if is_one else f"{name}: {sentence}")
    if any(regression and regression.worse for regression in regressions):
        raise SystemExit(1)


def _runs_among(runs: Sequence[Path], base: Path) -> list[Path]:
    """A pattern may also match the files beside a run, and the base. The base comes last."""
    kept = without_companions([*runs, base])
    *runs, base = kept if kept[1:] else [*runs, base]
    others = [run for run in dict.fromkeys(runs) if run != base]
    return [*(others or [base]), base]


def _table_of(paths: list[Path], suite: str | None, partial: bool, *, by_found: bool) -> RunsTable:
    found = [compare_found(p, paths[-1], suite, partial=partial) for p in paths[:-1] if by_found]
    entries = list(map(with_record, runs_at(paths, suite, partial=partial)))
    pairs = [Pair.of(run, entries[-1]) for run in entries[:-1]]
    comparisons = found or [pair.by_headline() for pair in pairs]
    return RunsTable(names_of(entries), entries[-1], pairs, comparisons, by_found)


def _print(table: RunsTable, regressions: Sequence[Regression | None], form: str) -> None:
    if form == "json":
        runs = [
            table.as_json(at) | {"regression": regression and asdict(regression)}
            for at, regression in enumerate(regressions)
        ]
        say_json({"runs": runs, "base": table.as_json(-1)} if runs[1:] else runs[0])
    elif form == "latex":
        signatures = "|".join(task.signature for task in table.base.tasks.values())
        click.echo(tables_as_latex(table.tables(), table.notes(), signatures), nl=False)
    elif form != "text":
        click.echo(table.as_csv() if form == "csv" else table.as_markdown(), nl=False)
    elif len(table.pairs) == 1:
        _print_pair(table)
    else:
        for title, (head, *body) in table.tables().items():
            say(title)
            print_table([[each.replace(" ", "\n") for each in head], *body])
            say()
        for note in table.notes():
            say(note)


def _print_pair(table: RunsTable) -> None:
    [pair], [comparison] = table.pairs, table.comparisons
    say(f"{pair.run.path} minus {pair.base.path}{', in found' if table.by_found else ''}")
    rows = []
    for row in table.rows_of(0):
        task = comparison.tasks.get(row.task or "")
        differ = f"{task.differing_episodes} of {task.episodes}" if task else ""
        first = {"task": row.task or OVERALL, "difference": "", "p": ""}
        rows.append(first | {"episodes that differ": differ} | row.cells())
    lacking = [] if comparison.overall else [{"task": OVERALL, "difference": NONE, "p": NONE}]
    print_table(filled_columns(rows + lacking, always=["p"]))
    say("A difference is significant if its 95% interval excludes 0. Even equal runs get an")
    say("interval, since other episodes might have differed. The score and the costs are the first")
    say('run\'s, and "same" is the share of the answers that are identical.')


def _sentences(regression: Regression, lost: dict[str, list[str]]) -> list[str]:
    def listed(drops: list[Drop]) -> str:
        return "; ".join(
            f"{drop.task or 'overall'} {with_interval(drop.difference, signed=True)}"
            for drop in drops
        )

    drop = f"drop of more than {regression.points:g} points"
    sentences = []
    if regression.worse:
        sentences.append(f"Worse. There is a {drop}: {listed(regression.worse)}.")
    for task in (each.task for each in regression.worse if each.task):
        more = ", and more that --format json gives" if lost[task][LOST_SHOWN:] else ""
        sentences.append(
            f"In {task}, {counted(len(lost[task]), 'question')} earned less: "
            f"{', '.join(lost[task][:LOST_SHOWN])}{more}."
        )
    if regression.not_ruled_out:
        sentences.append(
            f"These runs are too small to rule out a {drop}: {listed(regression.not_ruled_out)}. "
            "More episodes would narrow the intervals."
        )
    return sentences or [f"There is no {drop}."]


def cautions(run: Entry, base: Entry) -> list[str]:
    """A bare file need not state its setup, so there only a known difference is told."""
    sentences = [f"{entry.path}: {rerun_note(entry)}" for entry in (run, base) if entry.lower]
    are_submissions = run.path.is_dir() and base.path.is_dir()
    sentence = contrast(run.setup, base.setup)
    if sentence and (are_submissions or known_differences(run.setup, base.setup)):
        sentences += [sentence, *(f"{e.path}: {described(e.setup)}" for e in (run, base))]
    return sentences
