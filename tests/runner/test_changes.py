"""A changed system never takes over another's answers unless it is told to."""

import json
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

import pytest
import yaml

from longturn.runner import run
from longturn.suites import BenchError
from support import bench, completion, read_rows

RUN = "run --suite demo --system mine:Mine --task prefeval -o p.jsonl"
FILES = {
    "mine.py": (
        "from parts.base import Base\n"
        "class Mine(Base):\n"
        "    def answer(self, question):\n"
        "        from parts import lazy\n"
        "        return 'one'\n"
    ),
    "parts/__init__.py": "",
    "parts/base.py": (
        "from . import words\nclass Base:\n    word = 'one'\n    reset = read = lambda *_: None\n"
    ),
    "parts/words.py": "WORD = 'one'\n",
    "parts/lazy.py": "WORD = 'one'\n",
    "unused.py": "WORD = 'one'\n",
}


def forget_modules():
    for name in [name for name in sys.modules if name.partition(".")[0] in ("mine", "parts")]:
        del sys.modules[name]


@pytest.fixture(autouse=True)
def _own_modules():
    Path("parts").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    forget_modules()
    yield
    forget_modules()


def edit(file="mine.py", old="'one'", new="'three'"):
    Path(file).write_text(Path(file).read_text().replace(old, new))
    forget_modules()


def answers(path="p.jsonl"):
    return [line["prediction"] for line in read_rows(path)]


def description():
    return yaml.safe_load(Path("submissions/demo/x/submission.yaml").read_text()).get("description")


@pytest.mark.parametrize("file", ["mine.py", "parts/base.py", "parts/words.py", "parts/lazy.py"])
def test_an_edit_to_any_file_of_a_system_is_refused_by_name(file):
    bench(RUN, "--limit 1")
    edit(file)
    said = bench(RUN, code=2).stderr
    assert f"other settings or data: the code in {file} has changed." in said
    assert "--restart" in said and "--allow-changes" in said
    assert answers() == ["one"]


def test_a_comment_or_an_edit_to_an_unused_file_is_no_change():
    bench(RUN, "--limit 1")
    edit(new='"one"  # A comment.')
    edit("unused.py")
    assert "(1 from before)" in bench(RUN, "--limit 2").stdout


def test_an_edit_made_while_the_run_is_going_is_noticed_afterwards():
    edit(old="from parts import lazy", new="open('parts/words.py', 'w').close()")
    bench(RUN, "--limit 1")
    assert "parts/words.py has changed" in bench(RUN, code=2).stderr


def test_a_record_without_hashes_resumes_and_is_checked_from_then_on():
    bench(RUN, "--limit 1")
    record = json.loads(Path("p.jsonl.run.json").read_text())
    del record["hashes"], record["allowed_changes"]
    Path("p.jsonl.run.json").write_text(json.dumps(record))
    assert "(1 from before)" in bench(RUN, "--limit 2").stdout
    edit()
    bench(RUN, code=2)


def test_a_shipped_system_has_no_hash_that_an_upgrade_could_change():
    bench("run --suite demo --system bm25 --set top_k=2 --task prefeval --limit 1 -o p.jsonl")
    assert json.loads(Path("p.jsonl.run.json").read_text())["hashes"] == {}


def test_each_restart_keeps_the_old_file_and_its_record_under_a_new_name():
    bench(RUN, "--limit 1")
    record = Path("p.jsonl.run.json").read_bytes()
    edit()
    bench(RUN, "--restart --dry-run")
    assert answers() == ["one"]
    assert "kept in p.jsonl.old-1" in bench(RUN, "--limit 2 --restart").stderr
    assert "from before" not in bench(RUN, "--limit 1 --restart").stdout
    assert (answers("p.jsonl.old-1"), answers("p.jsonl.old-2")) == (["one"], ["three"] * 2)
    assert Path("p.jsonl.old-1.run.json").read_bytes() == record


def test_a_restart_keeps_a_damaged_file_that_has_no_record():
    Path("p.jsonl").write_text("precious\n")
    bench(RUN, "--limit 1 --restart")
    assert (Path("p.jsonl.old-1").read_text(), answers()) == ("precious\n", ["one"])


def test_a_restart_replaces_a_submission_only_with_force():
    command = RUN, "--submit x --author A --model m"
    bench(*command)
    assert "--force" in bench(*command, "--restart", code=2).stderr
    assert not Path("p.jsonl.old-1").exists()


def test_advice_after_a_restart_does_not_lead_to_another():
    edit(new="1 / 0")
    assert "Without --restart, the same" in bench(RUN, "--limit 1 --restart", code=1).stderr


def test_an_allowed_change_goes_on_and_the_submission_says_so():
    bench(RUN, "--limit 1")
    edit()
    bench(RUN, "--limit 2 --allow-changes")
    bench(RUN, "--submit x --author A --model m --description Mine.")
    assert answers() == ["one"] + ["three"] * 15
    assert description().startswith("Mine. Made with --allow-changes")
    assert "the code in mine.py has changed" in description()
    edit(old="'three'", new="'one'")
    bench(RUN, code=2)


def test_allowing_changes_where_there_are_none_leaves_no_mark():
    bench(RUN, "--limit 1")
    bench(RUN, "--allow-changes --submit x --author A --model m")
    assert description() is None


@pytest.mark.parametrize(
    ("flags", "cause"), [("--shard 0/2", "the shard"), ("--set model=other", "two models")]
)
def test_other_questions_or_another_served_model_cannot_be_allowed(server, flags, cause):
    server.script = lambda _: completion("Fine.", model="m-may")
    command = "run --suite demo --system chat --task prefeval --limit 1 -o p.jsonl", server.flags
    bench(*command)
    said = bench(*command, flags, "--allow-changes", code=2).stderr
    assert cause in said and "--allow-changes" not in said


def test_shards_of_different_code_join_only_if_that_is_allowed():
    bench(RUN, "--shard 0/2")
    edit()
    bench(RUN, "--shard 1/2 -o q.jsonl")
    command = "submit p.jsonl q.jsonl --name x --author A --model m"
    assert "mine.py has changed" in bench(command, code=2).stderr
    bench(command, "--allow-changes")
    assert "mine.py has changed" in description()


class Cfg:
    def __init__(self, value):
        self.value, self.uses = value, 0


class Slotted:
    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value


class Configured:
    def __init__(self, cfg):
        self.cfg = cfg

    reset = read = lambda *_: None

    def answer(self, question):
        return "fine"


def go(system=Configured, limit=1, **choices):
    return run("demo", system, "p.jsonl", tasks=["prefeval"], limit=limit, **choices)


def closure(cfg):
    return lambda: Configured(cfg)


@pytest.mark.parametrize(
    "choices",
    [
        lambda n: {"settings": {"cfg": Cfg(n)}},
        lambda n: {"settings": {"cfg": Slotted(n)}},
        lambda n: {"settings": {"cfg": Namespace(inner=[Cfg({"k": n})])}},
        lambda n: {"settings": {"cfg": json.JSONEncoder(indent=n)}},
        lambda n: {"system": partial(Configured, Cfg(n))},
        lambda n: {"system": closure(Cfg(n))},
    ],
)
def test_an_object_is_compared_by_its_contents(choices):
    go(**choices(1))
    with pytest.raises(BenchError, match="has changed"):
        go(**choices(2))
    assert go(**choices(1)).resumed == 1
    assert go(**choices(2), allow_changes=True).resumed == 1
    assert go(**choices(1), restart=True).resumed == 0


def test_an_objects_contents_are_not_written_to_the_record():
    go(settings={"cfg": Cfg("hush")})
    assert "hush" not in Path("p.jsonl.run.json").read_text()


def test_what_a_run_does_to_its_own_objects_is_no_change():
    class Counting(Configured):
        def __init__(self, cfg):
            super().__init__(cfg)
            self.close()

        def close(self):
            self.cfg.uses += 1

    cfg = Cfg(1)
    cfg.itself = cfg
    for limit in (1, 2, 3):
        assert go(Counting, limit, settings={"cfg": cfg}).resumed == limit - 1
    cfg.value = 2
    with pytest.raises(BenchError, match="option cfg has changed"):
        go(Counting, settings={"cfg": cfg})


CELL = """
from dataclasses import dataclass
OPTIONS, UNUSED = {"k": 1}, 1
def helper():
    return [OPTIONS["k"] + n for n in (2,)]
@dataclass
class Mine:
    size: int = 3
    reset = read = lambda *_: None
    @property
    def word(self):
        return "four"
    def answer(self, question):
        return f"{helper()} {self.word}"
"""


def class_in_a_notebook(cell):
    exec(cell, names := {"__name__": "__main__"})
    return names["Mine"]


@pytest.mark.parametrize(
    "change", [('"k": 1', '"k": 9'), ("(2,)", "(9,)"), ("= 3", "= 9"), ("four", "nine")]
)
def test_a_class_in_a_notebook_is_compared_by_its_code_and_the_values_it_uses(change):
    go(class_in_a_notebook(CELL))
    with pytest.raises(BenchError, match="the code of Mine, or a value that it uses, has changed"):
        go(class_in_a_notebook(CELL.replace(*change)))
    assert go(class_in_a_notebook(CELL.replace("}, 1", "}, 9"))).resumed == 1
