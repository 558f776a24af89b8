"""The shapes that datasets' rows come in, one a file."""

from .dialogue import DIALOGUE
from .flat import FLAT
from .sequence import SEQUENCE
from .shape import Shape, episodes_of
from .static import STATIC

__all__ = ["DIALOGUE", "FLAT", "SEQUENCE", "STATIC", "Shape", "episodes_of"]
