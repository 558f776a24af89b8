"""The conversations that `make-dialong` starts from: Multi-Session Chat, or the native form."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ...core.conversations import Conversation, Session
from ...core.errors import BenchError
from ...core.text import Turn
from ...suites.shapes.dialogue import native
from ...validator.jsonl import Lines
from ...validator.problems import Findings
from ...validator.validation import InvalidSubmission


def read_conversations(source: Path) -> list[Conversation]:
    """Read a file, or a folder of `.jsonl` files.

    Multi-Session Chat has one file for each session, in the order of their names. Its sessions
    are joined into conversations on `initial_data_id`.
    """
    files = sorted(source.glob("*.jsonl"), key=_numbered) if source.is_dir() else [source]
    conversations: list[Conversation] = []
    chats: dict[str, list[Session]] = {}
    for file in files:
        findings = Findings(file)
        for line, row in Lines(file, findings):
            where = f"{file}, line {line}"
            if "sessions" in row:
                conversations.append(native(row, where))
            else:
                session = _msc_session(row, where)
                chats.setdefault(str(row["initial_data_id"]), []).append(session)
        if findings.failed:
            raise BenchError(str(InvalidSubmission(findings.problems)))
    conversations += [Conversation(tuple(sessions)) for sessions in chats.values()]
    if not any(conversation.sessions for conversation in conversations):
        raise BenchError(f"{source} holds no conversation in a .jsonl file.")
    return conversations


def _numbered(file: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), file.name)


def _msc_session(row: dict[str, Any], where: str) -> Session:
    turns = row.get("dialog")
    is_dialog = isinstance(turns, list) and all(isinstance(t, dict) and "text" in t for t in turns)
    if not turns or not is_dialog or "initial_data_id" not in row:
        raise BenchError(
            f"{where}: expected `sessions` (the native form), or `dialog` and `initial_data_id` "
            f"(Multi-Session Chat). Keys found: {', '.join(row)}."
        )
    speakers = {"bot_0": "Speaker 1", "bot_1": "Speaker 2"}
    return Session(
        tuple(
            Turn(speakers.get(str(turn.get("id")), f"Speaker {number % 2 + 1}"), str(turn["text"]))
            for number, turn in enumerate(turns)
        )
    )
