"""What Longturn's other packages use of this one, beyond its public names. Not promised."""

from .answered import Answered, Fault, Prediction, Verdict
from .cache import CHANGED_REFERENCE, is_prepared, outline, shown_episodes
from .conversations import Conversation, Fact, Session, parse_fact, parse_turns
from .episodes import CHARACTERS_PER_TOKEN, Asked, Shown
from .errors import cause_of
from .formats.dialogue import native
from .forms import BREAK, FREE_TEXT, Form
from .inert import inert
from .loading import local_names
from .reasoning import begins_in_reasoning, closing_of, has_reasoning, without_reasoning
from .sources import Sources
from .spreadsheet import csv_text
from .storage import cache_folder, digest, file_digest, recall, replacing, sole_writer, store
from .suite import NAME, SUBMISSIONS, find_suite, suite_names
from .types import TASK_TYPES
from .types.task_type import Curve, Judge
from .words import FUNCTION_WORDS, WORD, content_stems, squeezed

__all__ = [
    "BREAK",
    "CHANGED_REFERENCE",
    "CHARACTERS_PER_TOKEN",
    "FREE_TEXT",
    "FUNCTION_WORDS",
    "NAME",
    "SUBMISSIONS",
    "TASK_TYPES",
    "WORD",
    "Answered",
    "Asked",
    "Conversation",
    "Curve",
    "Fact",
    "Fault",
    "Form",
    "Judge",
    "Prediction",
    "Session",
    "Shown",
    "Sources",
    "Verdict",
    "begins_in_reasoning",
    "cache_folder",
    "cause_of",
    "closing_of",
    "content_stems",
    "csv_text",
    "digest",
    "file_digest",
    "find_suite",
    "has_reasoning",
    "inert",
    "is_prepared",
    "local_names",
    "native",
    "outline",
    "parse_fact",
    "parse_turns",
    "recall",
    "replacing",
    "shown_episodes",
    "sole_writer",
    "squeezed",
    "store",
    "suite_names",
    "without_reasoning",
]
