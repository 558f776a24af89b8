"""DiaLong.csv. Its authors describe what it holds, but not its columns or the form of its cells."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from statistics import fmean
from typing import Any

from ...core.conversations import TURN, Conversation, Session
from ...core.episodes import CHARACTERS_PER_TOKEN, Script
from ...core.tables import Row
from ..shapes import dialogue
from ..shapes.fields import find_column
from ..task import Task
from .cells import FALSE, LINE, TRUE, facts_in, labels_in, parsed, sessions_in, time_in, turns_in
from .proof import Reading, is_named

FACTS = "facts?|statements?|claims?"
SESSION = "session|sess|s"
TIME = "time|gap|elapsed|date|when|timestamp|later|since"
LEFTOVER = re.compile(r"(?i)\b(?:true|false|lines? ?#?\d)\b|\d\W*$|^\W*\d")
"""A label or a citation that was not taken off a fact."""
SAMPLED = 20


def scripts(task: Task, rows: Iterable[Row]) -> Iterator[Script]:
    table = [{name: parsed(cell) for name, cell in row.items()} for row in rows]
    table = [row for row in table if any(cell is not None for cell in row.values())]
    reading = Reading(task, table[0] if table else {})
    if {"dialogue", "true_facts", "false_facts"} <= task.fields.keys():
        reading.roles = dict(task.fields)
        conversations = dialogue.conversations_of(task, table, TURN)
    else:
        conversations = _conversations(table, reading)
    _prove(conversations, reading)
    return dialogue.scripts_of(task, conversations)


def _prove(conversations: list[Conversation], reading: Reading) -> None:
    sessions = [session for each in conversations for session in each.sessions]
    turns = [turn for session in sessions for turn in session.turns]
    facts = [fact for session in sessions for fact in session.facts]
    if not 1 / 4 <= sum(fact.true for fact in facts) / max(1, len(facts)) <= 3 / 4:
        reading.refuse("its true and false facts cannot be told apart.")
    if len(marked := [fact for fact in facts if LEFTOVER.search(fact.text)]) > len(facts) / 4:
        reading.refuse(f"its facts keep a label or a citation, as in {marked[0].text!r:.100}.")
    size, characters = len(conversations), sum(len(str(turn)) for turn in turns)
    reading.prove(
        {
            "conversations": (size, 100),
            "sessions in each": (len(sessions) / size, 4),
            "tokens in each": (characters / CHARACTERS_PER_TOKEN / size, 3700),
            "utterances in each": (len(turns) / size, 110),
            "facts in each": (len(facts) / size, 198),
        }
    )


def _conversations(table: Sequence[Row], reading: Reading) -> list[Conversation]:
    """Bring the table to the rows of each session of each conversation, and then read those."""
    if table and (_by_number(table[0]) or _side_by_side(table[0])):
        grouped = [[[each] for each in _by_number(row) or _side_by_side(row)] for row in table]
    else:
        grouped = _grouped(table, reading)
    sample = [rows[0] for sessions in grouped[:SAMPLED] for rows in sessions]
    reading.roles |= _roles(sample, reading)
    if not reading.roles["dialogue"]:
        reading.refuse("no column holds turns of the form 'Speaker: words'.")
    return [Conversation(tuple(_session(rows, reading) for rows in each)) for each in grouped]


def _by_number(row: Row) -> Sequence[Row]:
    """The sessions of a row whose columns are numbered, as `Session 2 True Facts` is."""
    families: dict[str, dict[int, Any]] = {}
    for name, cell in row.items():
        if number := re.search(r"(?<!\d)\d(?!\d)", re.sub(r"(?i)gpt\W?4", "", name)):
            family = re.sub(r"\d", "{n}", re.sub(r"(?i)gpt\W?4", "", name), count=1)
            families.setdefault(family, {})[int(number[0])] = cell
    numbers = sorted(max(families.values(), key=len, default={}))
    sessions = [{name: cells.get(n) for name, cells in families.items()} for n in numbers]
    return sessions if len(sessions) > 2 else []  # Two are the speakers.


def _side_by_side(row: Row) -> Sequence[Row]:
    """The sessions of a row whose cells each hold all the sessions."""
    parts = {name: each for name, cell in row.items() if (each := sessions_in(cell))}
    size = max((len(each) for each in parts.values() if any(map(_holds_turns, each))), default=0)
    return [
        dict(chain.from_iterable(_spread(n, each[at]) for n, each in parts.items() if each[at:]))
        for at in range(size)
    ]


def _holds_turns(part: object) -> bool:
    inner = part.values() if isinstance(part, dict) else [part]
    return any(turns_in(each)[1:] for each in inner)


def _spread(name: str, part: object) -> Iterable[tuple[str, Any]]:
    return part.items() if isinstance(part, dict) else [(name, part)]


def _grouped(table: Sequence[Row], reading: Reading) -> list[list[Sequence[Row]]]:
    """A session has one row, or a row for each fact. An empty id continues the one above it."""

    def ids(role: str, words: str, but: str) -> list[str]:
        short = [name for name in reading.sample if len(str(reading.sample[name])) < 60]
        named = [name for name in short if is_named(name, words) and not is_named(name, but)]
        name = reading.roles[role] = _given(role, reading, reading.sample) or next(
            iter(named), None
        )
        filled = [""]
        for row in table:
            filled.append(filled[-1] if row.get(name or "") is None else str(row[name or ""]))
        return filled[1:]

    sessions = ids("session", SESSION, f"{TIME}|tokens?|count")
    talks = ids("conversation", "conv\\w*|dialog\\w*|chat|data|sample", f"{SESSION}|tokens?")
    if not reading.roles["conversation"]:
        talks = ids("conversation", "id", SESSION)
    grouped: dict[str, dict[tuple[int, ...], list[Row]]] = {}
    for at, (row, talk, session) in enumerate(zip(table, talks, sessions, strict=True)):
        place = tuple(map(int, re.findall(r"\d+", session))) or (at,)
        grouped.setdefault(talk, {}).setdefault(place, []).append(row)
    return [[each[place] for place in sorted(each)] for each in grouped.values()]


def _given(role: str, reading: Reading, row: Row) -> str | None:
    if name := reading.task.fields.get(role):
        return find_column([name], list(row)) or reading.refuse(f"it has no column {name!r}.")
    return None


def _roles(sample: Sequence[Row], reading: Reading) -> dict[str, str | None]:
    """The file may also hold the original and the smoothed text. The extended is the longest."""
    names = list(dict.fromkeys(name for row in sample for name in row))
    length = {name: fmean(len(str(row.get(name) or "")) for row in sample) for name in names}

    def spoken(name: str) -> int:
        each = [turns_in(row.get(name)) for row in sample]
        is_talk = all(len({turn.speaker for turn in turns}) <= 4 for turns in each)
        return sum(len(turn.text) for turns in each for turn in turns) if is_talk else 0

    def named(words: str, *, but: str = "", cites: bool = False) -> str | None:
        found = [name for name in names if is_named(name, words)]
        found = [name for name in found if not is_named(name, f"num|count|total|{but}")]
        worded = [n for n in found if any(re.search("[a-z]{5}", str(r.get(n))) for r in sample)]
        if cites:
            citing = [name for name in found if is_named(name, LINE) and name not in worded]
            return next(iter(citing), None)
        return max(worded, key=lambda n: (not is_named(n, LINE), length[n]), default=None)

    talks = [
        name for name in names if not is_named(name, f"{FACTS}|{TRUE}|{FALSE}") and spoken(name)
    ]
    given = {role: _given(role, reading, dict.fromkeys(names)) for role in reading.task.fields}
    roles = {
        "dialogue": max(talks, key=spoken, default=None),
        "time": next((n for n in names if is_named(n, TIME) and 0 < length[n] < 60), None),
    }
    true, false = given.get("true_facts") or named(TRUE), given.get("false_facts") or named(FALSE)
    if false and true != false:  # Beside a column of false facts, plain "facts" are true.
        roles |= {"true_facts": true or named(FACTS, but=FALSE), "false_facts": false}
        roles |= {"true_lines": named(TRUE, cites=True), "false_lines": named(FALSE, cites=True)}
    else:
        labels = [n for n in names if all(labels_in(row.get(n)) for row in sample)]
        labels = [n for n in labels if is_named(n, f"labels?|answers?|key|truth|type|{TRUE}")]
        roles |= {
            "facts": named(FACTS, but="labels?|answers?|type"),
            "lines": named(LINE, cites=True),
        }
        roles["labels"] = next(iter(labels), None)
    return roles | {role: name for role, name in given.items() if role in roles}


def _session(rows: Sequence[Row], reading: Reading) -> Session:
    def cell(row: Row, role: str) -> Any:
        return row.get(reading.roles.get(role) or "")

    talk = next((cell(row, "dialogue") for row in rows if cell(row, "dialogue")), None)
    if not (turns := turns_in(talk)):
        reading.refuse(f"a session has no turns, but {talk!r:.100}.")
    facts = [
        fact
        for row in rows
        for said, lines, true in (
            ("true_facts", "true_lines", True),
            ("false_facts", "false_lines", False),
            ("facts", "lines", None),
        )
        for fact in facts_in(cell(row, said), true, cell(row, lines), cell(row, "labels"))
    ]
    if any(fact.true is None for fact in facts):
        reading.refuse("its true and false facts cannot be told apart.")
    time = cell(rows[0], "time")
    return Session(turns, tuple(facts), time_in(talk) if time is None else str(time))
