"""`--set key=value`: reading options, and building a class from them."""

from __future__ import annotations

import importlib
import inspect
import json
import math
import re
import shlex
import sys
import tomllib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from traceback import extract_tb
from typing import Any, TypeVar

from ..core.errors import BenchError, cause_of
from .exits import exit_as_error

T = TypeVar("T")
Settings = Mapping[str, Any]

SECRET = re.compile(
    r"((\w*(api|openai|anthropic|access|auth|hf|hub)_?)?(key|token)|\w*(secret|password))="
    r"|\w+=(sk-|hf_)",
    re.IGNORECASE,
)


def parse_settings(pairs: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` pairs. A value that is not a TOML scalar is taken as a string.

    A dotted key sets a field of a table, and its value may be a list or a table too.
    """
    settings: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        *tables, last = key.split(".")
        if not equals or not key.partition(".")[0].isidentifier() or not all([*tables, last]):
            raise BenchError("Write each option as --set key=value.")
        if SECRET.match(f"{last}={text}"):
            raise BenchError(
                f"Options are stored and published, so {key} cannot be one. Put a key in the "
                "environment: OPENAI_API_KEY, or the variable named by --set api_key_env=NAME."
            )
        table = settings
        for name in tables:
            table = table.setdefault(name, {})
            if not isinstance(table, dict):
                raise BenchError(f"--set gives {name} both whole and as {key}. Use one way.")
        if isinstance(table.get(last), dict):
            raise BenchError(f"--set gives {key} both whole and by its fields. Use one way.")
        table[last] = parse_value(text) if tables else _scalar(text)
    return settings


def parse_value(text: str) -> object:
    """Read a value as JSON or TOML. Text that is neither is taken as a string."""
    for parse in (json.loads, lambda text: tomllib.loads(f"value = {text}")["value"]):
        with suppress(ValueError, TypeError):
            return json.loads(json.dumps(parse(text), allow_nan=False))
    return text


def _scalar(text: str) -> str | float | bool:
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except ValueError:
        return text
    is_scalar = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_scalar else text


def as_flags(settings: Settings) -> str:
    """The `--set` flags that give these settings back."""
    pairs = [
        pair
        for key, value in settings.items()
        for pair in (
            [f"{key}.{field}={_written(each, parse_value)}" for field, each in value.items()]
            if isinstance(value, dict)
            else [f"{key}={_written(value, _scalar)}"]
        )
    ]
    return "".join(f" --set {shlex.quote(pair)}" for pair in pairs)


def _written(value: object, parse: Callable[[str], object]) -> str:
    return value if isinstance(value, str) and parse(value) == value else json.dumps(value)


def import_class(name: str) -> Callable[..., Any]:
    """Import `module:Class`. The module may lie in the current folder."""
    module, _, attribute = name.partition(":")
    if not module.startswith("longturn.") and str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        with exit_as_error():
            return getattr(importlib.import_module(module), attribute)
    except BenchError:
        raise
    except Exception as error:  # The module is the user's, and may raise anything.
        raise BenchError(f"Cannot load {name}: {describe(error)}") from error


def build(factory: Callable[..., T], settings: Settings, name: str, prefix: str = "") -> T:
    """Call `factory` with the options as keyword arguments. `--set` gives them after `prefix`."""
    signature = inspect.signature(factory)
    try:
        signature.bind(**settings)
    except TypeError as error:
        options = ", ".join(prefix + each for each in signature.parameters) or "none"
        message = f"{name}: {error}. Its options, for --set: {options}."
        if "request" in signature.parameters and not prefix:
            message += " For a field of the request: --set request.NAME=VALUE."
        if {"memory", "options"} <= signature.parameters.keys():
            message += " For an option of your class: --set options.NAME=VALUE."
        raise BenchError(message) from None
    try:
        with exit_as_error():
            return factory(**settings)
    except BenchError:
        raise
    except Exception as error:
        raise BenchError(f"{name} failed to start: {describe(error)}") from error


def require(condition: object, option: str, wanted: str) -> None:
    if not condition:
        raise BenchError(f"--set {option} takes {wanted}.")


def require_count(value: object, option: str, least: int = 1) -> None:
    """Require a whole number, unless the option was left out."""
    is_count = value is None or (type(value) is int and value >= least)
    require(is_count, option, f"a whole number, {least} or more")


def describe(error: BaseException) -> str:
    """Word an error for a user, with the last line of the current folder's code that it passed."""
    frames = [frame for frame in extract_tb(error.__traceback__) if _is_users(frame.filename)]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {cause_of(error)}{place}"


def _is_users(file: str) -> bool:
    return Path(file).parent == Path.cwd()
