"""On `rebuilt` prefeval: the IVF index beside exact search, and `text-ivf` beside `bm25`.

python benchmarks/text_ivf.py SOURCES
"""

from __future__ import annotations

import sys
from collections import Counter
from pathlib import Path

from harness import scratch

from longturn.baselines.memories.bm25 import Bm25
from longturn.baselines.memories.text_ivf import TextIvf
from longturn.runner import Answer, Question, run
from longturn.scoring.compare import compare
from longturn.suites.cache import answer_key
from longturn.suites.suite import load_suite


def main(sources: Path) -> None:
    hits: Counter[str] = Counter()

    class Watched(TextIvf):
        def answer(self, question: Question) -> Answer:
            probed = self.retrieve(question.text)
            closeness = self._embed(self.passages) @ self._embed([question.text])[0]
            for name, places in (("ivf", probed), ("exact", (-closeness).argsort()[:5])):
                hits[name] += any(
                    preferences[question.id][:60] in self.passages[at] for at in places
                )
            return super().answer(question)

    with scratch(sources) as folder:
        queries = answer_key(load_suite("rebuilt").tasks["prefeval"]).questions
        preferences = {query.id: query.answers[0] for query in queries}
        for name, system in (("ivf", Watched), ("bm25", Bm25)):
            run("rebuilt", system, folder / name, tasks=["prefeval"])
        lead = compare(folder / "ivf", folder / "bm25").tasks["prefeval"].difference
    print(f"in the top 5, of {len(queries)}: {dict(hits)}; ratio {hits['ivf'] / hits['exact']:.3f}")
    print(f"text-ivf minus bm25: {lead.value:+.1f} [{lead.low:+.1f}, {lead.high:+.1f}]")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
