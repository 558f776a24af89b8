"""Suites, their tasks and their episodes."""

from ..core.episodes import AnswerKey, Episode, KeyedQuestion
from ..core.errors import BenchError
from ..core.text import Text, Turn
from .cache import answer_key, prepare, read_episodes
from .suite import Suite, load_suite
from .task import Task

Query = KeyedQuestion  # The name that was released first.

__all__ = [
    "AnswerKey",
    "BenchError",
    "Episode",
    "KeyedQuestion",
    "Query",
    "Suite",
    "Task",
    "Text",
    "Turn",
    "answer_key",
    "load_suite",
    "prepare",
    "read_episodes",
]
