"""Running a system on a suite and submitting its answers, with the parts for building one."""

from ..core.episodes import Text, Turn
from ..core.errors import BenchError
from ..core.prediction import Answer
from .endpoint.client import Endpoint
from .endpoint.replies import answer_from
from .runs.loop import run
from .system import Question, context_of

__all__ = [
    "Answer",
    "BenchError",
    "Endpoint",
    "Question",
    "Text",
    "Turn",
    "answer_from",
    "context_of",
    "run",
]
