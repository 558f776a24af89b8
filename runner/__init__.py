"""Running a system on a suite and submitting its answers, with the parts for building one."""

from ..core.prediction import Answer
from ..core.reasoning import without_reasoning
from ..core.text import Text, Turn
from .models.completions import Reply
from .models.endpoint import Endpoint
from .models.failures import NoReply
from .models.replies import answer_from
from .prompts import context_of
from .running.loop import run
from .submitting.submission import submit
from .system import Question, System

__all__ = [
    "Answer",
    "Endpoint",
    "NoReply",
    "Question",
    "Reply",
    "System",
    "Text",
    "Turn",
    "answer_from",
    "context_of",
    "run",
    "submit",
    "without_reasoning",
]
