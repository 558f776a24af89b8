"""Demo niah: needles among sentences about a harbour town."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.options import Count
from ...core.seeded import Seeded
from ...core.tables import Row
from ..multi_turn import GROUP_SIZE, KINDS, NOUNS, grouped_rows, haystack
from ..sources import Sources

WHO = ("The ferryman", "A tired baker", "The postmistress", "An old surveyor", "The night porter")
DID = (
    "counted {n} crates",
    "mended a torn sail",
    "read the tide tables",
    "kept a secret from the mayor",
    "painted house number {n}",
    "sold {n} herring",
    "argued about the rent",
    "swept the steps",
)
WHERE = ("by the quay", "behind the chapel", "at the market", "under the bridge", "near the mill")
WHEN = ("before dawn", "at noon", "while it rained", "after supper", "as the fog lifted")


def rows(_: Sources, *, episodes: Count = 8) -> Iterator[Row]:
    documents = []
    for episode in range(episodes):
        random = Seeded(f"demo/niah/{episode}")
        nouns = iter(random.shuffled(NOUNS))
        for part in range(GROUP_SIZE):
            hay = [_sentence(random) for _ in range(random.between(34, 50))]
            documents.append(haystack(f"{episode}-{part}", hay, KINDS, nouns, random))
    return grouped_rows(documents, "demo/niah")


def _sentence(random: Seeded) -> str:
    words = " ".join(random.choice(part) for part in (WHO, DID, WHERE, WHEN))
    return words.format(n=random.between(12, 940)) + "."
