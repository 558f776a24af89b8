"""How numbers and names read on a page. The templates use these as filters."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from markupsafe import Markup, escape

from ..core.secrets import without_secrets
from ..core.setups import described, reader_of
from ..scoring.costs import cost_of
from ..scoring.report.numbers import count, share
from ..scoring.report.numbers import number as rounded
from ..scoring.report.tables import part_title, provenance_mark, rerun_note
from ..scoring.results import Entry
from ..scoring.stats.intervals import Estimate
from .origins import runner_of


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
    return rounded(value, signed).replace("-", "−")


def interval(estimate: Estimate, signed: bool = False) -> str:
    if estimate.low is None:
        return "no interval"
    return f"{number(estimate.low, signed)} to {number(estimate.high, signed)}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def slice_label(name: str) -> str:
    match name.split("_"):
        case ["distance", *_]:
            return f"{band_label(name)} tokens back"
        case ["sessions", read]:
            return f"after {read} session{'' if read == '1' else 's'}"
        case ["immediate"]:
            return "asked at once"
        case ["delayed"]:
            return "asked after a later text"
        case ["category", *words]:
            return "_".join(words)
        case _:
            return spaced(name)


def band_label(name: str) -> str:
    """`distance_8001_to_16000` reads "8k to 16k"."""
    match name.split("_")[1:]:
        case ["over", edge]:
            return f"over {tokens(int(edge))}"
        case ["0", "to", far]:
            return f"up to {tokens(int(far))}"
        case [near, "to", far]:
            return f"{tokens(int(near) - 1)} to {tokens(int(far))}"
        case _:
            return spaced(name)


def tokens(count: int) -> str:
    unit, worth = ("M", 1e6) if count >= 1e6 else ("k", 1e3) if count >= 1e3 else ("", 1)
    return f"{count / worth:g}{unit}"


def tags(entry: Entry) -> str:
    """What a board's filters can ask of an entry. `assets/board.js` says how they do."""
    is_ours = entry.baseline or entry.control
    has = {
        "baselines": is_ours,
        "imported": entry.imported,
        "participants": not is_ours and not entry.imported,
        "complete": entry.overall,
        f"from-{entry.provenance}": not entry.is_preview,
        "lower": entry.lower,
    }
    return " ".join(tag for tag in has if has[tag])


def labels(entries: Iterable[Entry]) -> str:
    """The names that need a mark wherever they stand beside a score, for `assets/page.js`."""
    marks = {e.name: "rerun lower" if e.lower else "partial" if e.partial else "" for e in entries}
    return "|".join(f"{name} ({mark})" for name, mark in marks.items() if mark)


def could_be_first(rivals: int) -> str:
    return f"{rivals} other {'row' if rivals == 1 else 'rows'} could also be first."


def field_value(value: object) -> str:
    """Write a value of `submission.yaml` for a reader."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def in_task(entries: Iterable[Entry], name: str) -> list[Entry]:
    """The entries that have the task, best first. Those whose rerun was lower come last."""
    having = (entry for entry in entries if name in entry.tasks)
    return sorted(having, key=lambda entry: (entry.lower, -entry.tasks[name].score.value))


def defined_metrics(entry: Entry, task: str) -> list[str]:
    return [metric for metric in entry.metrics_in(task) if entry.metric_in(task, metric)]


def unlike_gaps(entry: Entry) -> list[str]:
    """The tasks in which the entry's retention gap compares questions that may differ in kind."""
    tasks = entry.suite.tasks if entry.suite else {}
    with_gaps = (name for name, score in entry.tasks.items() if score.retention_gap)
    return [name for name in with_gaps if not tasks[name].is_alike_at_every_distance]


FILTERS = {
    each.__name__: each
    for each in (
        *(number, interval, count, spaced, defined_metrics, unlike_gaps),
        *(slice_label, tags, labels, could_be_first, field_value, in_task, part_title, cost_of),
        *(provenance_mark, runner_of, reader_of, described, rerun_note, share, without_secrets),
    )
}
