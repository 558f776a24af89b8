"""Printing a table to a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.inert import inert


def print_table(rows: Sequence[Sequence[str]], *, left: int = 1) -> None:
    """The first `left` columns are aligned left. A wide table is neither cut nor wrapped."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    head, *body = (
        [
            Text("\n".join(map(inert, [cell] if at < left else cell.split("\n"))))
            for at, cell in enumerate(row)
        ]
        for row in rows
    )
    for number, cell in enumerate(head):
        table.add_column(cell, justify="left" if number < left else "right")
    for row in body:
        table.add_row(*row)
    Console(width=10_000).print(table)
