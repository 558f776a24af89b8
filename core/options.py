"""Checking the options of a recipe or a system against their annotations."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import msgspec

from .errors import BenchError

Count = Annotated[int, msgspec.Meta(gt=0)]
Share = Annotated[float, msgspec.Meta(gt=0, le=1)]


def checked_options(recipe: Callable[..., object], options: Mapping[str, Any]) -> dict[str, Any]:
    """Check the options against the recipe's annotations. A `ValueError` says what is wrong."""
    parameters = inspect.signature(recipe, eval_str=True).parameters.values()
    known = {each.name: each for each in parameters if each.kind is each.KEYWORD_ONLY}
    if unknown := [name for name in options if name not in known]:
        raise ValueError(f"has no option {unknown[0]!r}. It has: {', '.join(known) or 'none'}")
    checked = {}
    for name, parameter in known.items():
        if name in options:
            try:
                checked[name] = msgspec.convert(options[name], parameter.annotation)
            except msgspec.ValidationError as error:
                raise ValueError(f"cannot take {name} = {options[name]!r}: {error}") from None
        elif parameter.default is parameter.empty:
            raise ValueError(f"needs the option {name}")
    return checked


def check_options(system: object, declared_by: Any = None) -> None:
    """Check the options of a system, which are the fields of its dataclass or of a base of it."""
    declared_by = declared_by or type(system)
    kinds = get_type_hints(declared_by, include_extras=True)
    for name in (each.name for each in fields(declared_by)):
        value = getattr(system, name)
        try:
            msgspec.convert(str(value) if isinstance(value, Path) else value, kinds[name])
        except msgspec.ValidationError as error:
            raise BenchError(f"--set {name} cannot take that value: {error}.") from None
