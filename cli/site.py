"""`bench site`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import click

from ..core.errors import BenchError
from ..core.secrets import without_secrets
from ..scoring.entries import assess
from ..scoring.results import Entry
from ..site.building import build
from ..suites.suite import SUBMISSIONS, Suite
from ..validator.layout import expand
from ..validator.problems import Problem
from ..validator.validation import InvalidSubmission
from . import options
from .output import print_problems, say, tell
from .stated import in_families, with_record

SITE, PREVIEW = Path("_site"), Path("_preview")


def _build_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option(
            "--keep-going", is_flag=True, help="Leave out what is invalid or cannot be loaded."
        ),
        click.option(
            "--published",
            metavar="ADDRESS",
            help="The last good site, or its folder. A build that has lost rows of it fails.",
        ),
        click.option(
            "--out", type=options.FOLDER, help=f"Default: {SITE}, or {PREVIEW} with FILES."
        ),
        click.option(
            "--submissions",
            type=click.Path(exists=True, file_okay=False, path_type=Path),
            multiple=True,
            help="A folder of submissions. Repeatable. Default: submissions.",
        ),
        click.option("--suite", "suites", multiple=True, help="Only this suite. Repeatable."),
        click.argument("files", nargs=-1, type=options.PATH),
    ):
        command = option(command)
    return command


@click.group(epilog=options.example("bench site build", "bench site serve"))
def site_command() -> None:
    """Build the leaderboard's site, recomputing every score."""


@site_command.command(
    "build", epilog=options.example("bench site build --submissions submissions --out _site")
)
@_build_options
def build_folder(**choices: Any) -> None:
    """Write the site to a folder.

    FILES are runs, whole or partial, to preview beside their suites' rows without submitting them.
    """
    build_site(**_with_out(choices))


@site_command.command(
    epilog=options.example("bench site serve --port 8000", "bench site serve preds.jsonl")
)
@_build_options
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def serve(port: int, **choices: Any) -> None:
    """Build the site, and serve it on this machine until Ctrl-C.

    FILES are runs, whole or partial, to preview beside their suites' rows without submitting them.
    """
    choices = _with_out(choices)
    handler = partial(SimpleHTTPRequestHandler, directory=choices["out"])
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), handler)
    except OSError as error:
        raise BenchError(f"Port {port}: {error.strerror}. Give another --port.") from None
    with server, suppress(KeyboardInterrupt):
        build_site(**choices)
        say(f"Open http://127.0.0.1:{server.server_port}/")
        server.serve_forever()


def _with_out(choices: dict[str, Any]) -> dict[str, Any]:
    """A preview must not replace the site that is to be published."""
    return choices | {"out": choices["out"] or (PREVIEW if choices["files"] else SITE)}


def build_site(
    submissions: Sequence[Path],
    out: Path,
    suites: Sequence[Suite | str] = (),
    files: Sequence[Path] = (),
    **choices: Any,
) -> None:
    previews = _previews(files, suites[0] if len(suites) == 1 else None)
    theirs = {entry.suite.name: entry.suite for entry in previews if entry.suite}
    suites = suites or list(theirs.values())
    built = build(submissions or SUBMISSIONS, out, suites=suites, previews=previews, **choices)
    for name in built.unlisted:
        tell(f"{name} has entries, and is not shown, since board.toml does not name it.")
    print_problems(
        (
            Problem("warning", "left-out", str(each), None, without_secrets(each.reason))
            for each in built.left_out
        ),
        tell,
    )
    for board in built.boards:
        if stale := [entry.name for entry in board.entries if entry.stale]:
            tell(
                f"The data of {board.suite.name} has changed, so these have no score until they "
                f"are run again: {', '.join(stale)}."
            )
    sizes = ", ".join(f"{board.suite.name} {len(board.entries)}" for board in built.boards)
    say(f"Built {out}. Entries: {sizes}.")


def _previews(files: Sequence[Path], suite: Suite | str | None) -> list[Entry]:
    entries = assess(expand(files), suite, partial=True) if files else []
    if errors := [error for entry in entries for error in entry.errors]:
        raise InvalidSubmission(errors)
    unstated = {"model": "model not stated", "method": "method not stated", "authors": ["you"]}
    runs = [with_record(entry) for entry in entries if not entry.metadata]
    return [entry for entry in entries if entry.metadata] + [
        replace(run, metadata=unstated | run.metadata) for run in in_families(runs)
    ]
