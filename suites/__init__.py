"""Suites, their tasks and their episodes."""

from ..core.errors import BenchError

__all__ = ["BenchError"]
