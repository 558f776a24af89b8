"""What a program can see of Longturn: flags, output keys and routes, as a set of lines."""

import csv
import json
import shutil
from pathlib import Path

from longturn.cli import main
from support import CHECKOUT, bench, write_rows


def flags(command=main, path="bench"):
    for option in command.params:
        kind = "many" if option.multiple or option.nargs < 0 else "one"
        kind = "flag" if getattr(option, "is_flag", False) else kind
        for flag in option.opts + option.secondary_opts:
            yield f"{path} {flag} {kind}"
        for choice in getattr(option.type, "choices", ()):
            yield f"{path} {option.opts[0]}={choice}"
    yield f"{path} needs {[option.opts[-1] for option in command.params if option.required]}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{path} {name}")


def outputs(submissions):
    first, second = submissions / "demo/bm25", submissions / "demo/floor"
    printed = {
        "score": bench("score --format json", submissions),
        "compare": bench("compare --format json", first, second),
        "validate": bench("validate --format json", write_rows([{"id": "x"}]), code=1),
    }
    for name, result in printed.items():
        yield from _keys(name, json.loads(result.stdout))
    for line in bench("data export --suite demo --with-answers").stdout.splitlines():
        yield from _keys("export", json.loads(line))
    head = next(csv.reader(bench("score --format csv", submissions).stdout.splitlines()))
    yield from (f"csv {column}" for column in head)


def _keys(path, value):
    if isinstance(value, list):
        for each in value:
            yield from _keys(f"{path}[]", each)
    elif isinstance(value, dict) and not path.endswith((".metadata", "slices")):
        for key, each in value.items():
            yield from _keys(f"{path}.{key}", each)
    elif path.endswith("slices"):
        for key, each in value.items():
            yield f"{path} has {key}"
            yield from (f"{path}.*.{inner}" for inner in each)
    else:
        yield path


def routes(submissions):
    shutil.copy(CHECKOUT / "submissions/board.toml", shutil.copytree(submissions, "shipped"))
    bench("site build --out _site --submissions shipped")
    for file in Path("_site").rglob("*"):
        route = file.relative_to("_site").as_posix()
        if file.is_file() and (file.name == "index.html" or route.startswith("data/")):
            yield f"route {route}"
