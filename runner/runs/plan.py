"""The questions that a command is to answer, and an estimate of what that would send."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import dropwhile

from ...core.episodes import CHARACTERS_PER_TOKEN, BareEpisode, BareQuestion, QuestionId
from ...suites.cache import bare_episodes, outline
from ...suites.task import Task
from ..system import System, question_for

SMALLEST_TOKEN = re.compile(rb"[A-Za-z][a-z]{0,5}|[^ ]")
SPARE_TOKENS, MARGIN = 200, 1.06
"""The spare tokens are for a chat template, and for the wider spread of a short text's count."""
LEAST_CACHED = 1024
"""OpenAI and Anthropic cache no shorter prefix."""


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    ids: dict[str, list[str]]
    """The ids of each task's questions."""

    @classmethod
    def of(cls, tasks: list[Task], limit: int | None, shard: tuple[int, int] | None) -> Plan:
        index, count = shard or (0, 1)
        ids = {
            task.name: [
                id
                for episode in outline(task).ids[:limit]
                for id in episode
                if int(QuestionId.of(id).row) % count == index
            ]
            for task in tasks
        }
        return cls(tasks, ids)

    @property
    def all_ids(self) -> list[str]:
        return [id for ids in self.ids.values() for id in ids]

    def remaining(self, stored: Container[str]) -> Iterator[tuple[Task, BareEpisode]]:
        """The episodes that have a question without an answer."""
        wanted = {
            name: {QuestionId.of(id).episode for id in ids if id not in stored}
            for name, ids in self.ids.items()
        }
        for task in self.tasks:
            if episodes := wanted[task.name]:
                yield from ((task, each) for each in bare_episodes(task) if each.id in episodes)

    def failed_earlier(self, stored: Container[str]) -> set[str]:
        """The questions that failed earlier: they have no answer, but a later question has one."""
        return {
            id
            for ids in self.ids.values()
            for id in dropwhile(lambda id: id not in stored, reversed(ids))
            if id not in stored
        }


@dataclass
class Forecast:
    """One task's number of questions, and its sizes in tokens."""

    questions: int = 0
    read: int = 0
    """The tokens of the texts, each counted once."""
    sent: int = 0
    """The tokens of every prompt with the context that goes before it, and of those for reading."""
    cached: int = 0
    """How many of those repeat the context of the prompt before, and so could come from a cache."""
    longest: int = 0
    """A window that holds the longest prompt and its reply, however the server counts."""
    written: int = 0
    """The most tokens that the replies could have."""
    dollars: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The price of the `input`, of the `cached input`, and of the longest `output`."""

    def add_call(
        self,
        system: System,
        sent: int,
        limit: int,
        density: float,
        cached: int = 0,
        stored: int = 0,
    ) -> None:
        """`density` is the most real tokens that one of our estimate may stand for."""
        written = system.reply_limit(limit)
        self.longest = max(self.longest, math.ceil(sent * density) + written + SPARE_TOKENS)
        self.sent, self.written = self.sent + sent, self.written + written
        self.cached += cached
        if (plain := system.priced(sent, 0, 0, 0)) is not None:
            self.dollars["input"] += plain
            self.dollars["cached input"] += system.priced(sent, cached, stored, 0) or 0
            self.dollars["output"] += (system.priced(sent, 0, 0, written) or 0) - plain


def forecast(plan: Plan, stored: Container[str], system: System) -> dict[str, Forecast]:
    tasks = {task.name: Forecast() for task in plan.tasks}
    for task, episode in plan.remaining(stored):
        total, context, is_repeated = tasks[task.name], 0, False
        last = max(at for at, e in enumerate(episode.events) if _is_pending(e, stored))
        sample = "".join([*episode.texts, question_for(task, episode.questions[0]).prompt])
        density = most_tokens(sample) * CHARACTERS_PER_TOKEN / len(sample)
        for event in episode.events[: last + 1]:
            if isinstance(event, str):
                context, is_repeated = context + len(event) // CHARACTERS_PER_TOKEN, False
                for sent, written in system.reading_sent(event) or ():
                    total.add_call(system, sent, written, density)
            elif event.id not in stored:
                question = question_for(task, event)
                part = system.context_sent(context, question)
                repeats = part is None or system.repeats_context
                part = context if part is None else part
                sent = part + len(question.prompt) // CHARACTERS_PER_TOKEN
                kept = part if repeats and part >= LEAST_CACHED else 0
                cache = (kept, 0) if is_repeated else (0, 0 if question.is_alone else kept)
                total.add_call(system, sent, question.max_new_tokens, density, *cache)
                for _ in range(system.calls_for_an_answer() - 1):
                    total.add_call(system, sent, question.max_new_tokens, density)
                total.questions, is_repeated = total.questions + 1, True
        total.read += context
    return tasks


def most_tokens(text: str) -> int:
    """The most tokens that a tokenizer is likely to count. A small vocabulary has a token for each
    digit, mark and line break, for each byte beyond ASCII, and for a few letters."""
    counted = SMALLEST_TOKEN.subn(b"", text.encode())[1]
    return math.ceil(MARGIN * max(counted, len(text) / CHARACTERS_PER_TOKEN))


def _is_pending(event: str | BareQuestion, stored: Container[str]) -> bool:
    return isinstance(event, BareQuestion) and event.id not in stored
