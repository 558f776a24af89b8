"""What `shortcut` keeps of an errands episode: the last values, and never a place's name."""

from __future__ import annotations

import re

from ..core.text import Text
from ..recipes.errands.dialogues import DATE_WORDS
from ..recipes.errands.slots import PLACE_KINDS
from ..runner.system import Question
from ..tasks.forms.exact_values import UNKNOWN

PLACE = re.compile(rf"[A-Z][a-z]+ [A-Z][a-z]+ (?:{'|'.join(PLACE_KINDS.values())})\b")
PHONE = re.compile(r"\d{3}-555-01\d\d")
FARE = re.compile(r"\$\d\d?\.\d\d")
ASKS_FOR_THE_LATEST = re.compile(r"\b(?:recent|latest|newest)\b")
ASKS_FOR_ALL = re.compile(r"\b(?:all|every)\b")
PHONES_KEPT = 3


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
