"""A new form of answer, and a new judge, need nothing but their type's declaration."""

from dataclasses import dataclass, replace

import pytest

from longturn.core.prediction import Answer
from longturn.core.seeded import Seeded
from longturn.tasks.forms.free_text import FreeText
from longturn.tasks.judge import Judge
from longturn.tasks.metrics import mean_of
from longturn.tasks.types import TASK_TYPES
from support import bench, own_suite, read_rows, right_rows, scored, submitted, write_rows

LETTERS = "ABCD"


@dataclass(frozen=True)
class Choice(FreeText):
    name = "choice"

    def guess(self, asked):
        return Answer(Seeded(asked.id).choice(LETTERS))


def measure(sheet):
    return {"accuracy": mean_of([p.text in question.answers for question, p in sheet.pairs])}


JUDGE = Judge(
    template="{check} <wanted>{wanted}</wanted> <reply>{reply}</reply>",
    material=lambda question: {"wanted": question.answers[0]},
    checks={"agrees": "Are these the same?"},
    outcomes=("agreed", "differed"),
    outcome=lambda checks: "agreed" if checks["agrees"] else "differed",
)


@pytest.fixture(autouse=True)
def _a_multiple_choice_suite(monkeypatch):
    declared = {"form": Choice(), "measure": measure, "headlines": ("accuracy",), "judge": JUDGE}
    monkeypatch.setitem(TASK_TYPES, "choice", replace(TASK_TYPES["qa"], **declared))
    random = Seeded("references")
    rows = [
        {"context": f"Text {episode}", "question": f"{n}?", "answer": random.choice(LETTERS)}
        for episode in range(20)
        for n in range(4)
    ]
    own_suite(rows, "choice", folder="submissions/mine")


def test_the_control_guesses_on_a_new_form_so_guessing_is_not_above_it():
    for system in ("shortcut", "floor"):
        bench(f"run --suite mine --system {system} -o {system}.jsonl --submit {system} --author A")
    random, right = Seeded("another guesser"), right_rows(suite="mine")
    submitted([line | {"prediction": random.choice(LETTERS)} for line in right], "guesser")
    submitted(right, "reader")
    tasks = {entry["name"]: entry["tasks"]["t"] for entry in scored("submissions")["entries"]}
    assert 15 < tasks["shortcut"]["metrics"]["accuracy"]["value"] < 35
    above = {name: task["above_control"] for name, task in tasks.items()}
    assert above == {"reader": True, "guesser": False, "floor": False, "shortcut": None}


def test_a_new_judge_makes_its_own_checks_and_gives_its_own_outcomes(server):
    folder = submitted([line | {"prediction": "A"} for line in right_rows(suite="mine")])
    server.script = lambda prompt: "Yes" if "<wanted>A" in prompt else "No"
    bench("judge", folder, server.flags)
    metrics = scored(folder)["entries"][0]["tasks"]["t"]["metrics"]
    assert metrics["agreed"] == metrics["accuracy"] and metrics["unreadable"]["value"] == 0

    first, *rest = read_rows(folder / "verdicts.jsonl")
    assert list(first) == ["format", "id", "judge", "prompt", "prediction", "agrees"]
    del first["agrees"]
    write_rows([first, rest[0] | {"agrees": "yes"}], folder / "verdicts.jsonl")
    said = bench("validate", folder, code=1).stdout
    assert '"agrees" is missing' in said and '"agrees" is not valid' in said
