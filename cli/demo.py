"""`bench demo`."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path
from textwrap import wrap

import click

from ..baselines.entries import DEMO_BASELINES, MADE, make_entry
from ..core.errors import BenchError
from ..core.storage import replacing, sole_writer
from ..scoring.report.tables import reference_note
from ..site.gather import gather
from ..suites.board_file import BOARD_FILE, read_board_file
from ..suites.cache import is_prepared
from ..suites.suite import SUBMISSIONS, load_suite, suite_names
from ..validator.layout import PREDICTIONS
from . import options
from .output import say, tell
from .score import print_board
from .site import build_site
from .validate import validate_command


@click.command(epilog=options.example("bench demo"))
@click.option("--out", type=options.FOLDER, default="_demo", show_default=True)
@click.pass_context
def demo_command(context: click.Context, out: Path) -> None:
    """Run and score a few baselines offline, and build the site."""

    suite, made, predictions = load_suite("demo"), out / "submissions", out / "preds.jsonl"
    if predictions.exists() and not (made / ".runs").exists():
        raise BenchError(
            f"{predictions} exists, and `bench demo` did not write it. Give another --out."
        )
    with sole_writer(made / suite.name):
        for baseline in DEMO_BASELINES:
            tell(f"Running {baseline.name}")
            make_entry(baseline, suite, made)
    with replacing(predictions) as file:
        file.write((made / "demo/bm25" / PREDICTIONS).read_bytes())
    context.invoke(validate_command, paths=[predictions], suite=None, partial=False, form="text")

    roots = [made, SUBMISSIONS]
    say()
    board = gather(roots, [suite], keep_going=True).boards[0]
    print_board(board)
    if note := reference_note(board):
        for line in ["", *wrap(f"{suite.description} {note}", 100)]:
            say(line)
    say()
    build_site(roots, out / "site", _offline_suites(), keep_going=True)
    say()
    server = f"{_program(sys.executable)} -m http.server -b 127.0.0.1"
    say(f"Open the site:    {server} -d {shlex.quote(str(out / 'site'))}")
    say("                  and visit http://127.0.0.1:8000/")
    say(f"The real boards:  {_real_boards()}")
    say("                  downloads their data and the published runs, and builds _site")
    say(f"Validate a file:  {_program(sys.argv[0])} validate {shlex.quote(str(predictions))}")


def _real_boards() -> str:
    """Only a checkout has the Makefile."""
    if Path("Makefile").is_file() and (SUBMISSIONS / BOARD_FILE).is_file():
        return "make pages"
    bench = _program(sys.argv[0])
    return f"{bench} baselines --quick --keep-going && {bench} site build --submissions {MADE}"


def _offline_suites() -> list[str]:
    """The suites that need no download, because they are prepared or have no submissions here."""

    def is_offline(name: str) -> bool:
        if name == "demo" or not (SUBMISSIONS / name).exists():
            return True
        if not (prepared := all(map(is_prepared, load_suite(name).tasks.values()))):
            tell(f"Leaving out {name}, which is not prepared. `bench site build` includes it.")
        return prepared

    listed = read_board_file().suites or [n for n in suite_names() if (SUBMISSIONS / n).exists()]
    return list(filter(is_offline, dict.fromkeys([*listed, "demo"])))


def _program(path: str) -> str:
    """The words that call a program of this environment from here, whether or not it is active."""
    absolute = Path(os.path.abspath(path))  # noqa: PTH100 (resolving would leave the environment)
    is_below = absolute.is_relative_to(Path.cwd()) and absolute.parent != Path.cwd()
    return shlex.quote(str(absolute.relative_to(Path.cwd()) if is_below else absolute))
