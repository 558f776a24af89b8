"""Reading the numbers, amounts of money, dates and phone numbers in a text.

`docs/tasks.md` lists the spellings that count as the same value.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from .dates import DATE, date_readings
from .number_words import NUMBER_IN_WORDS, SCALES, number_from_words
from .words import FUNCTION_WORDS, folded

KINDS = ("number", "money", "date", "phone")

PHONE = (
    r"(?<![\w+])(?:\(?\+?1\)?[ .-]*)?\(?(?P<area>\d{3})\)?[ .-]*(?P<local>\d{3}[ .-]*\d{4})(?!\w)"
)
"""A North American number in its usual groups. Several of these may stand side by side."""
LOOSE_PHONE = re.compile(r"(?<![\w$.])\+?\(?\d(?:[ ()-]{0,3}\d){6,14}(?![ ()-]{0,3}\d|\w)")
"""Any run of 7 to 15 digits. It is read as a phone number only where one is asked for."""
CODE = r"(?<![\w.])\d+(?:(?:[:/]\d+)+|(?:\.\d+){2,})(?!\d)"
"""A time, a fraction or a version. Its parts mean nothing apart, so it stays one word."""
DIGITS = r"\d{1,3}(?:,\d{3})+(?!,?\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![^\s($-])\.\d+"
NUMBER = (
    r"(?P<sign>(?<![^\s(\[=*`\"'])-|\b(?:minus|negative) )?(?P<symbol>(?:\bus)?\$ ?|\busd ?)?"
    r"(?P<inner_sign>(?<=\$)-)?(?<![^\W\d]-)(?<!\d\.)"
    rf"(?:(?P<digits>(?>{DIGITS}))(?:st|nd|rd|th)?(?: (?P<scale>{'|'.join(SCALES)}))?"
    rf"|(?P<words>{NUMBER_IN_WORDS}))(?=[ap]m\b|(?!\w))"
    r"(?P<unit> ?\$(?! ?\d)| (?:us )?(?:dollars?|bucks|usd)\b(?: and (?P<cents>\d\d?) cents?\b)?)?"
)
VALUE = re.compile(
    rf"(?<!\w)(?:(?P<date>{DATE})|(?P<phone>{PHONE})|(?P<code>{CODE})|(?P<number>{NUMBER}))"
)
"""For text in lower case."""
ORDINAL = re.compile(r"(?:\dst|\dnd|\drd|th|first|second|third)$")
LONGEST_NUMBER = 100
"""Characters. A longer run of digits is no quantity, and is left as it is."""


@dataclass(frozen=True)
class Value:
    kind: str
    readings: tuple[str, ...]
    """Its standard spelling. A date such as 7/6/2023 has two, with the day first and second."""
    written: str

    def matches(self, other: Value) -> bool:
        return not set(self.readings).isdisjoint(other.readings)


def values_in(text: str, kind: str) -> list[Value]:
    """The text's distinct values of one kind, in the order in which they first stand."""
    text = folded(text).lower()
    found = {"date": _dates, "phone": _phones, "money": _amounts, "number": _numbers}[kind](text)
    distinct: dict[tuple[str, ...], Value] = {}
    for value in found:
        distinct.setdefault(value.readings, value)
    return list(distinct.values())


def standard_spellings(text: str) -> list[str]:
    """The text in lower case, with each value in its standard spelling, between spaces.

    There are two results if a date is ambiguous, and one otherwise.
    """
    text, last, pieces = folded(text).lower(), 0, []
    for match in VALUE.finditer(text):
        pieces += [(text[last : match.start()],), _value_of(match).readings]
        last = match.end()
    pieces.append((text[last:],))
    return list(dict.fromkeys(" ".join(piece[at] for piece in pieces) for at in (0, -1)))


def _value_of(match: re.Match[str]) -> Value:
    if match["date"]:
        return Value("date", date_readings(match[0]), match[0])
    if match["phone"]:
        return Value("phone", (match["area"] + re.sub(r"\D", "", match["local"]),), match[0])
    if match["code"] or len(match[0]) > LONGEST_NUMBER:
        return Value("code", (re.sub(r"^0(?=\d:)|:00$", "", match[0]),), match[0])
    kind = "money" if match["symbol"] or match["unit"] else "number"
    return Value(kind, (_standard_number(match),), match[0])


def _standard_number(match: re.Match[str]) -> str:
    """Without separators or needless zeros. The digits stay text, so that none is rounded off."""
    digits = (match["digits"] or str(number_from_words(match["words"]))).replace(",", "")
    if match["scale"] or match["cents"]:
        scaled = Decimal(digits) * SCALES.get(match["scale"], 1)
        digits = f"{scaled + Decimal(match['cents'] or 0) / 100:f}"
    whole, _, fraction = digits.partition(".")
    number = f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")
    return f"-{number}" if (match["sign"] or match["inner_sign"]) and number != "0" else number


def _dates(text: str) -> Iterator[Value]:
    """A month alone is no date."""
    dates = (_value_of(match) for match in VALUE.finditer(text) if match["date"])
    return (date for date in dates if " " in date.readings[0])


def _numbers(text: str) -> Iterator[Value]:
    return (_value_of(match) for match in VALUE.finditer(text) if match["number"])


def _amounts(text: str) -> Iterator[Value]:
    """A bare number counts as money, unless it is an ordinal. Beside an amount that is marked as
    one, a number that belongs to a word does not: "the cab to 12 Elm St cost $9" has one amount."""
    found = [(_value_of(match), match) for match in VALUE.finditer(text) if match["number"]]
    has_marked = any(value.kind == "money" for value, _ in found)
    for value, match in found:
        is_other = ORDINAL.search(match[0]) or (has_marked and _belongs_to_a_word(match))
        if value.kind == "money" or not is_other:
            yield value


def _belongs_to_a_word(match: re.Match[str]) -> bool:
    text, (start, end) = match.string, match.span()
    before = re.findall(r"([^\W\d]+) $", text[max(0, start - 30) : start])
    after = re.findall(r"^[ -](\w+)", text[end : end + 30])
    return not FUNCTION_WORDS.issuperset(before + after)


def _phones(text: str) -> Iterator[Value]:
    """Numbers in the usual groups, and any other long run of digits that is not part of a date."""
    placed: list[tuple[int, Value]] = []

    def blanked(match: re.Match[str]) -> str:
        is_foreign = re.search(
            r"\+(?!1)\d{1,3}[ -]?$", text[max(0, match.start() - 5) : match.start()]
        )
        if match["phone"] and not is_foreign:
            placed.append((match.start(), _value_of(match)))
        elif not match["date"]:
            return match[0]
        return "|" * len(match[0])

    for match in LOOSE_PHONE.finditer(VALUE.sub(blanked, text)):
        digits = re.sub(r"\D", "", match[0])
        national = digits.removeprefix("1") if len(digits) == 11 else digits
        placed.append((match.start(), Value("phone", (national,), match[0])))
    return (value for _, value in sorted(placed, key=lambda pair: pair[0]))
