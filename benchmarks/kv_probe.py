"""A 40-fact probe beside the `kv-ivf` of commit 94cf238 on the same prefill.

That one gave each fact a forward pass of its own. RELEASED is a checkout of it.
It is timed between two runs of today's.

python benchmarks/kv_probe.py SOURCES RELEASED [HAY_TOKENS]
"""

from __future__ import annotations

import sys
import time
from importlib import import_module
from pathlib import Path
from statistics import fmean
from types import ModuleType
from typing import Any

import torch
from kv_prefill import SMOL, haystack, opening, prefill
from transformers import AttentionInterface

from longturn.baselines.kv_ivf import KvIvf
from longturn.baselines.local import context
from longturn.runner import Question


def load_released(checkout: str) -> Any:
    """Load the released package, and register its attention, under names that ours do not use."""
    sys.modules["released"] = ModuleType("released")
    sys.modules["released"].__path__ = [checkout]
    package = import_module("released.baselines.kv_ivf")
    package.checkpoint.ATTENTION = "released"
    AttentionInterface.register("released", package.context._attention)
    AttentionInterface.register(context.ATTENTION, context._attention)
    return package


@torch.inference_mode()
def share_prefill(today: KvIvf, released: Any, package: Any) -> None:
    released._tokens = today._reader.tokens[len(released._checkpoint.opening) :]
    released._context = package.context.Context(released._checkpoint.model)
    released._context.layers = [
        package.prefix.Prefix(*(t[:, : p.length].clone() for t in (p.keys, p.values)), p.length)
        for p in today._context.layers
    ]
    released._context.index()
    today._prefilled()


def probe_of(needles: dict[str, str]) -> Question:
    """Twenty true facts, which are the needles, and twenty that give each the next one's number."""
    nouns, values = list(needles), list(needles.values())
    facts = (f"{opening(nouns[n])} {values[n + wrong]}." for n in range(20) for wrong in (0, 1))
    return Question("", "dialong", "", tuple(facts), "", 1)


def main(sources: str, checkout: str, tokens: str = "7600") -> None:
    package = load_released(checkout)
    systems = {"released": package.KvIvf(model=SMOL), "today": (today := KvIvf(model=SMOL))}
    text, needles = haystack(today, Path(sources), int(tokens))
    prefill(today, text)
    share_prefill(today, systems["released"], package)
    seconds: dict[str, list[float]] = {name: [] for name in systems}
    believed = {}
    for name in ("today", "released", "today"):
        start = time.perf_counter()
        believed[name] = set(systems[name].answer(probe_of(needles)).prediction)
        seconds[name].append(time.perf_counter() - start)
        print(f"{name:9}{seconds[name][-1]:6.1f} s, {len(believed[name])} believed")
    ratio = fmean(seconds["today"]) / fmean(seconds["released"])
    differ = len(believed["today"] ^ believed["released"])
    print(f"{len(today._reader.tokens):,} tokens: {ratio:.2f} of the time, {differ} answers differ")


if __name__ == "__main__":
    main(*sys.argv[1:])
