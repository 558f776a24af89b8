"""A small site with one of everything: hostile text, a stale entry, lengths, imported runs."""

import re
import shutil
from pathlib import Path

from crowd import write_entry
from longturn.suites.suite import load_suite
from support import HOSTILE, bench, own_suite, right_rows, sequence_row, submitted, write_rows

REPOSITORY = "https://github.com/a/b"
LENGTHS = {"8k": 8000, "32k": 32_000, "128k": 128_000}
SHOWN = ["multi-turn123", "dialong", "errands", "errands-1m", "mine", "origins", "talks", "demo"]
EMPTY = ["errands-2", "locomo"]
ABOUT_LOOKUPS = 'categories.lookup = "A number that was given once."'
LONG_REPLY = "Let me go through the talk. " * 60 + "\n\nFinal answer: the harbour"
CAVEAT = "Its reader had no dates."
LONG_METHOD = "full context, with reasoning before each answer"


def write_sample(demo_rows):
    """Write `submissions` in the current folder."""
    folder = shutil.copytree(demo_rows, Path("submissions"))
    _write_demo(folder)
    _write_errands(folder)
    _write_talks(folder)
    _write_origins(folder)
    _write_lopsided(folder)
    _write_official_boards(folder)
    (folder / "board.toml").write_text(f"about = 'Ours.'\nsuites = {[*SHOWN, *EMPTY]}")


def _write_demo(folder):
    suite = load_suite("demo").path.read_text() + "human_accuracy = 84.0\n"
    (folder / "demo/suite.toml").write_text(suite)
    rows = [
        r | {"prediction": HOSTILE} if isinstance(r["prediction"], str) else r for r in right_rows()
    ]
    texts = dict.fromkeys(["description", "command"], HOSTILE)
    texts |= dict.fromkeys(["model", "method", "organization"], HOSTILE[:200])
    texts |= {
        "settings": {HOSTILE: HOSTILE},
        "revisions": {HOSTILE: HOSTILE},
        "authors": ['"><b>Zoë'],
    }
    submitted(rows, "hostile", url='https://example.org/"onmouseover="window.hacked=1', **texts)
    submitted(right_rows("niah"), "only+niah.md")


def _write_errands(folder):
    """`fading` loses lookups as the context grows, and `small` has run only the shortest task."""
    rows = [
        {"context": f"Text {n}.", "question": f"{kind}?", "category": kind, "value_kind": "phone"}
        | {"answers": [] if kind == "unknown" else [f"212-555-01{n}{at}"]}
        for n in range(10)
        for at, kind in enumerate(("lookup", "unknown", "when"))
    ]
    write_rows(rows, folder / "errands/rows.jsonl")
    load = 'load = { path = "json", data_files = "rows.jsonl" }'
    tasks = (
        f'[tasks.{name}]\ntype = "values"\nlength = {LENGTHS[name]}\n{load}'
        for name in ("32k", "8k", "128k")
    )
    (folder / "errands/suite.toml").write_text(
        "\n".join(['name = "errands"', ABOUT_LOOKUPS, *tasks])
    )
    write_rows(rows, folder / "errands-1m/rows.jsonl")
    longer = 'name = "errands-1m"\ncontinues = "errands"\n[tasks.1m]\ntype = "values"\n'
    (folder / "errands-1m/suite.toml").write_text(f"{longer}length = 1_000_000\n{load}")
    far = [row | {"prediction": "unknown"} for row in right_rows(suite="errands-1m")]
    write_entry(folder, "fading", far, "errands-1m")
    write_entry(folder, "small", far, "errands-1m", model="another model")
    (folder / "errands-2").mkdir()
    draw = 'name = "errands-2"\ndrawn_from = "errands"\n[tasks.8k]\ntype = "values"\n'
    write_rows(rows, folder / "errands-2/rows.jsonl")
    (folder / "errands-2/suite.toml").write_text(draw + load)
    right = right_rows(suite="errands")

    def fading(row):
        _, task, episode, question = row["id"].split("/")
        is_lost = question == "0" and int(episode) < {"8k": 0, "32k": 4, "128k": 10}[task]
        return row | {"prediction": "unknown"} if is_lost else row

    write_entry(folder, "fading", list(map(fading, right)), "errands")
    write_entry(folder, "shortcut", [row | {"prediction": ""} for row in right], "errands")
    made_up = [row | {"prediction": row["prediction"] or "718-555-0199"} for row in right]
    write_entry(folder, "small", [row for row in made_up if "/8k/" in row["id"]], "errands")


def _write_talks(folder):
    """A board like locomo's. No entry is significantly above its control, which has every
    answer."""
    rows = [
        {"context": f"Talk {n}.", "question": f"What of q{n}x{at}?", "category": kind}
        | {"answer": " ".join(f"{word}{n}x{at}" for word in "abcdefghijk") + " shared"}
        for n in range(8)
        for at, kind in enumerate(("temporal", "temporal", "other"))
    ]
    path = own_suite(rows, "qa", folder=folder / "talks")
    path.write_text(path.read_text().replace('"mine"', '"talks"\nbaselines = ["floor"]'))
    right = [row | {"usage": {"latency_s": 1}} for row in right_rows(suite="talks")]

    def write(name, answer, **fields):
        rows = [row | {"prediction": answer(at, row["prediction"])} for at, row in enumerate(right)]
        if "judge" in fields:
            rows = [row | {"verdict": at > 2} for at, row in enumerate(rows)]
        write_entry(folder, name, rows, "talks", **fields)

    origin = {"source": "https://example.org", "run_by": "A", "prompt": "Short.", "licence": "MIT"}
    imported = {"imported": origin | {"by_competitor": False, "caveat": CAVEAT}}
    imported |= {"method": LONG_METHOD, "judge": "A kind judge"}
    write("shortcut", lambda _, text: text)
    write("zep", lambda at, text: text if at % 4 else "no idea", model="gpt-4.1-mini", **imported)
    write(
        "wordy", lambda at, text: text.removesuffix(" shared") if at % 2 else f"a{at // 3}x{at % 3}"
    )
    write("floor", lambda at, _: {0: "<think>It must be in the talk.", 2: LONG_REPLY}.get(at, ""))
    write("old", lambda _, text: text, fingerprints={"t": "v1:old"})


def _write_origins(folder):
    """A row of every provenance. The leader copied the references, and its rerun was lower."""
    rows = [{"context": f"Text {n}.", "question": "Code?", "answer": f"c{n}"} for n in range(60)]
    path = own_suite(rows, "niah", folder=folder / "origins")
    path.write_text(path.read_text().replace('"mine"', '"origins"\nbaselines = ["bm25"]'))
    right = [row | {"usage": {"latency_s": 1}} for row in right_rows(suite="origins")]

    def answers(known):
        return [*right[:known], *(row | {"prediction": "?"} for row in right[known:])]

    def write(name, known, **fields):
        return write_entry(folder, name, answers(known), "origins", **fields)

    def rerun(submission, known, code):
        again = write_rows(answers(known), "again.jsonl")
        bench("verify", submission, again, "--record --by Bo", code=code)

    ours = {"model": "m1", "reader": "m1", "prompt": "the task's", "authors": ["Ann", "Cy"]}
    origin = {"source": "https://example.org", "prompt": "Short.", "licence": "MIT"}
    by_makers = origin | {"run_by": "Acme", "by_makers": True, "by_competitor": False}
    rerun(write("copied", 60, **ours), 15, code=1)
    write("acme", 45, model="m2", imported=by_makers)
    rerun(write("honest", 40, **ours), 40, code=0)
    write("rival", 30, model="m2", imported=origin | {"run_by": "Acme", "by_competitor": True})
    write("silent", 20, model="m3")
    write("bm25", 10)


def _write_lopsided(folder):
    sizes = [1] * 12 + [30] * 2
    rows = [
        {"context": f"Text {n}", "question": f"{at}?", "answer": f"w{n}x{at}"}
        for n, size in enumerate(sizes)
        for at in range(size)
    ]
    own_suite(rows, "qa", folder=folder / "mine")
    right = right_rows(suite="mine")
    for name, step in (("a", 2), ("b", 5)):
        answers = [r if n % step else r | {"prediction": "?"} for n, r in enumerate(right)]
        submitted(answers, name, command="python mine.py --mode WITHHELD")


def _write_official_boards(folder):
    """The suite files of multi-turn123 and dialong, pointed at a few rows of our own."""
    sessions = [
        f"{c},{n},Ann: I keep {n} bees.,Ann keeps bees.,Ann keeps ants."
        for c in "ab"
        for n in (1, 2)
    ]
    Path("t.csv").write_text(
        "\n".join(["conversation,session,dialogue,true_facts,false_facts", *sessions])
    )
    write_rows([sequence_row()] * 2, "sequence.jsonl")
    write_rows(
        [
            {"context": f"User: I hate {x}.", "queries": ["?"], "answers": [f"I hate {x}."]}
            for x in ("fish", "jazz")
        ],
        "static.jsonl",
    )
    for suite in ("multi-turn123", "dialong"):
        text = re.sub(r"https://raw\S+csv", "../../t.csv", bench("data show --suite", suite).stdout)
        for task, file in (("prefeval", "static"), (r"\w+", "sequence")):
            local = f'path = "json", data_files = "../../{file}.jsonl"'
            text = re.sub(rf'path = "ezh18/multi-turn123", name = "{task}"', local, text)
        (folder / suite).mkdir()
        (folder / suite / "suite.toml").write_text(re.sub("official = .*", "", text))
        bench(f"run --suite {suite} --system bm25 -o {suite}.jsonl --submit bm25 --author A")
