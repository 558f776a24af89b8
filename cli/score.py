"""`bench score`."""

from __future__ import annotations

from pathlib import Path

import click
import msgspec

from ..validator.layout import expand
from . import options
from .problems import print_problems
from .terminal import say_encoded, tell


@click.command(
    epilog=options.example(
        "bench score preds.jsonl",
        "bench score submissions --format markdown",
        "bench score --pool run-1.jsonl run-2.jsonl run-3.jsonl",
    )
)
@click.argument("paths", nargs=-1, required=True, type=options.PATH)
@options.own_suite
@options.partial
@click.option("--pool", is_flag=True, help="Give one score for repeated runs of a system.")
@options.output_format("json", "csv", "markdown", "latex")
def score(paths: list[Path], suite: str | None, partial: bool, pool: bool, form: str) -> None:
    """Score and rank prediction files, submission folders, or folders of them."""
    if pool:
        from .pooled import print_pooled

        print_pooled(expand(paths), suite, partial, form)
        return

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
