"""The table of recipes.

A recipe is a function that takes the `Sources`, and a task's `options` as keyword arguments. It
yields either the scripts of the episodes, or rows, which are then read as a dataset's are.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from ..core.episodes import Script
from ..core.errors import BenchError
from ..core.options import checked_options
from ..core.tables import Row
from . import locomo, longmemeval, rebuilt, retention
from .demo import chats, meetings, needles, papers, sessions
from .errands import episodes as errands
from .sources import Sources

Made = Iterable[Row] | Iterable[Script]

RECIPES: dict[str, Callable[..., Made]] = {
    "demo/niah": needles.rows,
    "demo/qasper": papers.rows,
    "demo/qmsum": meetings.rows,
    "demo/prefeval": chats.rows,
    "demo/dialong": sessions.rows,
    "rebuilt/niah": rebuilt.niah_rows,
    "rebuilt/qasper": rebuilt.qasper_rows,
    "rebuilt/qmsum": rebuilt.qmsum_rows,
    "rebuilt/prefeval": rebuilt.prefeval_rows,
    "rebuilt/locomo": rebuilt.locomo_rows,
    "locomo/qa": locomo.scripts,
    "longmemeval/qa": longmemeval.scripts,
    "retention/facts": retention.facts_scripts,
    "retention/preferences": retention.preferences_scripts,
    "errands": errands.scripts,
}


def find_recipe(name: str, options: Mapping[str, Any], where: str) -> Callable[[Sources], Made]:
    """Return the recipe with its options filled in. `where` opens the message of an error."""
    if name not in RECIPES:
        raise BenchError(f"{where}: no recipe {name!r}. There are: {', '.join(RECIPES)}.")
    try:
        return partial(RECIPES[name], **checked_options(RECIPES[name], options))
    except ValueError as error:
        raise BenchError(f"{where}: the recipe {name} {error}.") from None


def takes_seed(name: str) -> bool:
    """Whether there is such a recipe, and it draws other episodes from another seed."""
    return name in RECIPES and "seed" in inspect.signature(RECIPES[name]).parameters
