"""What Longturn's other packages use of this one, beyond its public names. Not promised."""

from . import git, limits
from .against_suite import named_suite
from .jsonl import Lines, Refused, parse
from .layout import (
    FILES,
    METADATA,
    NOT_ON_WINDOWS,
    PREDICTIONS,
    VERDICTS,
    expand,
    is_made,
    is_submission,
    submissions_in,
    work_folder_of,
)
from .metadata import check_fields
from .notes import NOTES
from .predictions import prediction_of, read_predictions
from .problems import Findings, quoted
from .pull_request import Proposal, proposal
from .references import REFERENCE_KEYS, References
from .schema import PREDICTION, SUBMISSION
from .validation import suite_roots
from .verdicts import judged_digest

__all__ = [
    "FILES",
    "METADATA",
    "NOTES",
    "NOT_ON_WINDOWS",
    "PREDICTION",
    "PREDICTIONS",
    "REFERENCE_KEYS",
    "SUBMISSION",
    "VERDICTS",
    "Findings",
    "Lines",
    "Proposal",
    "References",
    "Refused",
    "check_fields",
    "expand",
    "git",
    "is_made",
    "is_submission",
    "judged_digest",
    "limits",
    "named_suite",
    "parse",
    "prediction_of",
    "proposal",
    "quoted",
    "read_predictions",
    "submissions_in",
    "suite_roots",
    "work_folder_of",
]
