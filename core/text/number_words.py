"""Whole numbers that are written in English words, such as "twenty-first" or "two hundred"."""

from __future__ import annotations

import re
from collections.abc import Iterable

SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
SMALL_ORDINALS = """zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh
twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth
nineteenth""".split()  # noqa: SIM905
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
TENS_ORDINALS = [f"{word.removesuffix('y')}ieth" for word in TENS]
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}

WORTH: dict[str, int] = {
    word: n for words in (SMALL, SMALL_ORDINALS) for n, word in enumerate(words)
}
WORTH |= {word: 10 * n for words in (TENS, TENS_ORDINALS) for n, word in enumerate(words, 2)}


def _any_of(words: Iterable[str]) -> str:
    return rf"(?:{'|'.join(words)})\b"


UNDER_100 = (
    rf"(?:{_any_of(TENS)}[ -]{_any_of(SMALL[1:10] + SMALL_ORDINALS[1:10])}|{_any_of(list(WORTH))})"
)
_SCALE = _any_of(list(SCALES))
NUMBER_IN_WORDS = (
    rf"(?:(?:{UNDER_100}|a)(?: {_SCALE}){{1,2}}(?: (?:and )?(?={UNDER_100}))?){{1,6}}"
    rf"(?:(?<= ){UNDER_100})?|{UNDER_100}"
)


def number_from_words(text: str) -> int:
    """The number that a match of `NUMBER_IN_WORDS` stands for."""
    total = group = 0
    for word in re.findall(r"\w+", text):
        if word == "hundred":
            group = max(group, 1) * 100
        elif word in SCALES:
            total, group = total + max(group, 1) * SCALES[word], 0
        else:
            group += WORTH.get(word, 0)
    return total + group
