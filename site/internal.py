"""What Longturn's other packages use of this one, beyond its public names. Not promised."""

from .gather import gather

__all__ = ["gather"]
