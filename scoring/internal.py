"""What Longturn's other packages use of this one, beyond its public names. Not promised."""

from . import export
from .boards import board_of, boards_of
from .comparison import compare_sums
from .entries import assess
from .intervals import tail_share
from .resampling import DRAWS, seed_of
from .review import Review, Standing, review
from .slices import slices_of

__all__ = [
    "DRAWS",
    "Review",
    "Standing",
    "assess",
    "board_of",
    "boards_of",
    "compare_sums",
    "export",
    "review",
    "seed_of",
    "slices_of",
    "tail_share",
]
