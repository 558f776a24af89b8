"""Print what `bm25` and `text-ivf` find on `errands`. `docs/errands.md` has the totals.

python benchmarks/found.py SOURCES FOLDER

The runs are kept in FOLDER, and the same command resumes them. It exits with 1 if `bm25` over whole
sessions finds under 90% of `lookup` at any length.
"""

from __future__ import annotations

import sys
from pathlib import Path

from longturn.baselines import find_system
from longturn.runner import run
from longturn.scoring.explain import Explanation, explain
from longturn.scoring.report.numbers import count, with_interval
from longturn.scoring.report.tables import markdown_table
from longturn.suites.cache import prepare
from longturn.suites.suite import load_suite

CATEGORIES = ("lookup", "latest", "every", "link", "when")
BUDGET = {"top_k": 100, "context_tokens": 2000}
"""The `memory` system's defaults, so that these rows compare with a memory of one's own."""
PASSAGES = {"turns": {"whole_sessions": False}, "sessions": {}}
RUNS = (("bm25", "sessions"), ("text-ivf", "sessions"), ("bm25", "turns"))


def explained(system: str, passages: str, folder: Path) -> Explanation:
    out = folder / f"{system}-{passages}.jsonl"
    settings = BUDGET | PASSAGES[passages]
    tally = run("errands", find_system(system), out, name=system, settings=settings)
    assert not tally.failures, tally.failures
    return explain(out)


def main(sources: Path, folder: Path) -> None:
    for task in load_suite("errands").select():
        prepare(task, sources)
    runs = {names: explained(*names, folder) for names in RUNS}
    rows = [["system", "passages", "length", *CATEGORIES, "all", "tokens"]]
    for names, explanation in runs.items():
        for length, task in explanation.tasks.items():
            found = (count(task.categories[name].found.value) for name in CATEGORIES)
            whole = with_interval(task.found), count(task.tokens_retrieved)
            rows.append([*names, length, *found, *whole])
    print("\n".join(markdown_table(rows, left=3)))
    lookups = (task.categories["lookup"] for task in runs["bm25", "sessions"].tasks.values())
    sys.exit(0 if all(each.found.value >= 90 for each in lookups) else 1)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
