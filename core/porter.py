"""NLTK's Porter stemmer, which `rouge-score` and LoCoMo use, without the rest of NLTK.

Importing `nltk` imports SciPy, pandas and scikit-learn, which takes seconds. So the stemmer's file
is run by itself. Nothing is put in `sys.modules`, where other code could find it.
"""

from __future__ import annotations

import builtins
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any


@cache
def porter() -> Callable[[str], str]:
    return _run_alone("nltk.stem.porter").PorterStemmer().stem


@cache
def _run_alone(name: str) -> ModuleType:
    from importlib.metadata import distribution  # It is slow to import, and validating needs none.

    file = distribution("nltk").locate_file(f"{name.replace('.', '/')}.py")
    module = ModuleType(name)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
    exec(compile(Path(str(file)).read_bytes(), str(file), "exec"), vars(module))
    return module


def _import(name: str, *arguments: Any) -> object:
    """Stands in for `__import__` there, so that the few other files that it needs run alone too."""
    if name == "nltk":
        wanted = arguments[2]
        return SimpleNamespace(**{each: _run_alone(f"nltk.{each}") for each in wanted})
    return _run_alone(name) if name.startswith("nltk.") else __import__(name, *arguments)
