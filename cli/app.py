"""The command group, and the one place where errors become messages and exit codes."""

from __future__ import annotations

import io
import os
import sys
import threading
import warnings
from collections import UserDict
from importlib import import_module
from traceback import walk_tb
from typing import Any

import click

from ..core.errors import BenchError
from ..core.secrets import masked, without_secrets
from ..validator.validation import InvalidSubmission
from . import options
from .output import print_problems, same_command, tell

COMMANDS = (
    *("baselines", "check-pr", "compare", "data", "demo", "explain", "import", "judge", "run"),
    *("score", "site", "submit", "validate", "verify"),
)
ENDED_BY_A_SIGNAL = (130, 143)
PATIENCE_S = 2


class _Commands(UserDict[str, Any]):
    """Imports a command's file when the command is needed, so that `validate` starts quickly."""

    def __getitem__(self, name: str) -> click.Command:
        module = self.data[name].replace("-", "_").replace("import", "importing")
        return getattr(import_module(f".{module}", __package__), f"{module}_command")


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
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:  # It quotes a stray argument, which may be an option.
            raise click.UsageError(without_secrets(error.format_message()), error.ctx) from None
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


def _cause(error: Exception) -> str:
    """Longturn's own messages quote no hidden option. One from a user's code may."""
    if isinstance(error, OSError) and error.filename:
        return masked(f"{error.filename}: {error.strerror}.")
    if isinstance(error, UnicodeError):
        return f"An argument or a file is not UTF-8: {error}"
    *_, (frame, _) = walk_tb(error.__traceback__)
    is_ours = isinstance(error, BenchError) and frame.f_globals["__name__"].startswith("longturn.")
    return without_secrets(str(error)) if is_ours else masked(str(error))


@click.group(
    cls=_Bench,
    commands=_Commands({name: name for name in COMMANDS}),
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

    The exit code is 0 on success, 1 if a submission is invalid or questions failed, and 2 for
    bad usage or for data that cannot be loaded.
    """
