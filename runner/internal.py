"""What Longturn's other packages use of this one, beyond its public names. Not promised."""

from .maintaining.judge import judge
from .maintaining.make_dialong import make_suite
from .models.replies import yes_or_no
from .options import build, import_class, parse_settings, require, require_count
from .running.export import exported
from .running.forecast import Forecast
from .running.journal import line_of
from .running.loop import Run, opened_run
from .running.record import record_path
from .running.tally import Tally
from .running.workers import Progress
from .submitting.importing.outputs import Imported, import_outputs
from .submitting.importing.rows import Keys
from .submitting.submission import check_submittable, is_submitted

__all__ = [
    "Forecast",
    "Imported",
    "Keys",
    "Progress",
    "Run",
    "Tally",
    "build",
    "check_submittable",
    "exported",
    "import_class",
    "import_outputs",
    "is_submitted",
    "judge",
    "line_of",
    "make_suite",
    "opened_run",
    "parse_settings",
    "record_path",
    "require",
    "require_count",
    "yes_or_no",
]
