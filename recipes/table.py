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
from ..core.rows import Row
from .demo import chats, meetings, needles, papers, sessions
from .errands import episodes as errands
from .locomo import questions
from .options import checked_options
from .rebuilt import locomo, niah, prefeval, qasper, qmsum
from .retention import facts, preferences
from .sources import Sources

Made = Iterable[Row] | Iterable[Script]

RECIPES: dict[str, Callable[..., Made]] = {
    "demo/niah": needles.rows,
    "demo/qasper": papers.rows,
    "demo/qmsum": meetings.rows,
    "demo/prefeval": chats.rows,
    "demo/dialong": sessions.rows,
    "rebuilt/niah": niah.rows,
    "rebuilt/qasper": qasper.rows,
    "rebuilt/qmsum": qmsum.rows,
    "rebuilt/prefeval": prefeval.rows,
    "rebuilt/locomo": locomo.rows,
    "locomo/qa": questions.scripts,
    "retention/facts": facts.scripts,
    "retention/preferences": preferences.scripts,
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
