"""Rendering the boards as Markdown files that hold HTML, which need no MkDocs plugin."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from ..scoring import Board, Estimate
from ..scoring.internal import compare_sums
from .charts import retention_charts
from .costs import COSTS, costs_of
from .data import board_files, schema_files
from .gather import Site
from .wording import FILTERS, literal

HERE = Path(__file__).parent
SECTIONS = ("retention", "cost", "compare", "examples", "downloads")

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=literal,
    auto_reload=False,
)
_templates.filters |= FILTERS
_templates.globals |= {"costs_of": costs_of, "COSTS": COSTS, "SECTIONS": SECTIONS}


@dataclass(frozen=True)
class _Page:
    folder: str
    title: str
    template: str
    context: dict[str, Any]


def write_pages(site: Site, docs: Path) -> list[dict[str, Any]]:
    """Write the pages, their data and their assets into a docs folder. Returns their nav."""
    shutil.copytree(HERE / "assets", docs / "assets/longturn", copy_function=shutil.copyfile)
    plotly = files("plotly") / "package_data/plotly.min.js"
    _write(docs / "assets/longturn/plotly.min.js", plotly.read_bytes())
    for name, content in schema_files():
        _write(docs / name, content)

    home = next((board for board in site.boards if board.entries), site.boards[0])
    nav = []
    for board in site.boards:
        for name, content in board_files(board):
            _write(docs / name, content)
        shared = {"board": board, "suite": board.suite, "tasks": board.tasks, "site": site}
        for page in _pages(board, is_home=board is home):
            _write(docs / page.folder / "index.md", _rendered(page, shared).encode())
        first = "index.md" if board is home else f"boards/{board.suite.name}/index.md"
        sections = [
            {section.capitalize(): f"boards/{board.suite.name}/{section}/index.md"}
            for section in SECTIONS
            if board.tasks
        ]
        nav.append({board.suite.name: [{"Board": first}, *sections]})
    return nav


def _pages(board: Board, *, is_home: bool) -> Iterator[_Page]:
    suite = board.suite.name
    at, overall = f"boards/{suite}/", {"task": None, "lead": _lead(board)}
    if is_home:
        yield _Page("", suite, "board", overall)
    yield _Page(at, suite, "board", overall)
    for entry in board.entries:
        yield _Page(f"{at}submissions/{entry.name}/", entry.name, "submission", {"entry": entry})
    if not board.tasks:
        return
    for task in board.tasks:
        yield _Page(f"{at}tasks/{task}/", f"{suite}: {task}", "task", {"task": task})
    charts = {task: retention_charts(board, task) for task in board.tasks}
    for section in SECTIONS:
        yield _Page(f"{at}{section}/", f"{suite}: {section}", section, {"charts": charts})


def _lead(board: Board) -> Estimate | None:
    """The first entry less the second."""
    top = board.ranked[:2]
    if len(top) < 2:
        return None
    first, second = ({name: task.sums for name, task in entry.tasks.items()} for entry in top)
    return compare_sums(first, second, board.suite).overall


def _rendered(page: _Page, shared: dict[str, Any]) -> str:
    root = "../" * page.folder.count("/")
    places = {"root": root, "base": f"{root}boards/{shared['suite'].name}/", "page": page.template}
    html = _templates.get_template(f"{page.template}.html").render(shared | places | page.context)
    front = {"title": page.title, "hide": ["navigation", "toc"], "search": {"exclude": True}}
    lines = (line for line in map(str.strip, html.split("\n")) if line)
    return "\n".join(["---", json.dumps(front), "---", *lines, ""])


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
