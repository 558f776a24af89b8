"""`bench verify`."""

from __future__ import annotations

from dataclasses import asdict, replace
from pathlib import Path

import click

from ..core.errors import BenchError
from ..core.escaping import quoted
from ..runner.reruns import departures, record_rerun, rerun_commands
from ..runner.runs.record_file import read_record
from ..scoring.report.numbers import share, with_interval
from ..scoring.reruns import recorded_rerun, rerun_of
from ..scoring.results import Rerun
from ..suites.drawing import check_is_draw
from ..suites.suite import Suite, find_suite, load_suite
from ..validator.layout import PREDICTIONS, is_submission
from ..validator.predictions import named_suite, read_predictions
from ..validator.problems import Findings
from ..validator.validation import Report, suite_roots, validate
from . import options
from .output import print_problems, print_table, say, say_json, tell

NARROWER = (
    "This interval is only about the episodes that were rerun. That of `bench compare` can be "
    "wider, since it asks whether the two would also agree on new episodes."
)


@click.command(
    epilog=options.example(
        "bench verify submissions/errands/NAME",
        "bench verify submissions/errands/NAME rerun.jsonl --suite draw.toml",
        'bench verify submissions/locomo/NAME rerun.jsonl --record --by "Your Name"',
    )
)
@click.argument("submission", type=options.PATH)
@click.argument("rerun", type=options.FILE, required=False)
@options.once("--suite", help="The file of the draw that the rerun answers.")
@click.option("--record", is_flag=True, help="Store the rerun in the submission's folder.")
@click.option("--by", metavar="NAME", help="Who made the rerun, for --record.")
@click.option("--force", is_flag=True, help="Replace a rerun that is recorded already.")
@options.output_format("json")
def verify_command(
    submission: Path,
    rerun: Path | None,
    suite: str | None,
    record: bool,
    by: str | None,
    force: bool,
    form: str,
) -> None:
    """Compare a submission with a rerun of its system. Without RERUN, print how to make one.

    It runs nothing. The exit code is 1 if the rerun is lower.
    """

    if record != (by is not None) or (record and not rerun):
        raise click.UsageError("--record and --by go together, and need a RERUN.")
    given = load_suite(suite, suite_roots(submission)) if suite else None
    claimed, draw = _submission_and_draw(submission, given)
    if rerun is None:
        lines = rerun_commands(claimed, draw)
        say_json({"commands": lines}) if form == "json" else _say_each(lines)
        return

    again = _checked_rerun(rerun, claimed, draw)
    departed = departures(claimed.metadata, read_record(again.path), "the rerun")
    result = replace(rerun_of(claimed, again), by=by, departures=tuple(departed))
    if by is not None:
        earlier = result.outcome == "unsure" and recorded_rerun(claimed)[0]
        if earlier and earlier.outcome == "lower":
            raise BenchError("This rerun is unsure, so it cannot replace one that was lower.")
        record_rerun(claimed, again, by, departed, lower=result.outcome == "lower", force=force)
    is_whole = any(len(task.pairs) == len(task.key.questions) for task in again.tasks.values())
    say_json(asdict(result)) if form == "json" else _print(result, is_whole)
    if record:
        tell(f"Recorded in {submission}. A maintainer commits that folder, with no pull request.")
    elif form != "json":
        tell('To show this on the board, add --record --by "Your Name".')
    if result.outcome == "lower":
        raise SystemExit(1)


def _submission_and_draw(folder: Path, given: Suite | None) -> tuple[Report, Suite | None]:
    """`given` is a draw, or else the file of the submission's own suite."""
    if not (folder.is_dir() and is_submission(folder)):
        raise BenchError(f"{folder} is not a submission's folder.")
    is_own = given is not None and given.name == _suite_named_in(folder / PREDICTIONS)
    report = _valid(validate(folder, given if is_own else None))
    assert report.suite
    if given is None or is_own:
        return report, None
    check_is_draw(given, report.suite)
    return report, given


def _checked_rerun(file: Path, submission: Report, draw: Suite | None) -> Report:
    suite = submission.suite
    assert suite
    if file.exists() and file.samefile(submission.path / PREDICTIONS):
        raise BenchError(f"{file} is the submission itself. Give the file of a new run.")
    if not draw and (name := _suite_named_in(file)) not in (None, suite.name):
        if not (draw := find_suite(str(name), suite_roots(submission.path))):
            raise BenchError(f"{file} answers {quoted(name)}. Give that draw's file with --suite.")
        check_is_draw(draw, suite)
    report = _valid(validate(file, draw or suite, partial=True))
    print_problems((each for each in report.problems if each.code != "missing-id"), tell)
    return report


def _suite_named_in(file: Path) -> str | None:
    return (
        named_suite(read_predictions(file, Findings(file)).predictions) if file.is_file() else None
    )


def _valid(report: Report) -> Report:
    """Exit code 1 means a lower rerun here, so a file that is invalid gives 2."""
    if report.errors:
        print_problems(report.errors, tell)
        raise BenchError(f"{report.path} is invalid, so nothing was compared.")
    return report


def _say_each(lines: list[str]) -> None:
    for line in lines:
        say(line)


def _print(rerun: Rerun, has_a_whole_task: bool) -> None:
    named = [*rerun.tasks.items(), *([("mean", rerun.mean)] if len(rerun.tasks) > 1 else [])]
    rows = [["task", "submitted", "rerun", "difference", "episodes"]]
    for name, each in named:
        scores = with_interval(each.submitted), with_interval(each.rerun)
        rows.append(
            [name, *scores, with_interval(each.difference, signed=True), f"{each.episodes}"]
        )
    print_table(rows)
    if rerun.equal_answers is None:
        say(f"The rerun answers other questions, those of {rerun.suite}.")
    else:
        say(f"The questions are the same, and so are {share(rerun.equal_answers)} of the answers.")
        if has_a_whole_task:
            say(NARROWER)
    for departure in rerun.departures:
        say(f"Check that it is the same system: {departure}.")
    say(f"Outcome: {rerun.outcome}.")
    if rerun.episodes_to_settle:
        say(f"About {rerun.episodes_to_settle:,} episodes of each task would settle it.")
    elif rerun.outcome == "unsure":
        say("More episodes are unlikely to settle it. A rerun on the same questions may.")
