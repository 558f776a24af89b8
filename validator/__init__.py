"""Checking predictions and submissions against their schemas and their suite."""

from .validation import validate

__all__ = ["validate"]
