"""A recipe's options: the keyword arguments of its function, which a suite file may set."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import msgspec

Count = Annotated[int, msgspec.Meta(gt=0)]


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
