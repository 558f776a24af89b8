"""`shortcut`: the control. It has no model, keeps notes on under 2% of the context, and plays the
best trick that we know for each type of task. What it scores there needs next to no memory."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ..core.episodes import Text
from ..core.prediction import Answer
from ..core.text.words import FUNCTION_WORDS, WORD, content_stems
from ..recipes.errands.dialogues import DATE_WORDS, PLACE_KINDS
from ..runner.system import Question
from ..tasks.forms.free_text import UNKNOWN
from .memories.passages import bytes_of, passages_of, sentences
from .memories.quoting import YES_OR_NO, quoted_answer

KEPT_SHARE = 0.019
LATEST_TURNS = 80
"""These are enough, since the official histories state their preference 30 exchanges back."""
VALUE = re.compile(r"\b(?:\d{5,}|[0-9a-f]{8}-[0-9a-f-]{27})\b")
FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
PREFERS = re.compile(
    r"\b(?:prefer|dislike|avoid|aversion|allerg|hate|refuse|only|strict|never|can't|cannot|don't|not)"
)
SUMMARY = (
    "{subject}. Project Manager thought that the remote control should be easy to use, and User "
    "Interface and Industrial Designer agreed that it would be a problem for the {0}. The team "
    "also discussed the {1} of the {2} in the meeting, and they decided to have a {3}."
)
"""Most of QMSum's meetings design a remote control."""


PLACE = re.compile(rf"[A-Z][a-z]+ [A-Z][a-z]+ (?:{'|'.join(PLACE_KINDS.values())})\b")
PHONE = re.compile(r"\d{3}-555-01\d\d")
FARE = re.compile(r"\$\d\d?\.\d\d")
ASKS_FOR_THE_LATEST = re.compile(r"\b(?:recent|latest|newest)\b")
ASKS_FOR_ALL = re.compile(r"\b(?:all|every)\b")
PHONES_KEPT = 3


class Shortcut:
    def describe(self) -> dict[str, Any]:
        return {
            "model": "none",
            "method": "heuristics that keep 2% of the text and a chat's first session",
            "budget": 0.02,
        }

    def reset(self) -> None:
        self.notes: list[str] = []
        self.opening: Text | None = None
        """The first session is kept until another text comes."""
        self.said: dict[str, bool] = {}
        """For each fact that it has judged, whether it called that fact true."""
        self.values = LastValues()
        self._read = 0

    def read(self, text: str) -> None:
        text = Text.of(text)
        self.opening = text if text.time and not self._read else None
        self._read += bytes_of([text])
        self.values.read(text, KEPT_SHARE * self._read)
        if self.values.is_errands:
            self.notes = self.values.notes
        else:
            room = KEPT_SHARE * self._read - bytes_of(self.notes)
            self.notes += _notes_on(text, int(room), self.notes)

    def answer(self, question: Question) -> Answer:
        trick = TRICKS.get(question.type) or TRICKS_BY_FORM.get(question.form)
        answer = Answer(trick(self, question)) if trick else question.guess
        kept = bytes_of([*self.notes, self.opening or ""])
        usage = {
            "memory_bytes": kept,
            "attended_share": round(min(1, kept / max(1, self._read)), 5),
        }
        return replace(answer, usage=usage)


def _notes_on(text: Text, room: int, earlier: list[str]) -> list[str]:
    """Note a document's needles, what a user says of themselves, or a talk's date and keywords."""
    if not text.turns:
        return list(_fitting(_needles(text), room))
    if any(turn.speaker.lower() == "user" for turn in text.turns):
        return list(_fitting(_about_the_user(text), room))
    date = [f"{text.time.rpartition(' on ')[2]}:"] if text.time else []
    return [" ".join(_fitting(iter([*date, *_keywords(text, earlier)]), room))]


def _fitting(notes: Iterator[str], room: int) -> Iterator[str]:
    for note in notes:
        if (size := bytes_of([note]) + 1) <= room:
            room -= size
            yield note


def _needles(text: str) -> Iterator[str]:
    for sentence in sentences(text):
        if values := VALUE.findall(sentence):
            key = max(re.findall(r"[^\W\d][\w-]*", VALUE.sub("", sentence)), key=len, default="")
            yield " ".join([key, *values])


def _about_the_user(text: Text) -> Iterator[str]:
    turns = [
        turn for turn in reversed(text.turns[-LATEST_TURNS:]) if turn.speaker.lower() == "user"
    ]
    said = [s for turn in turns for s in sentences(turn.text)[:2] if FIRST_PERSON.search(s)]
    for sentence in sorted(said, key=lambda s: (not PREFERS.search(s), "?" in s)):
        yield " ".join(_content_words(sentence))


def _content_words(text: str) -> list[str]:
    return [word for word in WORD.findall(text.lower()) if word not in FUNCTION_WORDS]


def _keywords(text: Text, earlier: list[str]) -> list[str]:
    """The text's commonest words. A word counts for less if earlier notes have it."""
    said = " ".join(re.sub(r"[\[{].*?[\]}]", "", turn.text) for turn in text.turns)
    names = {turn.speaker.lower() for turn in text.turns}
    counts = Counter(word for word in _content_words(said) if len(word) > 4 and word not in names)
    noted = Counter(" ".join(earlier).split())
    return sorted(counts, key=lambda word: -(counts[word] ** 2) / (1 + noted[word]))


def _shared(question: str, notes: list[str]) -> list[int]:
    asked = set(content_stems(question))
    return [len(asked.intersection(content_stems(note))) for note in notes]


def _look_up(system: Shortcut, question: Question) -> str:
    shared = _shared(question.text, system.notes)
    best = (note for note, count in zip(system.notes, shared, strict=True) if count == max(shared))
    return " ".join(value for note in best for value in VALUE.findall(note))


def _best_note(system: Shortcut, question: Question) -> str:
    shared = _shared(question.text, system.notes)
    return system.notes[shared.index(max(shared))] if any(shared) else ""


def _note_or_refusal(system: Shortcut, question: Question) -> str:
    """Where a whole history has one question, as in LongMemEval, declining pays more than notes."""
    return UNKNOWN if question.is_alone else _best_note(system, question)


def _every_note(system: Shortcut, question: Question) -> str:
    return " ".join(dict.fromkeys(" ".join(system.notes).split()))


def _commonest_answer(system: Shortcut, question: Question) -> str:
    return "Yes" if YES_OR_NO.match(question.text) else "Unanswerable"


def _stock_summary(system: Shortcut, question: Question) -> str:
    subject = re.sub(r"(?i)^(?:summari[sz]e|what|why|how)(?: did| was| were)?\b", "", question.text)
    keywords = " ".join(system.notes[-1:]).split()
    return SUMMARY.format(*keywords, *["project"] * 4, subject=subject.strip(" .?"))


def _last_values(system: Shortcut, question: Question) -> str:
    return system.values.answer(question)


def _first_verdict(system: Shortcut, question: Question) -> list[int]:
    """Judge the facts while the first session is still kept, and repeat that when they come again.

    Any other fact is believed if it has two of a note's keywords.
    """
    if system.opening:
        passages = passages_of(system.opening)
        everywhere = [range(len(passages))] * len(question.facts)
        true = set(quoted_answer(question, everywhere, passages).prediction)
        system.said |= {fact: n in true for n, fact in enumerate(question.facts, 1)}
    # A probe holds all of its false facts, and only some of its true ones.
    unseen = {
        f: bool(system.said) or max(_shared(f, system.notes), default=0) > 1 for f in question.facts
    }
    return [n for n, fact in enumerate(question.facts, 1) if system.said.get(fact, unseen[fact])]


TRICKS: dict[str, Callable[[Shortcut, Question], str | list[int]]] = {
    "niah": _look_up,
    "qasper": _commonest_answer,
    "qmsum": _stock_summary,
    "prefeval": _every_note,
    "dialong": _first_verdict,
    "qa": _note_or_refusal,
    "values": _last_values,
}
"""The trick for each task type."""
TRICKS_BY_FORM = {"text": _best_note}
"""Other types get the trick for their form of answer. If that has none, the control guesses."""


class LastValues:
    """Keeps the last fare, and for each kind of place the last date and phone numbers."""

    def __init__(self) -> None:
        self.is_errands = False
        self._kept: dict[tuple[str, str], list[str]] = {}
        """The values, by their kind and their kind of place. The latest to change come last."""

    @property
    def notes(self) -> list[str]:
        return [" ".join([*key, *values]) for key, values in self._kept.items()]

    def read(self, text: Text, room: float) -> None:
        """`room` is how many bytes the notes may take. The oldest ones are dropped to fit it."""
        self.is_errands = self.is_errands or bool(text.time and PHONE.search(text))
        if not self.is_errands or not text.time:
            return
        places = set(PLACE.findall(text))
        if not places:
            self._keep("money", "", FARE.findall(text), most=1)
        elif len(places) == 1:  # No question is about a session that names several.
            kind = _kind_of_place(text)
            self._keep("phone", kind, PHONE.findall(text), most=PHONES_KEPT)
            if not any(DATE_WORDS.search(turn.text) for turn in text.turns):
                self._keep("date", kind, [text.time.rpartition(" on ")[2]], most=1)
        while self._kept and sum(map(len, self.notes)) > room:
            del self._kept[next(iter(self._kept))]

    def answer(self, question: Question) -> str:
        """A plain question about a phone number may have no answer, so a guess would not pay."""
        kind = "" if question.value_kind == "money" else _kind_of_place(question.text)
        values = self._kept.get((str(question.value_kind), kind), [])
        if question.value_kind != "phone" or ASKS_FOR_THE_LATEST.search(question.text):
            values = values[-1:]
        elif not ASKS_FOR_ALL.search(question.text):
            values = []
        return ", ".join(values) or UNKNOWN

    def _keep(self, value_kind: str, place_kind: str, values: list[str], most: int) -> None:
        if values:
            earlier = self._kept.pop((value_kind, place_kind), [])
            self._kept[value_kind, place_kind] = list(dict.fromkeys(earlier + values))[-most:]


def _kind_of_place(text: str) -> str:
    place = PLACE.search(text)
    return place[0].split()[-1] if place else ""
