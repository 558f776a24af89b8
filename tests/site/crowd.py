"""Made-up entries that strain the pages: sixty with long names, families, ties and odd costs."""

import random
import shutil
from pathlib import Path

import yaml

from longturn.suites.cache import answer_key
from longturn.suites.suite import load_suite
from support import CHECKOUT, right_rows, write_rows

FAMILIES, BUDGETS = 10, (0.5, 0.2, 0.1, 0.02)
FORGETTING = range(22, 60)
SOME_INPUT_TOKENS, SOME_OUTPUT_TOKENS, ZERO_COSTS = 50, 51, 52


def name_of(number):
    return f"a-method-with-a-really-long-name-that-goes-on-and-on-v1.x-{number:02}"


def write_entry(root, name, rows, suite="demo", **fields):
    folder = Path(root, suite, name)
    write_rows(rows, folder / "predictions.jsonl")
    prints = {row["id"].split("/")[1]: row["fingerprint"] for row in rows}
    about = {"format": 1, "name": name, "suite": suite, "fingerprints": prints, "model": "none"}
    about |= {"method": "made up for a test", "authors": ["Longturn"], "date": "2026-01-02"}
    (folder / "submission.yaml").write_text(yaml.safe_dump(about | fields))
    return folder


def write_crowd(root):
    """The first 22 do best and forget nothing. The first 40 are ten families of four budgets."""
    tasks = load_suite("demo").select()
    far = {q.id for task in tasks for q in answer_key(task).questions if q.distance > 1000}
    right = right_rows()
    for number in range(60):
        draw, rows = random.Random(number), []
        for at, row in enumerate(right):
            skill = 0.95 - number / 100 - 0.6 * (number in FORGETTING and row["id"] in far)
            wrong = [] if isinstance(row["prediction"], list) else f"wrong {draw.random()}"
            answer = row["prediction"] if draw.random() < skill else wrong
            rows.append(row | {"prediction": answer, "usage": _usage(number, at)})
        about = {"authors": ["José Núñez"]} if number == 7 else {}
        if number < FAMILIES * len(BUDGETS):
            step, family = divmod(number, FAMILIES)
            about |= {"family": f"family-{family}", "budget": BUDGETS[step]}
        write_entry(root, name_of(number), rows, **about)


def _usage(number, question):
    usage = {"latency_s": 8 * 0.97**number, "input_tokens": 100 * (60 - number), "output_tokens": 9}
    if question >= 5 and number in (SOME_INPUT_TOKENS, SOME_OUTPUT_TOKENS):
        del usage["input_tokens" if number == SOME_INPUT_TOKENS else "output_tokens"]
    return dict.fromkeys(usage, 0) if number == ZERO_COSTS else usage


def write_crowded_board(root):
    """The crowd, some real entries, and a few odd ones that have only one task."""
    write_crowd(root)
    for name in ("kv-ivf", "bm25-window", "floor", "shortcut"):
        shutil.copytree(CHECKOUT / "submissions/demo" / name, Path(root, "demo", name))
    rows = right_rows("prefeval")
    shifted = [row | {"prediction": rows[at - 1]["prediction"]} for at, row in enumerate(rows)]
    shifted[0] |= {"prediction": "word " * 400, "note": "cut"}
    authors = ["Turing, Alan", "Hopper, Grace"]
    write_entry(root, "odd", shifted, description="وصف النظام (v2)", authors=authors)
    write_entry(root, "ties", rows[:9] + [row | {"prediction": ""} for row in rows[9:]])
    write_entry(root, "blank", [row | {"prediction": ""} for row in rows])
