"""Rendering the boards as Markdown files that hold HTML, which need no MkDocs plugin."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from ..core.secrets import WITHHELD
from ..scoring.board import Board, categories_of
from ..scoring.costs import COSTS, written_cost
from ..scoring.report.tables import costed_task, coverage_note, reference_note
from ..scoring.review import needs_a_rerun
from ..validator.layout import is_made
from .charts import curves
from .charts.costs import shows_context_read
from .charts.curves import joined_with, kin_of, kinds_by_length, lengths_of
from .data import board_files, entry_files, schema_files
from .files import PredictionFiles, repository_address
from .gather import Site, publishable
from .lead import lead_of
from .origins import Setups
from .wording import FILTERS, literal

HERE = Path(__file__).parent
SECTIONS = ("retention", "cost", "compare", "examples", "downloads")
QUOTING = ("compare", "examples")
"""These pages show questions or an episode's scores, so a private suite lacks them."""
SEARCHED = ("board", "submission")
"""The site's search finds these pages, by their title and their `summary` block."""

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=literal,
    auto_reload=False,
)
_templates.filters |= FILTERS
_templates.globals |= {"COSTS": COSTS, "WITHHELD": WITHHELD} | {
    each.__name__: each
    for each in (
        *(written_cost, is_made, categories_of, kinds_by_length, lengths_of),
        *(shows_context_read, costed_task, coverage_note, reference_note),
        *(curves.bands_of, curves.groups_of, curves.categories_in),
        *(curves.with_lengths, curves.first_drawn),
    )
}


@dataclass(frozen=True)
class _Page:
    folder: str
    title: str
    template: str
    context: dict[str, Any]


def write_pages(site: Site, docs: Path) -> list[dict[str, Any]]:
    """Write the pages, their data and their assets into a docs folder. Returns their nav."""
    shutil.copytree(HERE / "assets", docs / "assets/longturn", copy_function=shutil.copyfile)
    plotly = resources.files("plotly") / "package_data/plotly.min.js"
    _write(docs / "assets/longturn/plotly.min.js", plotly.read_bytes())
    for name, content in schema_files():
        _write(docs / name, content)

    site, repository = publishable(site), repository_address()
    boards = site.boards
    leads = {board.suite.name: lead_of(board) for board in boards}
    everywhere = {"site": site, "repository": repository, "leads": leads}
    _write_page(docs, _Page("", "Home", "home", {"boards": boards}), everywhere)
    nav: list[dict[str, Any]] = [{"Home": "index.md"}]
    entries = sum(len(board.entries) for board in boards)
    for board in boards:
        files, at = PredictionFiles(board, repository), f"boards/{board.suite.name}"
        kin = kin_of(board, boards)
        joined = joined_with(board, kin)
        for name, content in board_files(board, joined, files):
            _write(docs / name, content)
        for entry in board.entries:
            for name, content in entry_files(board, entry, files, entries):
                _write(docs / name, content)
        shared = {
            "board": board,
            "kin": kin,
            "joined": joined,
            "suite": board.suite,
            "tasks": board.tasks,
            "files": files,
            "setups": Setups.of(board),
            "sections": _sections(board),
            "lengths": lengths_of(board),
            "by_kind": kinds_by_length(board),
        }
        for page in _pages(board):
            _write_page(docs, page, everywhere | shared)
        sections = [{each.capitalize(): f"{at}/{each}/index.md"} for each in _sections(board)]
        if board.entries:
            nav.append({board.suite.name: [{"Board": f"{at}/index.md"}, *sections]})
    return nav


def _sections(board: Board) -> tuple[str, ...]:
    if not board.tasks:
        return ()
    sections = ("length", *SECTIONS) if lengths_of(board) else SECTIONS
    return tuple(each for each in sections if board.suite.show_references or each not in QUOTING)


def _pages(board: Board) -> Iterator[_Page]:
    suite = board.suite.name
    at = f"boards/{suite}/"
    yield _Page(at, suite, "board", {})
    for entry in board.entries:
        folder = f"{at}submissions/{entry.name}/"
        was_checked = entry.provenance == "self-reported" and not entry.is_preview
        warnings = entry.problems + (needs_a_rerun(entry) if was_checked else [])
        context = {"entry": entry, "warnings": warnings}
        yield _Page(folder, f"{suite}: {entry.name}", "submission", context)
    for task in board.tasks:
        yield _Page(f"{at}tasks/{task}/", f"{suite}: {task}", "task", {"task": task})
    for section in _sections(board):
        yield _Page(f"{at}{section}/", f"{suite}: {section}", section, {})


def _write_page(docs: Path, page: _Page, shared: dict[str, Any]) -> None:
    root = "../" * page.folder.count("/")
    base = root + "".join(f"{part}/" for part in page.folder.split("/")[:2])
    places = {"root": root, "base": base, "page": page.template}
    html = _templates.get_template(f"{page.template}.html").render(shared | places | page.context)
    front: dict[str, Any] = {"title": page.title, "hide": ["navigation", "toc"]}
    front |= {} if page.template in SEARCHED else {"search": {"exclude": True}}
    lines = (line for line in map(str.strip, html.split("\n")) if line)
    text = "\n".join(["---", json.dumps(front), "---", *lines, ""])
    _write(docs / page.folder / "index.md", text.encode())


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
