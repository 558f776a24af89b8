"""LoCoMo's own task: read a conversation a session at a time, then answer its questions."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...core.episodes import Script
from ...core.rows import Row
from ...tasks.metrics.locomo_f1 import scored_reference
from ..sources import Sources
from .source import Sample, samples

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
"""Category 5 holds the questions that have no answer. It is left out, as in published runs."""


def is_left_out(row: Row) -> bool:
    """Whether a row of another harness's run answers a question of category 5."""
    cells = {str(name).strip().lower(): str(cell).strip().lower() for name, cell in row.items()}
    return cells.get("category") in ("5", "5.0", "adversarial")


def scripts(sources: Sources) -> Iterator[Script]:
    disputed = {
        error["question_id"]
        for error in sources.json("locomo/errors.json")
        if error["error_type"] != "WRONG_CITATION"
    }
    for row, sample in enumerate(samples(sources)):
        script = Script(row)
        for number, session in enumerate(sample.sessions, 1):
            script.read(session.shown(number))
        for number, question in enumerate(sample.questions):
            if category := CATEGORIES.get(question["category"]):
                cited = _cited_turns(question, sample)
                source = min(cited, default=None)
                script.ask(
                    question["question"],
                    [scored_reference(str(question["answer"]), category)],
                    source=source,
                    evidence=[] if source is None else cited[source][:1],
                    cited=cited,
                    category=category,
                    slices=["disputed" if f"locomo_{row}_qa{number}" in disputed else "undisputed"],
                )
        yield script


def _cited_turns(question: Row, sample: Sample) -> dict[int, list[str]]:
    """The turns that a question cites, in order, under the number of their session, from 0.

    "D3:7" is turn 7 of session 3. Nine questions run several citations together, mistype one or
    cite a turn that does not exist, and four cite nothing.
    """
    cited = re.findall(r"D:?(\d+):(\d+)", " ".join(question["evidence"]))
    turns: dict[int, list[str]] = {}
    for session, turn in sorted((int(s) - 1, int(t) - 1) for s, t in cited):
        if session < len(sample.sessions) and turn < len(sample.sessions[session].turns):
            turns.setdefault(session, []).append(str(sample.sessions[session].turns[turn]))
    return turns
