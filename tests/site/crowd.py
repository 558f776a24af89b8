"""Made-up entries that strain the pages: sixty with long names, families, ties and odd costs."""

import random
from pathlib import Path

import yaml

from longturn.suites import answer_key, load_suite
from support import right_rows, write_rows

FORGETTING = range(22, 60)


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
    """The first 22 do best and forget nothing. Entries 0 to 8 are three families."""
    far = {
        q.id
        for t in load_suite("demo").select()
        for q in answer_key(t).questions
        if q.distance > 1000
    }
    right = right_rows()
    for number in range(60):
        draw, rows = random.Random(number), []
        for at, row in enumerate(right):
            skill = 0.95 - number / 100 - 0.6 * (number in FORGETTING and row["id"] in far)
            wrong = [] if isinstance(row["prediction"], list) else f"wrong {draw.random()}"
            usage = {"latency_s": 0 if number == 30 else 1.2 ** (number * 7 % 60) / 100}
            usage |= {"input_tokens": 100 * (60 - number)} if number != 1 or at < 5 else {}
            answer = row["prediction"] if draw.random() < skill else wrong
            rows.append(row | {"prediction": answer, "usage": usage})
        family = {"family": f"family-{number % 3}", "budget": [0.5, 0.1, 0.02][number // 3 % 3]}
        authors = ["José Núñez"] if number == 7 else ["Longturn"]
        write_entry(root, name_of(number), rows, authors=authors, **family if number < 9 else {})
