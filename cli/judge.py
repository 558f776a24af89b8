"""`bench judge`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ..runner.endpoint.client import Endpoint
from ..runner.hosted import build
from ..runner.judge import judge
from ..validator.layout import VERDICTS
from . import options
from .output import progress_bar, report


@click.command(
    epilog=options.example(
        "bench judge submissions/demo/bm25 \\",
        "    --set base_url=http://127.0.0.1:8000/v1 --set model=MODEL",
    )
)
@click.argument("submission", type=options.PATH)
@options.settings
@options.own_suite
@options.workers
@click.option("--force", is_flag=True, help="Replace unreadable verdicts, and another judge's.")
def judge_command(submission: Path, settings: dict[str, Any], **choices: Any) -> None:
    """Have a model judge a submission's answers in its qa and prefeval tasks."""

    endpoint = build(Endpoint, settings, "judge")
    with progress_bar("judge") as progress:
        tally = judge(submission, endpoint, progress=progress, **choices)
    report(tally, "verdict", submission / VERDICTS)
    if tally.failures:
        raise SystemExit(1)
