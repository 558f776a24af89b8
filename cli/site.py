"""`bench site`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import click

from ..core.errors import BenchError
from ..core.secrets import without_secrets
from ..site.building import build
from ..suites.suite import SUBMISSIONS
from ..validator.problems import Problem
from . import options
from .output import print_problems, say, tell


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
        click.option("--out", type=options.FOLDER, default="_site", show_default=True),
        click.option(
            "--submissions",
            type=click.Path(exists=True, file_okay=False, path_type=Path),
            multiple=True,
            help="A folder of submissions. Repeatable. Default: submissions.",
        ),
        click.option("--suite", "suites", multiple=True, help="Only this suite. Repeatable."),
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
    """Write the site to a folder."""
    build_site(**choices)


@site_command.command(epilog=options.example("bench site serve --port 8000"))
@_build_options
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def serve(port: int, **choices: Any) -> None:
    """Build the site, and serve it on this machine until Ctrl-C."""

    handler = partial(SimpleHTTPRequestHandler, directory=choices["out"])
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), handler)
    except OSError as error:
        raise BenchError(f"Port {port}: {error.strerror}. Give another --port.") from None
    with server, suppress(KeyboardInterrupt):
        build_site(**choices)
        say(f"Open http://127.0.0.1:{server.server_port}/")
        server.serve_forever()


def build_site(
    submissions: Sequence[Path], out: Path, suites: Sequence[str] = (), **choices: Any
) -> None:
    built = build(submissions or SUBMISSIONS, out, suites=suites, **choices)
    for name in built.unlisted:
        tell(f"{name} has entries, and is not shown, since board.toml does not name it.")
    print_problems(
        (
            Problem("warning", "left-out", str(each), None, without_secrets(each.reason))
            for each in built.left_out
        ),
        tell,
    )
    sizes = ", ".join(f"{board.suite.name} {len(board.entries)}" for board in built.boards)
    say(f"Built {out}. Entries: {sizes}.")
