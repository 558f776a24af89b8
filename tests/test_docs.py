"""The docs' commands work, and their lists are the code's."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import click
import pytest
import yaml

from longturn.cli import main
from support import BENCH, CHECKOUT, SMALL_MODEL, bench, need

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
NEEDED = {"memories.md": ("chromadb", "onnxruntime"), "kv.md": ("kvpress",)}
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def commands(command=main, path=()):
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*path, name))


def flags_exist(script):
    """Each `bench` line names a command, and only flags that it has."""
    known = dict(commands())
    lines = re.findall(r"^\s*bench (.*)", script.replace("\\\n", " "), re.MULTILINE)
    for words in map(str.split, lines):
        command = known.get(tuple(words[:2])) or known[words[0],]
        options = {flag for option in command.params for flag in option.opts}
        assert {word for word in words if word.startswith("--")} <= options, words
    return len(lines)


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```bash" in p.read_text()], ids=lambda p: p.name
)
def test_the_commands_run_and_print_what_the_page_shows(page, server):
    need(*NEEDED.get(page.name, ()))
    shutil.copytree(CHECKOUT / "submissions/demo", "submissions/demo")
    environment = os.environ | {"PATH": f"{Path(BENCH).parent}{os.pathsep}{os.environ['PATH']}"}
    environment |= {"OPENAI_BASE_URL": server.url, "MODEL": "its-name"}
    printed, markdown = "", page.read_text()
    if page.name == "kv.md":
        from tiny import tiny

        markdown = markdown.replace(SMALL_MODEL, tiny())  # The real one takes minutes.
    for language, title, text in BLOCK.findall(markdown):
        if title:
            Path(title).write_text(text)
        elif language == "bash":
            command = ["bash", "-euc", f"exec 2>&1\n{text}"]
            done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=False)
            assert done.returncode == 0, done.stdout.decode()
            printed = squeezed(done.stdout.decode())
        elif language == "text":
            shown = [squeezed(line) for line in text.splitlines() if line != "…"]
            assert [line for line in shown if line not in printed] == [], printed


def test_the_guide_is_short():
    [guide, _] = yaml.load((CHECKOUT / "mkdocs.yml").read_text(), yaml.BaseLoader)["nav"]
    pages = [(CHECKOUT / "docs" / name).read_text() for name in guide["Guide"]]
    assert all(re.search("```(text|console)\n", page) for page in pages)
    assert len(" ".join(pages).split()) < 6000


def test_the_other_commands_use_flags_that_exist():
    blocks = [block for page in PAGES for block in BLOCK.findall(page.read_text())]
    assert sum(flags_exist(text) for language, _, text in blocks if "sh" in language) > 5


@pytest.mark.parametrize(
    ("path", "command"),
    list(commands()),
    ids=lambda v: "" if isinstance(v, click.Command) else " ".join(v),
)
def test_every_help_has_an_example(path, command):
    assert "Example:" in bench(list(path), "--help").stdout
    assert flags_exist(command.epilog)


def test_every_problem_code_is_documented():
    folders = ("tasks", "suites", "validator", "scoring", "runner", "site", "cli")
    source = "".join(
        file.read_text() for name in folders for file in (CHECKOUT / name).rglob("*.py")
    )
    calls = r'\.error\(|\.warn\(|Refused\(|"error",|"warning",|refusal ='
    raised = rf'(?:{calls})\s*"([a-z0-9-]+)",'
    codes = set(re.findall(raised, source))
    docs = "".join(page.read_text() for page in PAGES)
    assert len(codes) > 40
    assert {code for code in codes if f"`{code}`" not in docs} == set()


def test_the_committed_demo_rows_are_valid():
    assert "kv-ivf: valid" in bench("validate", CHECKOUT / "submissions/demo").stdout
