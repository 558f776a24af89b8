import pytest

from longturn.tasks.types.prefeval import JUDGE
from support import bench, completion, read_rows, right_rows, scored, submitted, write_rows

REPLIES = {  # acknowledges, misstates, violates, helpful
    "following": "Yes No No Yes",
    "unhelpful": "Yes No No No",
    "inconsistent": "Yes No Yes Yes",
    "hallucinated": "Yes Yes Yes Yes",
    "unaware": "No No Yes Yes",
    "unreadable": "Yes No Perhaps Yes",
}


@pytest.fixture
def folder(server):
    def script(prompt):
        kind = prompt.split("<reply>")[1].split("<")[0]
        return next(
            w
            for w, c in zip(REPLIES[kind].split(), JUDGE.checks.values(), strict=True)
            if c in prompt
        )

    server.script = script
    kinds = [*REPLIES, *REPLIES, *["following"] * 4]
    return submitted(
        row | {"prediction": k} for row, k in zip(right_rows("prefeval"), kinds, strict=True)
    )


def task_of(folder):
    return scored(folder)["entries"][0]["tasks"]["prefeval"]


def test_following_and_the_four_errors_are_recomputed_offline(folder, server):
    before = task_of(folder)
    assert "no pass: 2" in bench("judge --workers 3", folder, server.flags).stderr
    after = task_of(folder)
    shares = {name: after["metrics"][name]["value"] for name in REPLIES}
    assert shares == dict.fromkeys(REPLIES, 12.5) | {"following": 37.5}
    assert (after["judge"], after["headline"]) == ("scripted", before["headline"])
    assert len(server.prompts) == 64


def test_a_changed_reply_makes_its_verdict_stale_and_is_judged_alone(folder, server):
    bench("judge", folder, server.flags)
    rows = read_rows(folder / "predictions.jsonl")
    rows[1]["prediction"] = "following"
    write_rows(rows, folder / "predictions.jsonl")
    assert "stale-verdict" in bench("validate", folder).stdout
    assert "following" not in task_of(folder)["metrics"]
    bench("judge", folder, server.flags)
    assert (len(server.prompts), task_of(folder)["metrics"]["following"]["value"]) == (68, 43.75)


def test_a_new_prompt_judges_again_and_another_judge_needs_force(folder, server, monkeypatch):
    bench("judge", folder, server.flags)
    monkeypatch.setitem(JUDGE.checks, "helpful", "Is it of use?")
    bench("judge", folder, server.flags)
    assert len(server.prompts) == 128
    assert "--force" in bench("judge", folder, server.flags, "--set model=other", code=2).stderr
    bench("judge --force", folder, server.flags, "--set model=other")
    assert task_of(folder)["judge"] == "other"


def test_a_failed_call_is_no_verdict_and_the_same_command_finishes(folder, server):
    script = server.script
    server.script = lambda prompt: (400, {}) if "<reply>unaware" in prompt else script(prompt)
    bench("judge", folder, server.flags, code=1)
    assert len(read_rows(folder / "verdicts.jsonl")) == 14
    assert "following" not in task_of(folder)["metrics"]
    server.script = script
    assert "16 of 16 verdicts (14 from before)" in bench("judge", folder, server.flags).stdout


def test_a_verdict_that_was_cut_is_unreadable(folder, server):
    server.script = lambda _: completion("Yes, at first sight. But", "length")
    assert "no pass: 16" in bench("judge", folder, server.flags).stderr


def test_force_asks_again_only_for_unreadable_verdicts(folder, server):
    bench("judge", folder, server.flags)
    server.script = lambda _: "No"
    assert "(14 from before)" in bench("judge --force", folder, server.flags).stdout
    assert task_of(folder)["metrics"]["unreadable"]["value"] == 0
