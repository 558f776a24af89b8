"""How numbers and names read on a page. The templates use these as filters."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Mapping

from markupsafe import Markup, escape

from ..scoring import Entry, Estimate, TaskScore

NONE = "–"


def literal(value: object) -> Markup:
    """Every value that a template prints goes through here.

    A page is HTML inside a Markdown file, so line breaks are escaped as well: no line of a
    participant's text can then start a code fence.
    """
    if isinstance(value, Markup):
        return value
    text = str(escape(str(value).encode(errors="replace").decode()))
    text = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", lambda match: chr(0x2400 + ord(match[0])), text)
    return Markup(re.sub(r"[\n\r\t]", lambda match: f"&#{ord(match[0])};", text))


def number(value: float | None, signed: bool = False) -> str:
    return NONE if value is None else f"{value:{'+' * signed}z.1f}".replace("-", "−")


def interval(estimate: Estimate, signed: bool = False) -> str:
    if estimate.low is None:
        return "no interval"
    return f"{number(estimate.low, signed)} to {number(estimate.high, signed)}"


def tokens(value: float) -> str:
    return f"{value:,.0f}"


def axis_top(estimates: Iterable[Estimate | None]) -> int:
    """Where a column's drawn scale ends."""
    highest = max((each.high or each.value for each in estimates if each), default=0)
    return max(10, math.ceil(highest / 10) * 10)


def cost(value: float | None, kind: str) -> str:
    if value is None:
        return NONE
    if kind == "tokens":
        return f"{value:,.0f}"
    if kind == "budget":
        return f"{100 * value:.1f}%"
    if value < 0.001:
        return "under 1 ms"
    return f"{value:,.1f} s" if value >= 1 else f"{1000 * value:.0f} ms"


def slice_label(name: str) -> str:
    match name.split("_"):
        case ["distance", "over", low]:
            return f"over {int(low):,} tokens back"
        case ["distance", low, "to", high]:
            return f"{int(low):,} to {int(high):,} tokens back"
        case ["sessions", read]:
            return f"after {read} session{'' if read == '1' else 's'}"
        case ["category", *words]:
            return f"category {'_'.join(words)}"
        case words:
            return " ".join(words)


def field_value(value: object) -> str:
    """A value of `submission.yaml`."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def task_score(tasks: Mapping[str, TaskScore], name: str) -> Estimate | None:
    return tasks[name].score if name in tasks else None


def in_task(entries: Iterable[Entry], name: str) -> list[Entry]:
    """The entries that have the task, best in it first."""
    having = (entry for entry in entries if name in entry.tasks)
    return sorted(having, key=lambda entry: -entry.tasks[name].score.value)


FILTERS = {
    each.__name__: each
    for each in (
        number,
        interval,
        tokens,
        axis_top,
        cost,
        slice_label,
        field_value,
        task_score,
        in_task,
    )
}
