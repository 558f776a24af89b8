"""ROUGE (Lin 2004) as `rouge-score` has it, with its stemmer, for all of a task's answers at once.

To be counted in arrays, the references' stems are numbered from 1, and any other is 0.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import LCSseq

from ...core.words import limited, remembered, stem

SPACE_FOR_THE_REST = bytes(c if c < 128 and chr(c).isalnum() else 32 for c in range(256))
BLOCK = 2**20
"""Words that are counted at once."""


def _words(text: str) -> list[str]:
    return text.lower().encode().translate(SPACE_FOR_THE_REST).decode().split()


class Rouge:
    def __init__(self, references: Sequence[Sequence[object]]) -> None:
        """Each question has one or more references."""
        numbers: dict[str, int] = {}
        self._references = [
            array("I", [numbers.setdefault(stem(w), len(numbers) + 1) for w in _words(str(one))])
            for each in references
            for one in each
        ]
        self._stemmed = remembered(lambda word: numbers.get(stem(word), 0))
        self._unstemmed = lambda word: numbers.get(word, 0)
        self._questions = np.repeat(np.arange(len(references)), list(map(len, references)))
        self._grams = [_Grams(self._references, self._questions, len(numbers), n) for n in (1, 2)]

    def of(self, answers: Sequence[str]) -> np.ndarray:
        """ROUGE-1, ROUGE-2 and ROUGE-L, each against its best reference: [3, questions]."""
        number = limited(self._stemmed, self._unstemmed, answers)
        given = [array("I", list(map(number, _words(answer)))) for answer in answers]
        pairs = list(zip((given[at] for at in self._questions), self._references, strict=True))
        longest = [LCSseq.similarity(*pair) for pair in pairs]
        common = np.array([*(grams.shared_with(given) for grams in self._grams), longest])
        words = np.array([len(answer) + len(reference) for answer, reference in pairs])
        each = 2 * common / np.maximum(1, [words, words - 2, words])
        return np.maximum.reduceat(each, self._questions.searchsorted(range(len(answers))), 1)


class _Grams:
    """The references' runs of `n` stems. A key is one number for a text and a run in it."""

    def __init__(
        self, references: Sequence[array[int]], questions: np.ndarray, stems: int, n: int
    ) -> None:
        self._base, self._n, self._references = stems + 1, n, len(references)
        keys, self._counts = np.unique(np.hstack([*self._keys(references)]), return_counts=True)
        self._owners, runs = np.divmod(keys, self._base**n)
        in_answers = questions[self._owners] * self._base**n + runs
        self._wanted, self._places = np.unique(in_answers, return_inverse=True)

    def shared_with(self, answers: Sequence[array[int]]) -> np.ndarray:
        """For each reference, how many its question's answer has: each no more often than it."""
        found = np.zeros(len(self._wanted))
        for keys in self._keys(answers) if len(found) else ():
            places = self._wanted.searchsorted(keys).clip(max=len(found) - 1)
            found += np.bincount(places, self._wanted[places] == keys, len(found))
        shared = np.minimum(found[self._places], self._counts)
        return np.bincount(self._owners, shared, self._references)

    def _keys(self, texts: Sequence[array[int]]) -> Iterator[np.ndarray]:
        """A run that holds a 0 is left out, and a 0 ends each text."""
        words = np.frombuffer(bytes(4).join([*texts, b""]), np.uint32)
        ends = np.cumsum([len(text) + 1 for text in texts])
        for first in range(0, len(words), BLOCK):
            places = first + np.flatnonzero(words[first : first + BLOCK])
            for ahead in range(1, self._n):
                places = places[words[places + ahead] > 0]
            keys = ends.searchsorted(places, "right")
            for ahead in range(self._n):
                keys = keys * self._base + words[places + ahead]
            yield keys
