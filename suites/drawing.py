"""Drawing a suite afresh: the same recipes with a new seed, as the text of a suite file."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from ..core.errors import BenchError
from .cache import prepare
from .suite import NAME, SHIPPED_SUITES, Suite, document_of
from .task import Task

DRAWN_ALIKE = ("type", "recipe", "fields", "probe", "instruction", "max_new_tokens", "headline")
"""The keys of a task that a draw must keep, for its scores to stand beside the suite's."""


def drawn_suite_file(suite: Suite, seed: str, name: str, sources: Path | None = None) -> str:
    """Prepare each task with `seed`, and return the file of a suite that pins the results.

    Published runs and corrections are left out, since they belong to the old questions.
    """
    _check(suite, seed, name)
    document = document_of(suite.path)
    tables = document.pop("tasks")
    for key in ("published", "audience", "continues"):
        document.pop(key, None)
    for task in suite.tasks.values():
        options = task.options | {"seed": seed}
        drawn = replace(task, suite=name, options=options, fingerprint=None, corrections=None)
        table = tables[task.name] | {
            "options": options,
            "fingerprint": prepare(drawn, sources).fingerprint,
        }
        table.pop("corrections", None)
        tables[task.name] = table
    text = tomli_w.dumps(document | {"name": name, "drawn_from": suite.name, "tasks": tables})
    # In ASCII, no terminal or redirection can change the seed, and no Actions log obeys "##[".
    return re.sub(r"[^\n -~]|#", lambda found: f"\\U{ord(found[0]):08X}", text)


def can_be_drawn(suite: Suite) -> bool:
    return all(map(_can_be_drawn, suite.tasks.values()))


def check_is_draw(draw: Suite, suite: Suite) -> None:
    """Refuse a suite that is not `suite` with another seed, and perhaps more or fewer episodes.

    No data is loaded, and a suite that passes names no data but that of the suite's own recipes.
    """
    if draw.drawn_from != suite.name:
        raise BenchError(
            f"{draw.name} was not drawn from {suite.name}. Make a draw with `bench data draw`."
        )
    for name, task in draw.tasks.items():
        if not (original := suite.tasks.get(name)) or not _can_be_drawn(original):
            raise BenchError(f"{draw.path}: {suite.name} has no task {name} that can be drawn.")
        changed = [key for key in DRAWN_ALIKE if getattr(task, key) != getattr(original, key)]
        changed += ["options"] if _undrawn(task) != _undrawn(original) else []
        changed += ["corrections"] if task.corrections else []
        if changed:
            raise BenchError(f"{draw.path}: {name} differs from {original.id} in {changed[0]}.")
        if not task.fingerprint:
            raise BenchError(f"{draw.path}: {name} has no fingerprint. `bench data draw` pins it.")


def _undrawn(task: Task) -> dict[str, Any]:
    return {key: each for key, each in task.options.items() if key not in ("seed", "episodes")}


def _check(suite: Suite, seed: str, name: str) -> None:
    if fixed := [task for task in suite.tasks.values() if not _can_be_drawn(task)]:
        raise BenchError(
            f"{fixed[0].id} cannot be drawn afresh, since its data does not come from a seed. "
            "Try errands, errands-1m or retention."
        )
    if not NAME.fullmatch(name):
        raise BenchError(f"The name {name!r} must be lower-case letters, digits, '-' and '_'.")
    if name in (suite.name, *SHIPPED_SUITES):
        raise BenchError(f"There is a suite named {name} already. Give the draw another name.")
    if not seed.strip() or not seed.isprintable():
        raise BenchError("The seed must be a line of text, and not an empty one.")
    if any(task.options.get("seed") == seed for task in suite.tasks.values()):
        raise BenchError(f"{suite.name} was drawn with that seed. Give another for new questions.")


def _can_be_drawn(task: Task) -> bool:
    from ..recipes.table import takes_seed  # Validating needs none of the recipes.

    return task.recipe is not None and takes_seed(task.recipe)
