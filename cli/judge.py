"""`bench judge`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ..baselines.entries import MADE, import_entry
from ..core.episodes import CHARACTERS_PER_TOKEN
from ..core.errors import BenchError
from ..core.storage import sole_writer
from ..runner.endpoint.client import Endpoint
from ..runner.endpoint.prices import HOW_TO_PRICE
from ..runner.judge import VERDICT_TOKENS, Judging
from ..runner.loading import build
from ..scoring.report.numbers import dollars
from ..suites.suite import SUBMISSIONS, Suite, load_suite
from ..validator.layout import submissions_in, verdicts_of
from ..validator.validation import validate
from . import options
from .output import counted, progress_bar, report, say, tell


@click.command(
    epilog=options.example(
        "bench judge submissions/demo/bm25 \\",
        "    --set base_url=http://127.0.0.1:8000/v1 --set model=MODEL",
        "bench judge --suite longmemeval --max-usd 10 \\",
        "    --set base_url=https://api.openai.com/v1 --set model=MODEL",
    )
)
@click.argument("submission", type=options.PATH, required=False)
@options.settings
@options.own_suite
@options.workers
@click.option(
    "--prompts", type=options.FILE, help="A TOML file of your own templates, by category."
)
@click.option("--force", is_flag=True, help="Replace unreadable verdicts, and another judge's.")
@click.option("--dry-run", is_flag=True, help="Estimate what the judge would be sent, and stop.")
@options.max_usd
def judge_command(
    submission: Path | None,
    settings: dict[str, Any],
    suite: str | None,
    workers: int,
    dry_run: bool,
    **choices: Any,
) -> None:
    """Have a language model judge qa and prefeval answers.

    It takes a submission or a prediction file. With only --suite, it judges every row of that
    board, the published runs included.
    """
    if not (submission or suite):
        raise click.UsageError("Name a submission or a file, or give --suite for a whole board.")
    endpoint = build(Endpoint, settings, "judge")
    rows = [submission] if submission else _rows_of(load_suite(str(suite)))
    judging, failed = Judging(endpoint, suite, rows, **choices), False
    if dry_run:
        _print_forecast(judging)
        return
    for row in rows:
        with progress_bar("judge") as progress:
            tally = judging.judge(row, workers, progress)
        report(tally, "verdict", verdicts_of(row))
        failed |= bool(tally.failures)
    if not submission:
        say(f"Commit {SUBMISSIONS / load_suite(str(suite)).name}, with no pull request.")
    if failed:
        raise SystemExit(1)


def _rows_of(suite: Suite) -> list[Path]:
    """The valid rows that have a task to judge. A published run is imported if it is lacking."""
    judged = {name for name, task in suite.tasks.items() if task.kind.judge}
    for name in (name for name in suite.published if not (MADE / suite.name / name).exists()):
        with sole_writer(MADE / suite.name):
            import_entry(name, suite, MADE, None)
    rows = []
    for folder in filter(Path.is_dir, (SUBMISSIONS / suite.name, MADE / suite.name)):
        for row in submissions_in(folder):
            if (checked := validate(row, suite)).errors:
                tell(f"{row} is left out: {checked.errors[0].message}")
            elif judged & checked.tasks.keys():
                rows.append(row)
    if not rows:
        raise BenchError(f"{suite.name} has no row with a qa or prefeval task to judge.")
    return rows


def _print_forecast(judging: Judging) -> None:
    sizes = [len(prompt) // CHARACTERS_PER_TOKEN for prompt in judging.pending_prompts()]
    say(f"{counted(len(sizes), 'request')}, of {sum(sizes):,} tokens in all. Nothing was sent.")
    priced, limit = judging.endpoint.priced, judging.endpoint.reply_limit(VERDICT_TOKENS)
    if (most_back := priced(0, 0, 0, limit)) is None:
        say(f"No price is known. {HOW_TO_PRICE}")
        return
    sent = sum(priced(size, 0, 0, 0) or 0 for size in sizes)
    say(f"At list prices, the input costs {dollars(sent)}.")
    say(f"The output costs at most {dollars(most_back * len(sizes))}.")
