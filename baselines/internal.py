"""What Longturn's other packages use of this one, beyond its public names. Not promised."""

from .rows import DEMO_ROWS, PUBLIC_ROWS, make_row

__all__ = ["DEMO_ROWS", "PUBLIC_ROWS", "make_row"]
