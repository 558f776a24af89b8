"""Scores, intervals, paired differences and boards, all computed from predictions."""

from .board import score

__all__ = ["score"]
