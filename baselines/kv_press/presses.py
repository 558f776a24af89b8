"""Making a press from its name and its options."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

import kvpress

from ...core.errors import BenchError, cause_of
from ...runner.options import import_class

RATIO = "compression_ratio"
PRESSES = {
    name.removesuffix("Press"): getattr(kvpress, name)
    for name in kvpress.__all__
    if name.endswith("Press") and name not in ("BasePress", "ScorerPress")
}
NEED_THE_QUESTION = (kvpress.FinchPress, kvpress.DecodingPress, kvpress.PrefillDecodingPress)


def makers_of(names: str) -> list[Callable[..., Any]]:
    """`Outer+Inner` is a press that wraps another. A name may also be `module:Class`."""
    makers = [import_class(name) if ":" in name else _shipped(name) for name in names.split("+")]
    for maker in makers:
        if isinstance(maker, type) and issubclass(maker, NEED_THE_QUESTION):
            raise _needs_the_question(maker)
    if "press" in _parameters(makers[-1]) and not takes_budget(makers):
        raise BenchError(f"{names} wraps another press. Name that too, as in {names}+SnapKV.")
    return makers


def name_of(maker: Callable[..., Any]) -> str:
    return maker.__name__.removesuffix("Press")


def takes_budget(makers: list[Callable[..., Any]]) -> bool:
    """DMS and PerLayerCompression override the ratio of the press that they wrap."""
    overriding = (kvpress.DMSPress, kvpress.PerLayerCompressionPress)
    has_ratio = any(RATIO in _parameters(maker) for maker in makers)
    return has_ratio and not any(maker in overriding for maker in makers)


def make_press(
    makers: list[Callable[..., Any]], budget: float | None, options: Mapping[str, Any]
) -> Any:
    """Each option goes to the presses that have it, and so does the budget."""
    names = "+".join(map(name_of, makers))
    known = {name for maker in makers for name in _parameters(maker)} - {RATIO, "press"}
    offered = f"Its options, for --set options.NAME=VALUE: {', '.join(sorted(known)) or 'none'}."
    if unknown := options.keys() - known:
        raise BenchError(f"{names} has no option {', '.join(sorted(unknown))}. {offered}")
    if budget is not None and not takes_budget(makers):
        raise BenchError(f"{names} has no ratio to set, so leave out budget. {offered}")

    press, given = None, {**options} if budget is None else {**options, RATIO: 1 - budget}
    for maker in reversed(makers):
        own = {name: value for name, value in given.items() if name in _parameters(maker)}
        try:
            press = maker(**own) if press is None else maker(press=press, **own)
        except (AssertionError, TypeError, ValueError) as error:
            raise BenchError(f"Cannot make {names}: {cause_of(error)}. {offered}") from None
        if not isinstance(press, kvpress.BasePress):
            raise BenchError(f"{maker.__name__} does not make a press of kvpress.")
    for part in parts_of(press):
        if isinstance(part, NEED_THE_QUESTION) or getattr(part, "decoding", False):
            raise _needs_the_question(type(part))
    return press


def parts_of(press: Any) -> Iterator[Any]:
    """The press, and all that it wraps or composes."""
    yield press
    for inner in (getattr(press, "press", None), *getattr(press, "presses", ())):
        if inner is not None:
            yield from parts_of(inner)


def _shipped(name: str) -> Callable[..., Any]:
    by_key = {known.lower(): known for known in PRESSES}
    key = name.strip().lower().replace("_", "").replace("-", "").removesuffix("press")
    if key not in by_key:
        close = [by_key[each] for each in get_close_matches(key, by_key)] or sorted(PRESSES)
        raise BenchError(f"kvpress has no press {name!r}. Use {', '.join(close)}, or module:Class.")
    return PRESSES[by_key[key]]


def _parameters(maker: Callable[..., Any]) -> list[str]:
    return [name for name in inspect.signature(maker).parameters if not name.startswith("_")]


def _needs_the_question(kind: type) -> BenchError:
    return BenchError(
        f"{name_of(kind)} compresses once it has the question or while it answers. Here a context "
        "is compressed once, before its questions. Use another press."
    )
