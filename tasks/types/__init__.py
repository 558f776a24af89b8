"""The table of task types. Each is one file, which declares all that is particular to it."""

from .dialong import DIALONG
from .niah import NIAH
from .prefeval import PREFEVAL
from .qa import QA
from .qasper import QASPER
from .qmsum import QMSUM
from .values import VALUES

TASK_TYPES = {
    "niah": NIAH,
    "qasper": QASPER,
    "qmsum": QMSUM,
    "prefeval": PREFEVAL,
    "dialong": DIALONG,
    "qa": QA,
    "values": VALUES,
}
