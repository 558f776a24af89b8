"""Suites, their tasks and their episodes."""

from .cache import answer_key, prepare, read_episodes
from .episodes import AnswerKey, Episode, Query
from .errors import BenchError
from .suite import Suite, Task, load_suite
from .text import Text, Turn

__all__ = [
    "AnswerKey",
    "BenchError",
    "Episode",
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
