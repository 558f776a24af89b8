"""The one place where a number is rounded for a reader. `site/assets/page.js` repeats `number`."""

from __future__ import annotations

from ..stats.intervals import Estimate

NONE = "–"


def number(value: float | None, signed: bool = False) -> str:
    """Round to one decimal, with a tie going to the even digit.

    The error that floating-point sums leave in the last places is dropped first, so that it cannot
    break a tie.
    """
    return NONE if value is None else format(round(value, 9), "+z.1f" if signed else "z.1f")


def with_interval(estimate: Estimate | None, *, signed: bool = False) -> str:
    if estimate is None or estimate.low is None:
        return number(estimate and estimate.value, signed)
    value, low, high = (
        number(each, signed) for each in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value} [{low}, {high}]"


def p_value(p: float | None) -> str:
    return NONE if p is None else f"{p:.3f}".replace("0.000", "<0.001")


def count(value: float) -> str:
    return f"{value:,.0f}"


def share(value: float) -> str:
    return f"{100 * value:.3g}%"


def seconds(value: float) -> str:
    return _scaled(value, {"s": 1, "ms": 1e-3, "µs": 1e-6})


def size(value: float) -> str:
    return _scaled(value, {"GB": 1e9, "MB": 1e6, "kB": 1e3, "B": 1})


def dollars(value: float) -> str:
    return (
        f"${value:,.2f}"
        if value >= 0.1
        else f"${float(f'{value:.2g}'):.9f}".rstrip("0").rstrip(".")
    )


def _scaled(value: float, units: dict[str, float]) -> str:
    """Write a value with three digits, in the largest unit that it reaches."""
    value = float(f"{value:.3g}")
    unit = next((unit for unit, worth in units.items() if value >= worth), list(units)[-1])
    return f"{value / units[unit]:,g} {unit}" if value else "0"
