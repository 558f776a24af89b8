"""Hashing the source files of a user's system, so that an edit is noticed on resuming."""

from __future__ import annotations

import ast
import sys
import sysconfig
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from ...core.storage import Version, digest, version_of

LONGTURN = __name__.partition(".")[0]


def source_hashes(modules: Iterable[str], packages: Container[str]) -> dict[str, str]:
    """The hash of each of the user's modules among these, and of all that those import.

    Modules in `packages` are the user's even where they are installed like a library.
    """
    hashes: dict[str, str] = {}
    pending, seen = list(modules), set[str]()
    while pending:
        if (module := pending.pop()) in seen:
            continue
        seen.add(module)
        if file := own_file(module, packages):
            is_package = file.name == "__init__.py"
            parent = module.rpartition(".")[0]
            hash, imported = _read(file, version_of(file), module if is_package else parent)
            hashes[module.replace(".", "/") + ("/__init__.py" if is_package else ".py")] = hash
            pending += [parent, *imported]
    return hashes


def own_file(module: str, packages: Container[str] = ()) -> Path | None:
    """A module's source file. It is None for Longturn, Python's own modules and libraries."""
    package = module.partition(".")[0]
    if package in ("", LONGTURN, "__main__") or not (file := _source_file(module)):
        return None
    if {"site-packages", "dist-packages"} & set(file.parts):
        return file if package in packages else None
    return None if file.is_relative_to(sysconfig.get_path("stdlib")) else file


def _source_file(module: str) -> Path | None:
    """Find a module without importing it, since a method may import it only when it is called."""
    if module in sys.modules:
        origin = getattr(sys.modules[module], "__file__", None)
    else:
        package, *inner = module.split(".")
        try:
            spec = find_spec(package)
        except (ImportError, ValueError):
            return None
        for name in inner:
            folders = spec and spec.submodule_search_locations
            spec = PathFinder.find_spec(name, list(folders)) if folders else None
        origin = spec and spec.origin
    return Path(origin) if origin and origin.endswith(".py") and Path(origin).is_file() else None


@lru_cache(maxsize=2**10)
def _read(file: Path, _: Version, package: str) -> tuple[str, list[str]]:
    """A file's hash, which ignores comments and layout, and the modules that it may import."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # The system may never import this file.
        return digest(file.read_bytes()), []
    return digest(ast.unparse(tree)), list(_imported(tree, package))


def _imported(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # A relative import outside a package names nothing.
                yield (module := resolve_name("." * node.level + (node.module or ""), package))
                yield from (f"{module}.{alias.name}" for alias in node.names)
