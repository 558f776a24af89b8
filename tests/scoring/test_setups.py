"""A row's setup: how a run records it, and which rows it lets a reader compare."""

from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

from longturn.core.setups import Setup, contrast, setup_of
from support import CHECKOUT, bench, own_suite, sequence_row

OWN = """
class Own:
    def describe(self):
        return {"model": "m", "reader": "m", "prompt": "mine 1", "context_tokens": 50}
    def reset(self): pass
    def read(self, text): pass
    def answer(self, question): return "4821"
"""


def submitted_run(*flags, name="x", extra=""):
    own_suite([sequence_row()], extra=extra)
    bench(f"run --suite suite.toml -o {name}.jsonl --submit {name} --author A", *flags)
    return yaml.safe_load(Path("submissions/mine", name, "submission.yaml").read_text())


def test_a_run_records_its_setup_the_version_and_a_hash_of_its_own_code():
    Path("own_setup.py").write_text(OWN)
    first = submitted_run("--system own_setup:Own")
    assert setup_of(first) == Setup("m", "mine 1", 50)
    assert first["longturn"] == version("longturn")
    assert submitted_run("--system own_setup:Own", name="y")["code_hash"] == first["code_hash"]
    Path("own_setup.py").write_text(OWN + "LIMIT = 2")
    assert submitted_run("--system own_setup:Own", name="z")["code_hash"] != first["code_hash"]


def test_a_suites_own_instruction_makes_another_prompt(server):
    plain = submitted_run("--system chat", server.flags)
    told = submitted_run("--system chat", server.flags, name="y", extra='instruction = "Guess."')
    assert setup_of(plain) == Setup("scripted", "the task's")
    assert "code_hash" not in plain
    assert "differ in their prompt," in contrast(setup_of(plain), setup_of(told))


@pytest.mark.parametrize(
    ("system", "fields", "reader"),
    [
        ("own:Class", {"model": "None"}, "none"),
        ("own:Class", {"model": "gpt"}, None),
        ("text-ivf", {"model": "an embedder"}, "none"),
        ("text-ivf", {"model": "gpt", "settings": {"model": "gpt"}}, "gpt"),
        ("kv-ivf", {"model": "the default"}, "the default"),
    ],
)
def test_an_earlier_submission_has_only_the_setup_that_is_certain(system, fields, reader):
    setup = setup_of(fields | {"command": f"bench run --suite s --system {system} -o preds.jsonl"})
    assert setup == Setup(reader)
    assert setup.matches(setup) == (reader == "none")


@pytest.mark.parametrize(
    ("other", "said"),
    [
        (Setup("m", "p", 9), None),
        (Setup("m", "p"), "differ in their limit on context,"),
        (Setup("n", "q", 9), "differ in their reader and prompt,"),
        (Setup("none", None, 9), "differ in their reader,"),
        (Setup("m", "p", run_by="A lab"), "differ in their harness,"),
        (Setup("m"), "do not both state"),
        (Setup(None), "do not both state"),
    ],
)
def test_two_setups_are_contrasted_by_what_is_known_to_differ(other, said):
    sentence = contrast(Setup("m", "p", 9), other)
    assert said in sentence if said else sentence is None


def test_every_row_of_the_demo_states_its_setup():
    for file in CHECKOUT.glob("submissions/demo/*/submission.yaml"):
        fields = yaml.safe_load(file.read_text())
        assert setup_of(fields).stated or fields["authors"] != ["Longturn"], file


def test_compare_says_when_two_setups_differ(server):
    for name, flags in {"x": "", "y": "--set temperature=1", "z": "--set window=9"}.items():
        submitted_run("--system chat", server.flags, flags, name=name)
    for form in ("submissions/mine/{}", "{}.jsonl"):
        x, y, z = map(form.format, "xyz")
        assert "methods alone" not in bench("compare --suite suite.toml", x, y).output
        said = bench("compare --suite suite.toml --format json", x, z).stderr
        assert "differ in their limit on context" in said and "up to 9 tokens" in said
