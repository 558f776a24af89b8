"""How a run's record names a system and its options. Stored records depend on these forms."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping, Set
from dataclasses import asdict, is_dataclass
from enum import Enum
from functools import partial
from types import CodeType
from typing import Any

from ...core.storage import digest
from ..options import Settings


def unwrapped(factory: Callable[..., Any], settings: Settings) -> tuple[Any, dict[str, Any]]:
    """A `functools.partial`'s keywords are settings like any others."""
    if not isinstance(factory, partial):
        return factory, dict(settings)
    inner = partial(factory.func, *factory.args) if factory.args else factory.func
    return inner, {**factory.keywords, **settings}


def name_of(factory: Any) -> str:
    factory = factory.func if isinstance(factory, partial) else factory
    named = factory if hasattr(factory, "__name__") else type(factory)
    return f"{named.__module__}:{named.__name__}"


def hash_of(factory: Any) -> str | None:
    """A hash of a lambda's or a closure's code and values. It is None where a name is enough."""
    if isinstance(factory, partial):
        return digest(hash_of(factory.func), storable(factory.args))
    if inspect.isclass(factory):
        return None
    if not inspect.isfunction(factory):
        return digest(storable(getattr(factory, "__self__", factory)))
    if "<" not in factory.__qualname__:
        return None
    used = inspect.getclosurevars(factory)
    values = [factory.__defaults__, factory.__kwdefaults__, used.nonlocals, used.globals]
    return digest(code_parts(factory.__code__), storable(values))


def code_parts(code: CodeType) -> list[object]:
    constants = [code_parts(c) if isinstance(c, CodeType) else storable(c) for c in code.co_consts]
    return [code.co_code, code.co_names, constants]


def storable(value: Any) -> Any:
    """A form of the value that survives JSON unchanged, and is the same in every process."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if abs(value) < float("inf") else str(value)
    if is_dataclass(value) and not isinstance(value, type):
        return storable(asdict(value))
    if isinstance(value, Mapping):
        return {str(key): storable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [storable(each) for each in value]
    if isinstance(value, Set):
        return sorted(map(storable, value), key=str)
    if inspect.isfunction(value) and "<" in value.__qualname__:
        return f"{name_of(value)} {digest(code_parts(value.__code__))}"
    if inspect.ismodule(value):
        return value.__name__
    if not callable(value) and hasattr(value, "tolist"):
        return storable(value.tolist())
    return without_address(value.value if isinstance(value, Enum) else value)


def without_address(value: object) -> str:
    """How a value prints, without the memory address that differs in each process."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))
