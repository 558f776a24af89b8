"""`bench score` and `bench compare`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click
import msgspec

from ..validator.layout import expand
from . import options
from .problems import print_problems
from .terminal import say, say_encoded, say_json, tell


@click.command(
    epilog=options.example("bench score preds.jsonl", "bench score submissions --format markdown")
)
@click.argument("paths", nargs=-1, required=True, type=options.PATH)
@options.own_suite
@options.partial
@options.output_format("json", "csv", "markdown", "latex")
def score(paths: list[Path], suite: str | None, partial: bool, form: str) -> None:
    """Score and rank prediction files, submission folders, or folders of them."""
    from ..scoring import export
    from ..scoring.boards import boards_of
    from ..scoring.entries import assess
    from ..scoring.latex import as_latex
    from ..scoring.tables import as_markdown
    from .boards import print_board

    entries = assess(expand(paths), suite, partial=partial)
    invalid = [entry for entry in entries if entry.errors]
    boards = boards_of([entry for entry in entries if not entry.errors])
    for entry in [*(entry for board in boards for entry in board.entries), *invalid]:
        print_problems(entry.problems, tell)
    if form == "json":
        say_encoded(msgspec.json.format(export.as_json(boards), indent=0).decode())
    elif form == "csv":
        click.echo(export.as_csv(boards), nl=False)
    else:
        for board in boards:
            if form == "text":
                print_board(board)
            else:
                click.echo({"markdown": as_markdown, "latex": as_latex}[form](board))
    if invalid:
        raise SystemExit(1)


@click.command(epilog=options.example("bench compare preds.jsonl submissions/demo/kv-ivf"))
@click.argument("a", type=options.PATH)
@click.argument("b", type=options.PATH)
@options.own_suite
@click.option("--partial", is_flag=True, help="Compare on the questions that both answer.")
@options.output_format("json")
def compare(a: Path, b: Path, suite: str | None, partial: bool, form: str) -> None:
    """The paired difference, A minus B, in each task."""
    from .. import scoring
    from .boards import print_comparison

    comparison = scoring.compare(a, b, suite, partial=partial)
    if form == "json":
        say_json(asdict(comparison))
        return
    say(f"{a} minus {b}")
    print_comparison(comparison)
    say("The pair is separated where its 95% interval excludes 0.")
