"""Needles in haystacks of 2k to 16k tokens, cut from Moby-Dick."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate

from ...core.episodes import CHARACTERS_PER_TOKEN
from ...core.rows import Row
from ...core.seeded import Seeded
from ..groups import GROUP_SIZE, Document, grouped_rows
from ..needles import KINDS, NOUNS, haystack
from ..options import Count
from ..sources import Sources

QUESTIONS = (*KINDS, "single", "look-alike")


def rows(sources: Sources, *, episodes: Count = 30) -> Iterator[Row]:
    book = sentences(sources)
    ends = list(accumulate(len(sentence) + 1 for sentence in book))
    documents: list[Document] = []
    for episode in range(episodes):
        random = Seeded(f"niah/{episode}")
        nouns = iter(random.shuffled(NOUNS))
        for part in range(GROUP_SIZE):
            length = random.between(2200, 15_800) * CHARACTERS_PER_TOKEN
            start = random.between(0, max(0, ends[-1] - length))
            hay = book[bisect(ends, start) : bisect(ends, start + length)]
            documents.append(haystack(f"{episode}-{part}", hay, QUESTIONS, nouns, random))
    return grouped_rows(documents, "niah")


def sentences(sources: Sources) -> list[str]:
    """The novel, without its front matter and its licence."""
    text = sources.text("haystack/2701-0.txt")
    novel = text.rpartition("CHAPTER 1. Loomings.")[2].partition("End of Project Gutenberg")[0]
    return re.split(r"(?<=[.!?]) ", " ".join(novel.partition("*** END OF")[0].split()))
