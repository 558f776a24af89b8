"""The questions that a command is to answer."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import dropwhile

from ...core.episodes import BareEpisode
from ...suites.cache import bare_episodes, outline
from ...suites.task import Task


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
                if int(id.split("/")[2]) % count == index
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
            name: {id.rpartition("/")[0] for id in ids if id not in stored}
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
