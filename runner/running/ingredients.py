"""Hashing what a system is made of, where a name or a printed option does not show it."""

from __future__ import annotations

import dis
import inspect
import json
import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, partial
from types import CellType, CodeType, FunctionType
from typing import Any

from ...core.storage import digest
from .identity import code_parts, name_of, without_address
from .own_code import own_file, source_hashes

DEEPEST = 20
LARGEST_ARRAY = 100_000
"""A larger array, such as a model's weights, is known only by how it prints."""
SCALARS = (str, bytes, int, float, Enum, type(None))
CONTAINERS = (dict, list, tuple, set, frozenset)


@dataclass(frozen=True)
class Ingredients:
    """Hashes are keyed by the words that a message uses for them. A shipped system has none."""

    factory: Any
    """This is None for a lambda, or the like, whose run was given a name."""
    settings: Mapping[str, Any]

    def of_files(self, system_class: type) -> dict[str, str]:
        walk = _Walk()
        walk.contents([system_class, self.factory, *self.settings.values()])
        # An option may name a class too, as kvpress's `press=module:Class` does.
        texts = [value for value in self.settings.values() if isinstance(value, str)]
        named = {text.partition(":")[0] for text in texts if ":" in text} & sys.modules.keys()
        hashes = source_hashes(walk.modules | named, {system_class.__module__.partition(".")[0]})
        return {f"the code in {file}": hash for file, hash in hashes.items()}

    def of_objects(self) -> dict[str, str]:
        objects = {f"option {key}": v for key, v in self.settings.items() if not _is_json(v)}
        if self.factory and (not inspect.isclass(self.factory) or _is_in_a_script(self.factory)):
            name = name_of(self.factory).partition(":")[2]
            objects[f"the code of {name}, or a value that it uses,"] = self.factory
        return {name: digest(_Walk().contents(value)) for name, value in objects.items()}


@dataclass
class _Walk:
    """Describes an object by its contents, in the same way in every process."""

    modules: set[str] = field(default_factory=set)
    """The modules whose classes and functions it met."""
    _seen: dict[int, object] = field(default_factory=dict)

    def contents(self, value: Any, depth: int = 0) -> object:
        if isinstance(value, SCALARS):
            return repr(value)
        if id(value) in self._seen or depth > DEEPEST:
            return None
        self._seen[id(value)] = value  # Holding it keeps its id from being used again.
        parts = [self.contents(part, depth + 1) for part in self._parts(value)]
        return sorted(parts, key=str) if isinstance(value, set | frozenset) else parts

    def _parts(self, value: Any) -> list[Any]:
        if isinstance(value, dict):
            return sorted(value.items(), key=lambda item: without_address(item[0]))
        if isinstance(value, CONTAINERS):
            return list(value)
        if inspect.ismodule(value):
            self.modules.add(value.__name__)
            return [value.__name__]
        if inspect.isclass(value) or inspect.isfunction(value):
            self.modules.add(str(value.__module__))
            return [name_of(value), *self._definition(value)]
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if inspect.ismethod(value):
            return [value.__func__, value.__self__]
        if isinstance(value, property | cached_property):
            return [value.fget if isinstance(value, property) else value.func]
        if hasattr(value, "__wrapped__"):  # Static methods and cached functions have this.
            return [value.__wrapped__]
        if _is_small_array(value):
            return [value.tolist()]
        if _is_own(type(value)):
            return [type(value), object.__getstate__(value)]
        return [without_address(value), _public_attributes(value)]

    def _definition(self, defined: type | FunctionType) -> list[Any]:
        """The code of a lambda, or of what a script defines. Other code is known by its file."""
        if isinstance(defined, type):
            members = vars(defined) if _is_in_a_script(defined) else {}
            kept = {n: v for n, v in members.items() if not n.startswith("__") or callable(v)}
            return [defined.__bases__, kept]
        if not _is_in_a_script(defined) and not ("<" in defined.__qualname__ and _is_own(defined)):
            return []
        steps = list(_instructions(defined.__code__))
        self.modules |= {step.argval for step in steps if step.opname == "IMPORT_NAME"}
        names = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
        used = {name: defined.__globals__.get(name) for name in names}
        enclosed = list(map(_content, defined.__closure__ or ()))
        defaults = defined.__defaults__, defined.__kwdefaults__
        return [digest(code_parts(defined.__code__)), defaults, used, enclosed]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _content(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # The variable has not been assigned yet.
        return None


def _is_small_array(value: Any) -> bool:
    is_array = not callable(value) and hasattr(value, "tolist")
    return is_array and math.prod(getattr(value, "shape", ())) <= LARGEST_ARRAY


def _public_attributes(value: object) -> dict[str, Any]:
    """A library's object also holds connections and caches, which say nothing of its answers."""
    return {
        name: each
        for name, each in getattr(value, "__dict__", {}).items()
        if not name.startswith("_")
        and (isinstance(each, SCALARS + CONTAINERS) or _is_own(type(each)))
    }


def _is_in_a_script(defined: type | FunctionType) -> bool:
    """A notebook has no file, and a script's file also holds the call of `run`, which may vary."""
    return defined.__module__ == "__main__"


def _is_own(defined: type | FunctionType) -> bool:
    return _is_in_a_script(defined) or own_file(str(defined.__module__)) is not None


def _is_json(value: object) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True
