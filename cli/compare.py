"""`bench compare`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..core.errors import BenchError
from . import options
from .terminal import say, say_json, tell

if TYPE_CHECKING:
    from ..scoring.regression import Drop, Regression


def _points(_context: click.Context, _option: click.Parameter, given: float | None) -> float | None:
    if given is not None and not 0 <= given <= 100:
        raise click.BadParameter("Give a number of points from 0 to 100.")
    return given


@click.command(
    epilog=options.example(
        "bench compare preds.jsonl submissions/demo/kv-ivf",
        "bench compare new.jsonl old.jsonl --fail-if-worse 3",
    )
)
@click.argument("a", type=options.PATH)
@click.argument("b", type=options.PATH)
@options.own_suite
@click.option("--partial", is_flag=True, help="Compare on the questions that both answer.")
@click.option(
    "--fail-if-worse",
    "points",
    type=float,
    metavar="POINTS",
    callback=_points,
    help="Exit with 1 if A is surely lower, and down by more than this, overall or in a task.",
)
@click.option(
    "--metric",
    type=click.Choice(["headline", "found"]),
    default="headline",
    help="With found, compare what two runs retrieved. Default: each task's headline.",
)
@options.output_format("json")
def compare(
    a: Path, b: Path, suite: str | None, partial: bool, points: float | None, metric: str, form: str
) -> None:
    """The paired difference, A minus B, in each task."""
    from .. import scoring
    from ..scoring.regression import regression_in
    from .boards import print_comparison
    from .cautions import cautions

    by_metric = scoring.compare_found if metric == "found" else scoring.compare
    comparison = by_metric(a, b, suite, partial=partial)
    regression = None if points is None else regression_in(comparison, points)
    if regression and comparison.lacking and not partial:
        raise BenchError(
            f"{a} has no score in {', '.join(comparison.lacking)}, which {b} answers, so a drop "
            "there would pass unseen. Run it whole, or give --partial to check the rest."
        )
    if form == "json":
        say_json(asdict(comparison) | {"regression": regression and asdict(regression)})
    else:
        say(f"{a} minus {b}{', in found' if metric == 'found' else ''}")
        print_comparison(comparison)
        say("The pair is separated where its 95% interval excludes 0.")
    for sentence in cautions(a, b, suite, partial):
        (tell if form == "json" else say)(sentence)
    if regression:
        for sentence in _sentences(regression):
            (tell if form == "json" else say)(sentence)
        if regression.worse:
            raise SystemExit(1)


def _sentences(regression: Regression) -> list[str]:
    from ..scoring.figures import with_interval

    def listed(drops: list[Drop]) -> str:
        return "; ".join(
            f"{drop.task or 'overall'} {with_interval(drop.difference, signed=True)}"
            for drop in drops
        )

    drop = f"drop of more than {regression.points:g} points"
    sentences = []
    if regression.worse:
        sentences.append(f"Worse. There is a {drop}: {listed(regression.worse)}.")
    if regression.not_ruled_out:
        sentences.append(
            f"These runs are too small to rule out a {drop}: {listed(regression.not_ruled_out)}. "
            "More episodes would narrow the intervals."
        )
    return sentences or [f"There is no {drop}."]
