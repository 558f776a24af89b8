"""The command group, and the one place where errors become messages and exit codes."""

from __future__ import annotations

import atexit
import gc
import io
import sys
from typing import Any

import click

from ..core.errors import BenchError
from ..validator.validation import InvalidSubmission
from . import options
from .baselines import baselines
from .check_pr import check_pr
from .data import data
from .demo import demo
from .importing import import_file
from .judge import judge
from .problems import print_problems
from .run import run
from .score import compare, score
from .site import site
from .submit import submit
from .terminal import tell
from .validate import validate


class _Bench(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        gc.set_threshold(50_000)  # Scoring makes millions of small objects, and no cycles.
        atexit.register(gc.freeze)  # Nor need Python look for any as it ends.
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
            tell("Interrupted. What was stored is kept, and the same command goes on from there.")
            raise SystemExit(130) from None


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, UnicodeError):
        return f"An argument or a file is not UTF-8: {error}"
    return str(error)


@click.group(
    cls=_Bench,
    commands=[
        *(demo, data, run, import_file, validate, score, compare, submit),
        *(judge, check_pr, site, baselines),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=options.example(
        "bench run --suite demo --system bm25 -o preds.jsonl",
        "bench validate preds.jsonl",
        "bench score preds.jsonl",
    ),
)
@click.version_option(package_name="longturn")
def main() -> None:
    """Longturn: does a system retain a long, multi-turn context?

    Exit 0: fine. 1: a submission is invalid, or questions failed. 2: bad usage, or data that
    cannot be had.
    """
