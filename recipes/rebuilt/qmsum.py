"""Query-based summaries of meetings: QMSum's test set (Zhong et al. 2021)."""

from __future__ import annotations

import json
from collections.abc import Iterator

from ...core.rows import Row
from ...core.text import Text, Turn
from ..groups import Document, grouped_rows
from ..sources import Sources


def rows(sources: Sources) -> Iterator[Row]:
    lines = filter(str.strip, sources.text("qmsum/test.jsonl").split("\n"))
    meetings = [_meeting(number, json.loads(line)) for number, line in enumerate(lines)]
    return grouped_rows(meetings, "qmsum")


def _meeting(number: int, meeting: Row) -> Document:
    turns = [Turn(turn["speaker"], turn["content"]) for turn in meeting["meeting_transcripts"]]
    questions = [
        {
            "question": entry["query"],
            "answers": [entry["answer"]],
            "evidence": [
                Text.spoken(turns[int(first) : int(last) + 1])
                for first, last in entry.get("relevant_text_span", [])
            ],
        }
        for entry in meeting["general_query_list"] + meeting["specific_query_list"]
    ]
    return Document(f"meeting-{number}", Text.spoken(turns), questions)
