"""DiaLong's memory task, as we read it (github.com/sameraslan/DiaLong).

An episode reads up to eight sessions. After each one it asks, for every session so far, which of
about 40 facts are true. Half of them are.

In a cell of a CSV, a time or an aside may stand beside a speaker's name, as in `10:33 - Bob: ok`.
It stays in the text, and so does any line before the first speaker. List marks, and a closing
citation such as `(line 3)`, are taken off a fact.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, takewhile
from unicodedata import normalize

import msgspec

from ...core.conversations import SESSIONS, TURN, Conversation, Session, parse_fact, parse_turns
from ...core.episodes import Script, Turn
from ...core.errors import BenchError
from ...core.seeded import Seeded
from ...core.tables import Row, cell_list, plain
from ..task import Task
from .fields import Fields, Shape, find_column, how_to_edit, no_column

FACTS_EACH_WAY = 20
SPARE_NAMES = ("Robin", "Casey", "Morgan", "Quinn", "Avery", "Rowan")


USUAL = {
    "conversation": ["conversation_id", "conversation"],
    "session": ["session_id", "session"],
    "time": ["time"],
    "dialogue": ["dialogue"],
    "true_facts": ["true_facts"],
    "false_facts": ["false_facts"],
}
NEEDED = ("dialogue", "true_facts", "false_facts")
FIELDS = (
    '  fields = { conversation = "…", dialogue = "…", true_facts = "…", false_facts = "…" }\n'
    "for a row per session, or, for a row per conversation, with {n} for the session:\n"
    '  fields = { dialogue = "Text {n}", true_facts = "True {n}", false_facts = "False {n}" }'
)


def scripts(task: Task, rows: Iterable[Row], opening: re.Pattern[str] = TURN) -> Iterator[Script]:
    rows = list(rows)
    if rows and "sessions" in rows[0] and not task.fields:
        conversations = [native(row, f"{task.id}, row {n}") for n, row in enumerate(rows)]
    else:
        conversations = conversations_of(task, rows, opening)
    return scripts_of(task, conversations)


def scripts_of(task: Task, conversations: Sequence[Conversation]) -> Iterator[Script]:
    for number, conversation in enumerate(conversations):
        sessions = list(conversation.sessions)
        if len(conversations) > 1:
            sessions += _continuation(
                conversation, conversations[(number + 1) % len(conversations)]
            )
        script = _script(task, number, sessions[:SESSIONS])
        script.overlaps = len(script.texts) > len(conversation.sessions)
        yield script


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


def conversations_of(
    task: Task, rows: Sequence[Row], opening: re.Pattern[str]
) -> list[Conversation]:
    """If the dialogue's column name holds `{n}`, each row is a conversation and n its session."""
    if not rows:
        return []
    table = _Table(Fields(task, USUAL), list(rows[0]), opening)
    filled = [(number, row) for number, row in enumerate(rows) if any(map(_text, row.values()))]
    if "{n}" in task.fields.get("dialogue", ""):
        return [table.conversation(row, number) for number, row in filled]

    table.require("conversation")
    grouped: dict[str, list[tuple[int, Row]]] = {}
    for number, row in filled:
        if not (name := normalize("NFKC", table.cell(row, "conversation"))):
            raise table.fields.error(number, "the conversation's cell is empty. Fill it in.")
        grouped.setdefault(name, []).append((number, row))
    return [table.joined(group) for group in grouped.values()]


@dataclass(frozen=True)
class _Table:
    fields: Fields
    columns: list[str]
    opening: re.Pattern[str]
    """The pattern of a line that opens a turn."""

    def column(self, role: str, n: int = 1) -> str | None:
        names = (name.replace("{n}", str(n)) for name in self.fields.names(role))
        return find_column(names, self.columns)

    def cell(self, row: Row, role: str, n: int = 1) -> str:
        return _text(row.get(self.column(role, n) or ""))

    def require(self, role: str, n: int = 1) -> None:
        if self.column(role, n) is None:
            task, names = self.fields.task, self.fields.names(role)[:1]
            raise no_column(task, role, names, self.columns, f"{how_to_edit(task)}\n{FIELDS}")

    def conversation(self, row: Row, number: int) -> Conversation:
        self.require("dialogue")
        present = takewhile(lambda n: self.column("dialogue", n), count(1))
        held = [n for n in present if any(self.cell(row, role, n) for role in NEEDED)]
        return Conversation(tuple(self.session(row, number, n) for n in held))

    def joined(self, rows: list[tuple[int, Row]]) -> Conversation:
        """Join sessions in the order of their numbers or, if any lacks one, of the file."""
        numbers = [re.findall(r"\d+", self.cell(row, "session")) for _, row in rows]
        if all(numbers):
            places = [tuple(map(int, number)) for number in numbers]
            if len(set(places)) < len(places):
                raise self.fields.error(rows[0][0], "its conversation has a session number twice.")
            rows = [rows[places.index(place)] for place in sorted(places)]
        return Conversation(tuple(self.session(row, number) for number, row in rows))

    def session(self, row: Row, number: int, n: int = 1) -> Session:
        for role in [*NEEDED, *self.fields.task.fields]:
            self.require(role, n)
        turns = _turns(_items(self.cell(row, "dialogue", n)), self.opening)
        if not turns:
            raise self.fields.error(
                number, "the dialogue has no line of the form 'Speaker: words'."
            )
        facts = [
            parse_fact(item, true)
            for role, true in (("true_facts", True), ("false_facts", False))
            for line in _items(self.cell(row, role, n))
            for item in numbered_in(line)
        ]
        return Session(turns, tuple(facts), self.cell(row, "time", n) or None)


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).replace("\xa0", " ").strip()


def _items(cell: str) -> list[str]:
    """Split a cell into its lines, or into the strings of the Python or JSON list in it."""
    listed = cell_list(cell)
    items = cell.splitlines() if listed == [cell] else listed
    return [text for item in items if (text := _text(item))]


def _turns(items: list[str], opening: re.Pattern[str]) -> tuple[Turn, ...]:
    """Any lines before the first speaker, such as a heading, go in brackets in the first turn."""
    text = "\n".join(items)
    turns, lines = parse_turns(text, opening), filter(None, map(str.strip, text.splitlines()))
    heading = " ".join(takewhile(lambda line: not opening.fullmatch(line), lines))
    if not (turns and heading):
        return turns
    return Turn(turns[0].speaker, f"[{heading}] {turns[0].text}"), *turns[1:]


def numbered_in(line: str) -> list[str]:
    """Split `1. One fact. 2. Another.` in two. Only the next number in order starts a fact."""
    if not (opening := re.match(r"(\d+)([.)])\s", line)):
        return [line]
    first, *rest = re.split(
        rf"\s+(?={int(opening[1]) + 1}{re.escape(opening[2])}\s+\S)", line, maxsplit=1
    )
    return [first, *(fact for each in rest for fact in numbered_in(each))]


DIALOGUE = Shape(scripts, columns=NEEDED)
