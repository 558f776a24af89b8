"""`bench import`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ..runner.importing.batch import add_labels, batch_records, read_batch
from ..runner.importing.outputs import Imported, import_outputs
from ..runner.importing.rows import Keys, Record
from ..runner.lines import Line, note_of, write_lines
from ..runner.runs.workers import Tally
from ..suites.suite import load_suite
from ..suites.task import Task
from . import options
from .output import counted, report, say, tell

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
KEY_FLAGS = ("prediction", "question", "reference", "context")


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
@options.once("--task", help="The task that the file answers. Default: what its rows fit.")
@click.option("-o", "--output", type=options.FILE, required=True, help="The prediction file.")
@click.option("--records", metavar="JMESPATH", help="Where a JSON file's rows lie.")
@click.option(
    "--prediction",
    metavar="KEY",
    help="The field with the reply, such as output.text. Common names are detected.",
)
@click.option("--question", metavar="KEY", help="The field with the question.")
@click.option("--reference", metavar="KEY", help="The field with the reference answer.")
@click.option(
    "--context", metavar="KEY", help="Default: context. It tells repeated questions apart."
)
@click.option("--verdict", metavar="KEY", help="The field with its own judge's verdict.")
@click.option("--labels", type=EXISTING_FILE, help="A second file that holds those verdicts.")
@click.option("--trust-order", is_flag=True, help="Match by order, though nothing confirms it.")
@click.option("--partial", is_flag=True, help="Import a file that answers only part of a task.")
@click.option("--give-up", is_flag=True, help="Store a batch's failed questions as empty answers.")
def importing_command(file: Path, suite: str, output: Path, give_up: bool, **choices: Any) -> None:
    """Turn another harness's outputs, or a batch's, into predictions."""
    found = load_suite(suite)
    if records := batch_records([file, *choices["more_files"]]):
        tasks = found.select([choices["task"]] if choices["task"] else [])
        _import_batch(records, tasks, output, give_up, choices)
        is_partial = choices["partial"]
    else:
        keys = Keys(*map(choices.pop, KEY_FLAGS))
        imported = import_outputs(file, found, keys, **choices)
        write_lines(imported.lines, output)
        _report(imported, output)
        is_partial = imported.unanswered
    tell(options.score_next([output], suite, *(["--partial"] if is_partial else [])))


def _import_batch(
    records: list[Record], tasks: list[Task], output: Path, give_up: bool, choices: dict[str, Any]
) -> None:
    unused = ["records", *KEY_FLAGS, *([] if choices["labels"] else ["verdict"])]
    if flag := next(filter(choices.get, unused), None):
        raise click.UsageError(f"This is a batch's output, which needs no --{flag}. Leave it out.")
    batch = read_batch(records, tasks, give_up=give_up, is_partial=choices["partial"])
    if choices["labels"]:
        add_labels(batch.lines, choices["labels"], choices["verdict"], tasks)
    write_lines(batch.lines, output)
    tally = Tally(len(batch.lines) + len(batch.failures), done=len(batch.lines))
    tally.notes.update(filter(None, map(note_of, batch.lines)))
    tally.failures = batch.failures
    again = f"Exporting the batch with --answers {output} asks for them again."
    report(tally, "answer", output, again=again)
    _report_verdicts(batch.lines)
    if batch.differing:
        tell(f"Questions with complete replies that differ: {batch.differing:,}. The first counts.")
    if batch.failures:
        raise SystemExit(1)


def _report_verdicts(lines: list[Line]) -> None:
    if verdicts := [line["verdict"] for line in lines if "verdict" in line]:
        say(f"Its own judge passed {sum(verdicts):,} of them.")
        if lacking := len(lines) - len(verdicts):
            answers = counted(lacking, "answer")
            say(f"The verdict is blank, or neither a pass nor a fail, for {answers}.")
            say("The judge's score is shown only for a task in which every answer has a verdict.")


def _report(imported: Imported, output: Path) -> None:
    matching, keys = imported.matching, imported.keys
    predictions = counted(len(imported.lines), "prediction")
    say(f"{output}: {predictions} from {keys.prediction!r}, matched by {matching.by}.")
    _report_verdicts(imported.lines)
    if failed := sum(line.get("note") == "failed" for line in imported.lines):
        say(f"Found {counted(failed, 'error')}. Each is an empty answer with the note 'failed'.")
    if imported.superseded:
        rows = counted(imported.superseded, "row")
        say(f"Skipped {rows} with no whole answer, since other rows answer the same questions.")
    if reworded := matching.reworded:
        say(
            f"Matched {counted(len(reworded), 'row')} by key though the question is spelled "
            f"differently, such as {reworded[0]}."
        )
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
