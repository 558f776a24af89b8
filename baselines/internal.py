"""What Longturn's other packages use of this one, beyond its public names. Not promised."""

from .published import import_row
from .rows import DEMO_ROWS, PUBLIC_ROWS, Row, make_row, remove_other_rows

__all__ = ["DEMO_ROWS", "PUBLIC_ROWS", "Row", "import_row", "make_row", "remove_other_rows"]
