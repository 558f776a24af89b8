"""The command group, and the one place where errors become messages and exit codes."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from ..core.errors import BenchError
from ..validator.validation import InvalidSubmission
from . import options
from .baselines import baselines
from .check_pr import check_pr
from .compare import compare
from .data import data
from .demo import demo
from .explain import explain
from .importing import import_file
from .judge import judge
from .problems import print_problems
from .run import run
from .score import score
from .site import site
from .submit import submit
from .terminal import same_command, tell
from .validate import validate
from .verify import verify

SCORING = ("score", "compare", "verify", "site", "check-pr")
ENDED_BY_A_SIGNAL = (130, 143)
PATIENCE_S = 2


class _Bench(click.Group):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Run as a program. Python waits for a system's threads before it exits, so after Ctrl-C
        or SIGTERM they get only a short time."""
        try:
            return super().__call__(*arguments, **options)
        except SystemExit as ending:
            if ending.code in ENDED_BY_A_SIGNAL:
                timer = threading.Timer(PATIENCE_S, os._exit, [ending.code])
                timer.daemon = True
                timer.start()
            raise

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except InvalidSubmission as invalid:
            print_problems(invalid.problems, tell)
            raise SystemExit(1) from None
        except BrokenPipeError:
            raise  # Click ends quietly.
        except (BenchError, OSError, UnicodeError) as error:
            for line in f"Error: {_cause(error)}".split("\n"):
                tell(line)
            raise SystemExit(2) from None
        except KeyboardInterrupt:
            warnings.filterwarnings("ignore", "coroutine .* was never awaited")
            tell(f"Interrupted. What was stored is kept. {same_command()} goes on from there.")
            raise SystemExit(130) from None


@contextmanager
def _seldom_collecting_garbage() -> Iterator[None]:
    """Scoring makes millions of small objects and no cycles. A user's system may make many."""
    earlier = gc.get_threshold()
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # This skips the collection that Python makes as it exits.
    try:
        yield
    finally:
        gc.set_threshold(*earlier)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, UnicodeError):
        return f"An argument or a file is not UTF-8: {error}"
    return str(error)


@click.group(
    cls=_Bench,
    commands=[
        *(demo, data, run, import_file, validate, score, compare, explain, submit),
        *(judge, verify, check_pr, site, baselines),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=options.example(
        "bench run --suite demo --system bm25 -o preds.jsonl",
        "bench validate preds.jsonl",
        "bench score preds.jsonl",
    ),
)
@click.version_option(package_name="longturn")
@click.pass_context
def main(context: click.Context) -> None:
    """Longturn: does a system retain a long, multi-turn context?

    The exit code is 0 on success, 1 if a submission is invalid or questions failed, and 2 for
    bad usage or for data that cannot be loaded.
    """
    if context.invoked_subcommand in SCORING:
        context.with_resource(_seldom_collecting_garbage())
