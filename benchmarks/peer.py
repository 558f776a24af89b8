"""The script that a researcher would write, for `board.py` to time.

It uses `datasets`, `jsonschema`, `rouge-score` and `scipy.stats.bootstrap`. It gives each task's
metrics with 10,000 draws of its episodes, and neither slices nor ranks.

python benchmarks/peer.py REFERENCES SUBMISSIONS
"""

from __future__ import annotations

import json
import re
import string
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import datasets
import jsonschema
import numpy as np
from nltk.stem.porter import PorterStemmer
from rouge_score.rouge_scorer import RougeScorer
from scipy.stats import bootstrap

from longturn.core.text.words import FUNCTION_WORDS

Rows = list[dict[str, Any]]
Parts = dict[str, Any]
SCHEMA = Path(__file__).parent.parent / "validator/schemas/prediction.schema.json"
SCORER = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)
STEMMER = PorterStemmer()


def niah(rows: Rows, answers: list[str]) -> Parts:
    found = [
        np.mean([each.lower() in answer[:1000].lower() for each in row["answers"]])
        for row, answer in zip(rows, answers, strict=True)
    ]
    return {"recall": (found, 1)}


def qasper(rows: Rows, answers: list[str]) -> Parts:
    def tokens(text: str) -> Counter[str]:
        bare = "".join(c for c in text.lower() if c not in string.punctuation)
        return Counter(re.sub(r"\b(a|an|the)\b", " ", bare).split())

    def f1(ours: Counter[str], theirs: Counter[str]) -> float:
        return 2 * (ours & theirs).total() / max(1, ours.total() + theirs.total())

    pairs = zip(rows, map(tokens, answers), strict=True)
    return {"f1": ([max(f1(a, tokens(each)) for each in row["answers"]) for row, a in pairs], 1)}


def qmsum(rows: Rows, answers: list[str]) -> Parts:
    each = [SCORER.score_multi(row["answers"], a) for row, a in zip(rows, answers, strict=True)]
    scores = {name: [one[name].fmeasure for one in each] for name in each[0]}
    scores["rouge"] = np.cbrt(np.prod(list(scores.values()), 0))
    return {name: (values, 1) for name, values in scores.items()}


def prefeval(rows: Rows, answers: list[str]) -> Parts:
    def stems(text: str) -> set[str]:
        words = set(re.findall(r"[^\W_]+", text.lower())) - FUNCTION_WORDS
        return {STEMMER.stem(word) if len(word) > 3 else word for word in words}

    wanted = [stems(row["answers"][0]) - stems(row["question"]) for row in rows]
    replies = [stems(answer[:2500]) for answer in answers]
    recall = np.array([[len(reply & each) / len(each) for each in wanted] for reply in replies])
    chance = (recall.sum(1) - recall.diagonal()) / (len(rows) - 1)
    return {"preference_recall": ((recall.diagonal() - chance) / (1 - chance), 1)}


def locomo(rows: Rows, answers: list[list[int]]) -> Parts:
    sets = [(set(map(int, row["answers"])), set(a)) for row, a in zip(rows, answers, strict=True)]
    hits, true, claimed = np.array([(len(t & c), len(t), len(c)) for t, c in sets]).T
    facts = np.array([row["facts"] for row in rows])
    return {
        "accuracy": (facts - true - claimed + 2 * hits, facts),
        "precision": (hits, claimed),
        "recall": (hits, true),
        "f1": (2 * hits, true + claimed),
    }


def estimate(episodes: np.ndarray, numerators: Any, denominators: Any) -> list[float]:
    def ratio(top: np.ndarray, bottom: np.ndarray, axis: int = -1) -> np.ndarray:
        return 100 * top.sum(axis) / bottom.sum(axis)

    sums = [
        np.bincount(episodes, np.broadcast_to(x, len(episodes))) for x in (numerators, denominators)
    ]
    drawn = bootstrap(sums, ratio, paired=True, n_resamples=10_000, method="percentile", rng=0)
    return [float(ratio(*sums)), *drawn.confidence_interval]


def main(references: Path, submissions: Path) -> None:
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))
    options = {"split": "train", "cache_dir": str(references / "arrow")}
    tasks = {
        task: list(
            datasets.load_dataset("json", data_files=f"{references}/{task.__name__}", **options)
        )
        for task in (niah, qasper, qmsum, prefeval, locomo)
    }
    board: dict[str, dict[str, Any]] = {}
    for file in sorted(submissions.glob("*/*/predictions.jsonl")):
        predictions = {}
        for line in file.read_bytes().splitlines():
            validator.validate(row := json.loads(line))
            predictions[row["id"]] = row["prediction"]
        for task, rows in tasks.items():
            episodes = np.array([row["episode"] for row in rows])
            parts = task(rows, [predictions[row["id"]] for row in rows])
            scores = {name: estimate(episodes, *each) for name, each in parts.items()}
            board.setdefault(file.parent.name, {})[task.__name__] = scores
    print(json.dumps(board))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
