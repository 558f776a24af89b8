"""`bench import`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ..core.errors import BenchError
from ..core.jsonl import line_of
from ..core.storage import replacing
from ..runner.importing.outputs import Imported, import_outputs
from ..runner.importing.rows import Keys
from ..suites.suite import load_suite
from . import options
from .output import counted, say, tell

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(
    "import",
    epilog=options.example(
        "bench import results.json --suite locomo -o preds.jsonl",
        "bench import conv-26.json conv-30.json --suite locomo --partial -o preds.jsonl",
        "bench import frame.csv --suite rebuilt --task qasper --prediction mine -o preds.jsonl",
    ),
)
@click.argument("file", type=EXISTING_FILE)
@click.argument("more_files", nargs=-1, type=EXISTING_FILE)
@options.suite
@click.option("--task", help="The task that the file answers. Default: what its rows fit.")
@click.option("-o", "--output", type=options.FILE, required=True, help="The prediction file.")
@click.option("--records", metavar="JMESPATH", help="Where a JSON file's rows lie.")
@click.option("--prediction", metavar="KEY", help="Default: a usual name. A key may be dotted.")
@click.option("--question", metavar="KEY", help="Default: a usual name.")
@click.option("--reference", metavar="KEY", help="Default: a usual name.")
@click.option(
    "--context", metavar="KEY", help="Default: context. It tells repeated questions apart."
)
@click.option("--trust-order", is_flag=True, help="Match by order, though nothing confirms it.")
@click.option("--partial", is_flag=True, help="Import a file that answers only part of a task.")
def importing_command(file: Path, suite: str, output: Path, **choices: Any) -> None:
    """Turn outputs that you already have (JSON, JSONL, CSV or Parquet) into a prediction file."""

    keys = Keys(*(choices.pop(role) for role in ("prediction", "question", "reference", "context")))
    imported = import_outputs(file, load_suite(suite), keys, **choices)
    content = "".join(map(line_of, imported.lines)).encode()
    if output.exists() and output.read_bytes() != content:
        raise BenchError(f"{output} exists, and holds something else. Delete it, or change -o.")
    with replacing(output) as written:
        written.write(content)
    _report(imported, output)
    flags = ["--partial"] if imported.unanswered else []
    tell(options.score_next([output], suite, *flags))


def _report(imported: Imported, output: Path) -> None:
    matching, keys = imported.matching, imported.keys
    predictions = counted(len(imported.lines), "prediction")
    say(f"{output}: {predictions} from {keys.prediction!r}, matched by {matching.by}.")
    if matching.repeats:
        say(f"{matching.repeats:,} repeat a question, and went by context, reference or order.")
    if imported.skipped:
        say(
            f"Skipped {counted(imported.skipped, 'row')} of category 5, which the suite leaves out."
        )
    if imported.unanswered:
        left = counted(imported.unanswered, "question")
        say(f"The file leaves {left} unanswered, so the board will not take it.")
    if checked := matching.agreeing + matching.changed:
        say(f"{matching.agreeing:,} of {checked:,} under {keys.reference!r} agree with the suite.")
    elif matching.by == "order":
        say("No reference confirms the order.")
