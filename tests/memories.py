"""A small task like errands, and memories to put under the reader, some with a planted fault."""

import asyncio
import re
from pathlib import Path

from longturn.core.episodes import Script
from longturn.recipes.table import RECIPES
from longturn.runner import Text, Turn

PLACES = ("Amber Inn", "Birch Inn", "Cedar Inn", "Delta Inn")
SUITE = 'name = "inns"\nwindow_tokens = 60\n[tasks.t]\ntype = "values"\nrecipe = "inns"\n'


def inns(sources):
    """Each place has a dated session, in which its name and its number are in different turns."""
    for row in range(12):
        script = Script(row)
        for at, place in enumerate(PLACES):
            turns = [
                Turn("User", f"Tell me of {place}."),
                Turn("Assistant", f"Its phone is 2{row:02}-555-01{at:02}."),
            ]
            script.read(Text.spoken(turns, time=f"10:00 on {at + 1} May 2023"))
        for at, place in enumerate(PLACES):
            about = {"source": at, "names": [place]}
            phone, date = f"2{row:02}-555-01{at:02}", f"{at + 1} May 2023"
            script.ask(
                f"Phone of {place}?", [phone], category="lookup", value_kind="phone", **about
            )
            script.ask(f"Day of {place}?", [date], category="when", value_kind="date", **about)
        script.ask("Phone of Elm Inn?", [], source=None, category="unknown", value_kind="phone")
        yield script


def install_inns(monkeypatch):

    monkeypatch.setitem(RECIPES, "inns", inns)
    Path("submissions/inns").mkdir(parents=True)
    Path("submissions/inns/suite.toml").write_text(SUITE)


class Sound:
    def reset(self):
        self.texts = []

    def add(self, text):
        self.texts.append(text)

    def search(self, query, limit):
        place = re.search(r"\w+ Inn", query)[0]
        return [text for text in self.texts if place in text][:limit]


class Forgetful(Sound):
    def __init__(self, sessions=2):
        self.sessions = sessions

    def add(self, text):
        self.texts = [*self.texts, text][-self.sessions :]


class WorstFirst(Sound):
    def search(self, query, limit):
        right = super().search(query, limit)
        return [next(text for text in self.texts if text not in right), *right]


class Undated(Sound):
    def add(self, text):
        self.texts.append(str(text))


class Late(Sound):
    """What is added can be searched only once `store` has run."""

    def reset(self):
        self.texts, self.queue = [], []

    def add(self, text):
        self.queue.append(text)

    def store(self):
        self.texts, self.queue = self.texts + self.queue, []


class Flushed(Late):
    async def flush(self):
        await asyncio.sleep(0)
        self.store()


class BareValues(Sound):
    def search(self, query, limit):
        return [f"{text.turns[1].text} {text.time}" for text in self.texts]


class Everything(Sound):
    def search(self, query, limit):
        return self.texts[::-1]


class Dictionaries(Sound):
    def search(self, query, limit):
        return [{"text": text} for text in self.texts]
