"""The questions that a command is to answer, and an estimate of what that would send."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import dropwhile

from ...core.episodes import CHARACTERS_PER_TOKEN, BareEpisode, BareQuestion, QuestionId
from ...suites.cache import bare_episodes, outline
from ...suites.task import Task
from ..hosted import Hosted
from ..system import pose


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

    def passed_over(self, stored: Container[str]) -> set[str]:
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
    longest: int = 0
    written: int = 0
    """The most tokens that the replies could have."""

    def add_call(self, sent: int, written: int) -> None:
        self.sent, self.longest = self.sent + sent, max(self.longest, sent)
        self.written += written


def forecast(plan: Plan, stored: Container[str], system: Hosted) -> dict[str, Forecast]:
    """A system without `context_sent` is taken to send its whole context with each question."""
    tasks = {task.name: Forecast() for task in plan.tasks}
    limit = system.call("reply_limit", None)
    for task, episode in plan.remaining(stored):
        total, context = tasks[task.name], 0
        last = max(at for at, e in enumerate(episode.events) if _is_pending(e, stored))
        for event in episode.events[: last + 1]:
            if isinstance(event, str):
                context += len(event) // CHARACTERS_PER_TOKEN
                for sent, written in system.call("reading_sent", event) or ():
                    total.add_call(sent, limit or written)
            elif event.id not in stored:
                question = pose(task, event)
                part = system.call("context_sent", context, question)
                prompt = len(question.prompt) // CHARACTERS_PER_TOKEN
                sent = prompt + (context if part is None else part)
                total.questions += 1
                total.add_call(sent, limit or question.max_new_tokens)
        total.read += context
    return tasks


def _is_pending(event: str | BareQuestion, stored: Container[str]) -> bool:
    return isinstance(event, BareQuestion) and event.id not in stored
