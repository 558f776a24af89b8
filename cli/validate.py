"""`bench validate`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from ..validator.layout import expand
from ..validator.problems import Problem
from ..validator.validation import Report, validate
from . import options
from .output import annotate, counted, print_problems, say, say_json


@click.command(
    epilog=options.example("bench validate preds.jsonl", "bench validate submissions --format json")
)
@click.argument("paths", nargs=-1, required=True, type=options.PATH)
@options.own_suite
@options.partial
@options.output_format("json", "github")
def validate_command(paths: list[Path], suite: str | None, partial: bool, form: str) -> None:
    """Check prediction files, submission folders, or folders of them."""
    problems: list[Problem] = []
    for path in expand(paths):
        report = validate(path, suite, partial=partial)
        problems += report.problems
        if form == "text":
            print_problems(report.problems)
        if form != "json":
            say(_outcome(report))
    valid = all(problem.severity != "error" for problem in problems)
    if form == "json":
        say_json({"valid": valid, "problems": list(map(asdict, problems))})
    if form == "github":
        annotate(problems)
    if not valid:
        raise SystemExit(1)


def _outcome(report: Report) -> str:
    if not report.valid or not report.suite:
        return f"{report.path}: invalid, with {counted(len(report.errors), 'error')}."
    answers = counted(sum(len(task.predictions) for task in report.tasks.values()), "prediction")
    outcome = f"{report.path}: valid. {answers} for {report.suite.name}: {', '.join(report.tasks)}."
    if absent := [name for name in report.suite.tasks if name not in report.tasks]:
        return f"{outcome} Without {', '.join(absent)}, it has no overall score."
    return outcome
