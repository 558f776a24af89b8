"""Problems as lines of text, and as GitHub Actions annotations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable

import click

from ..core.inert import inert
from ..validator.problems import Problem
from .terminal import say

ANNOTATIONS = 10
"""GitHub shows this many errors, and as many warnings, for one step."""


def as_line(problem: Problem) -> str:
    place = f"{problem.file}:{problem.line}" if problem.line else problem.file
    return f"{place}: {problem.severity} [{problem.code}] {problem.message}"


def print_problems(problems: Iterable[Problem], write: Callable[[str], None] = say) -> None:
    for problem in problems:
        write(as_line(problem))


def annotate(problems: Iterable[Problem]) -> None:
    """Write as many annotations as GitHub shows. The other problems go to the log as text."""
    shown: Counter[str] = Counter()
    for problem in problems:
        shown[problem.severity] += 1
        if shown[problem.severity] > ANNOTATIONS:
            say(as_line(problem))
            continue
        line = f",line={problem.line}" if problem.line else ""
        properties = f"file={_property(problem.file)}{line},title={problem.code}"
        click.echo(f"::{problem.severity} {properties}::{_data(problem.message)}")


def _data(text: str) -> str:
    return inert(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
