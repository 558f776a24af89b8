"""The docs' commands work, and their lists are the code's."""

import re

import click
import pytest
import yaml

from longturn.cli import main
from support import BLOCK, CHECKOUT, SMALL_MODEL, bench, follow, need

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
NEEDED = {"memories.md": ("chromadb", "onnxruntime"), "kv.md": ("kvpress",)}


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


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```bash" in p.read_text()], ids=lambda p: p.name
)
def test_the_commands_run_and_print_what_the_page_shows(page, server, monkeypatch):
    need(*NEEDED.get(page.name, ()))
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("MODEL", "its-name")
    markdown = page.read_text()
    if page.name == "kv.md":
        from tiny import tiny

        markdown = markdown.replace(SMALL_MODEL, tiny())  # The real one takes minutes.
    follow(markdown)


def test_each_file_of_the_checkout_that_the_docs_name_is_there():
    named = {
        name
        for page in PAGES
        for name in re.findall(
            r"\b(?:benchmarks|baselines|runner|tests)/[\w/]+\.\w+", page.read_text()
        )
    }
    assert len(named) > 20 and {name for name in named if not (CHECKOUT / name).exists()} == set()


def test_the_docs_are_short():
    assert sum(len(page.read_text().split()) for page in PAGES) < 22_000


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
    said = bench(list(path), "--help").stdout
    assert "Example:" in said and "...\n" not in said.partition("Commands:")[2]
    assert flags_exist(command.epilog)


def test_the_help_of_run_gives_its_own_options_first_and_apart():
    own, submitting = bench("run --help").stdout.split("To submit the finished run:")
    assert all(flag in own for flag in ("--system", "--sweep", "--max-usd", "--help"))
    for flag in ("--submit", "--author", "--model", "--budget"):
        assert f"  {flag} " in submitting and f"  {flag} " not in own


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
