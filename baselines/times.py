"""Reading a text's time, which the data gives in its own words."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, datetime

from ..core.dates import MONTHS
from ..core.values import values_in

MONTH_NUMBERS: dict[str, int] = {name: number for number, name in enumerate(MONTHS, 1)}
CLOCK = re.compile(r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d))? ?(?:([ap])\.?m\b)?", re.IGNORECASE)


def moment_of(time: str | None) -> datetime | None:
    """None unless the words hold one whole date, as "week 3" and "7/6/2023" do not.

    A time that names no zone is taken as UTC.
    """
    with suppress(ValueError):
        moment = datetime.fromisoformat(time or "")
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    with suppress(ValueError, KeyError):
        [date] = values_in(time or "", "date")
        [(day, month, year)] = map(str.split, date.readings)
        return datetime(int(year), MONTH_NUMBERS[month], int(day), *_clock(time), tzinfo=UTC)
    return None


def _clock(time: str | None) -> tuple[int, int, int]:
    if not (clock := CLOCK.search(time or "")):
        return 0, 0, 0
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
    return (hour % 12 + 12 * (clock[4].lower() == "p") if clock[4] else hour), minute, second
