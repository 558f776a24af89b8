"""Ten times the episodes, or the texts, and one submission that is made to be costly.

python benchmarks/growth.py SOURCES
"""

from __future__ import annotations

import json
import random
import shutil
import string
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from harness import BENCH, Submissions, Timed, scratch, size_of, timed

from longturn.recipes.rebuilt import sentences
from longturn.recipes.sources import Sources

Row = dict[str, Any]


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def suite_of(folder: Path, type: str, rows: Iterable[Row]) -> Path:
    write_rows(folder / "rows.jsonl", rows)
    load = 'load = { path = "json", data_files = "rows.jsonl" }'
    (folder / "suite.toml").write_text(f'name = "big"\n[tasks.t]\ntype = "{type}"\n{load}')
    timed(BENCH, "data", "prepare", "--suite", folder)
    return folder


def scoring(folder: Path, book: list[str], type: str, episodes: int) -> Timed:
    """An episode is one question, with two references. Its answer often quotes one."""
    rng = random.Random(0)
    said = [rng.sample(book, 5) for _ in range(episodes)]
    rows = (
        {"context": f"{n} {' '.join(each)}", "question": each[0], "answers": each[1:3]}
        for n, each in enumerate(said)
    )
    suite, file = suite_of(folder, type, rows), folder / "preds.jsonl"
    answers = (" ".join(rng.sample(each, 3)) for each in said)
    write_rows(file, ({"id": f"big/t/{n}/0", "prediction": a} for n, a in enumerate(answers)))
    return timed(BENCH, "score", file, "--suite", suite)


def bm25(folder: Path, book: list[str], texts: int) -> Timed:
    """One episode, in which a question follows each text of ten sentences."""
    rng, items = random.Random(0), []
    for number in range(texts):
        text = rng.sample(book, 10)
        asked = {"item_type": "question", "question": text[0], "answer": text[1]}
        for item in ({"item_type": "transcript", "transcript_text": " ".join(text)}, asked):
            items.append(item | {"transcript_id": number})
    suite, out = suite_of(folder, "qa", [{"sequence": items}]), folder / f"bm25-{texts}.jsonl"
    return timed(BENCH, "run", "--suite", suite, "--system", "bm25", "-o", out)


def compared(label: str, measure: Callable[[int], Timed], size: int) -> None:
    small, large = measure(size), measure(10 * size)
    print(
        f"{label}, {size:,} and {10 * size:,}: {small.seconds:.1f} s and {large.seconds:.1f} s, "
        f"{large.seconds / small.seconds:.1f} times, {large.mebibytes:.0f} MiB"
    )


def costly(folder: Path) -> None:
    rng, made = random.Random(0), Submissions()
    controls = [chr(code) for code in range(1, 9)]

    def words(count: int) -> str:
        return " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(count))

    kinds: dict[str, Callable[[Row], str]] = {
        "ordinary answers": lambda row: row["prediction"],
        "8 MiB of made-up words": lambda row: words(4200 if "qmsum" in row["id"] else 1),
        "60 MiB of made-up words": lambda _: words(4600),
        "control characters": lambda _: "".join(rng.choices(controls, k=5000)),
    }
    for label, answer in kinds.items():
        shutil.rmtree(root := folder / "submissions", ignore_errors=True)
        file = made.write(root, 0) / "predictions.jsonl"
        rows = list(map(json.loads, file.read_bytes().splitlines()))
        is_text = [isinstance(row["prediction"], str) for row in rows]
        pairs = zip(rows, is_text, strict=True)
        write_rows(file, (row | {"prediction": answer(row)} if t else row for row, t in pairs))
        seconds, site = timed(BENCH, "score", root).seconds, folder / "site"
        timed(BENCH, "site", "build", "--suite", "rebuilt", "--submissions", root, "--out", site)
        print(f"{label}: scored in {seconds:.1f} s, {size_of(site / 'data'):.1f} MB of site data")


def main(sources: Path) -> None:
    book = [each for each in sentences(Sources(sources)) if 40 < len(each) < 300]
    with scratch(sources) as folder:
        for type in ("qa", "prefeval", "qmsum"):
            compared(f"score {type}", lambda n, type=type: scoring(folder, book, type, n), 1000)
        compared("bm25", lambda texts: bm25(folder, book, texts), 300)
        costly(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
