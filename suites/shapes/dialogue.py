"""DiaLong's memory task, as we read it (github.com/sameraslan/DiaLong).

An episode reads up to eight sessions. After each one it asks, for every session so far, which of
about 40 facts are true. Half of them are.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, count

import msgspec

from ...core.conversations import FORMER_TURN, SESSIONS, TURN, Conversation, Session
from ...core.episodes import Script
from ...core.errors import BenchError
from ...core.rows import Row, plain
from ...core.seeded import Seeded
from ..task import Task
from .dialogue_table import NEEDED, conversations_of
from .shape import Shape

FACTS_EACH_WAY = 20
SPARE_NAMES = ("Robin", "Casey", "Morgan", "Quinn", "Avery", "Rowan")


def scripts(task: Task, rows: Iterable[Row], opening: re.Pattern[str] = TURN) -> Iterator[Script]:
    rows = list(rows)
    if rows and "sessions" in rows[0] and not task.fields:
        conversations = [native(row, f"{task.id}, row {n}") for n, row in enumerate(rows)]
    else:
        conversations = conversations_of(task, rows, opening)
    for number, conversation in enumerate(conversations):
        sessions = list(conversation.sessions)
        if len(conversations) > 1:
            sessions += _continuation(
                conversation, conversations[(number + 1) % len(conversations)]
            )
        yield _script(task, number, sessions[:SESSIONS])


def native(row: Row, where: str) -> Conversation:
    """Read a row of the native form."""
    try:
        return msgspec.convert(plain(row), Conversation, strict=False)
    except msgspec.ValidationError as error:
        raise BenchError(f"{where}: {error}. See docs/formats.md for the native form.") from None


def _continuation(first: Conversation, second: Conversation) -> list[Session]:
    """Return the second conversation's sessions, under names that neither conversation uses."""
    taken = {*first.speakers, *second.speakers}
    spare = (n for n in chain(SPARE_NAMES, (f"Guest {n}" for n in count(1))) if n not in taken)
    names = dict(zip(second.speakers, spare, strict=False))
    return [session.renamed(names) for session in second.sessions]


def _script(task: Task, row: int, sessions: list[Session]) -> Script:
    script = Script(row)
    for read, session in enumerate(sessions, 1):
        script.read(session.shown(read))
        for source in range(1 if task.probe == "first" else read):
            _probe(script, sessions[source], source, Seeded(f"probe/{row}/{read}/{source}"))
    return script


def _probe(script: Script, session: Session, source: int, random: Seeded) -> None:
    true = [fact for fact in session.facts if fact.true]
    false = [fact for fact in session.facts if not fact.true]
    each_way = min(len(true), len(false), FACTS_EACH_WAY)
    if not each_way:
        return
    facts = random.shuffled(random.sample(true, each_way) + random.sample(false, each_way))
    cited = {fact.line for fact in facts}
    lines = [str(turn) for number, turn in enumerate(session.turns, 1) if number in cited]
    script.ask(
        f"Which of these statements about session {source + 1} are true?",
        [number for number, fact in enumerate(facts, 1) if fact.true],
        source=source,
        evidence=[] if None in cited else lines,
        facts=[fact.text for fact in facts],
        sessions=len(script.texts),
    )


DIALOGUE = Shape(scripts, columns=NEEDED, former_scripts=partial(scripts, opening=FORMER_TURN))
