"""Every run can finish, nothing paid for is lost, and two different runs are never mixed."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.request import urlopen

import httpx
import pytest

from longturn.core.storage import sole_writer
from longturn.runner import run
from longturn.runner.submit import submit
from longturn.suites import BenchError
from longturn.tasks.types import TASK_TYPES
from support import BENCH, bench, completion, free_port, read_rows, serving

RUN = "run --suite demo --system chat -o p.jsonl --task prefeval --set max_retries=0"
FIELDS = {"name": "x", "model": "m", "authors": ["A"]}


class Own:
    revision = "one"

    def __init__(self, word="x", timeout=0, failing=()):
        self.word, self.failing = word, failing

    def describe(self):
        return {"revisions": {"model": self.revision}}

    reset = read = lambda *_: None

    def answer(self, question):
        return 1 / 0 if int(question.id.split("/")[2]) in self.failing else self.word


def go(system=Own, out="p.jsonl", **choices):
    return run("demo", system, out, tasks=["prefeval"], **choices)


def notes():
    return [row.get("note") for row in read_rows("p.jsonl")]


def test_a_question_that_always_fails_can_be_given_up(server):
    server.script = lambda prompt: (500, {}) if "Vienna" in prompt else "Fine."
    assert "--give-up" in bench(RUN, server.flags, code=1).stderr
    said = bench(RUN, server.flags, "--give-up --submit x --author A").stderr
    assert "1 of 16 replies failed each time" in said
    row = read_rows("p.jsonl")[1]
    assert (row["prediction"], row["note"]) == ("", "failed")


def test_a_resumed_run_counts_the_flawed_answers_from_before(server):
    server.script = lambda _: completion("It is", "length")
    bench(RUN, server.flags, "--limit 2")
    said = bench(RUN, server.flags).output
    assert "from before" in said and "Replies that were cut at the token limit: 16." in said


def test_giving_up_gets_past_many_bad_prompts_but_not_past_an_outage(server):
    server.script = lambda _: "Fine." if len(server.prompts) < 3 else (503, {})
    bench(RUN, server.flags, "--give-up", code=1)
    assert notes() == [None] * 2
    server.script = lambda _: (400, {"error": "too long"})
    bench(RUN, server.flags, "--give-up")
    assert notes() == [None] * 2 + ["failed"] * 14


@pytest.mark.parametrize(
    "reply",
    [
        *((status, {}) for status in (401, 404, 429, 524)),
        (529, {"error": {"type": "overloaded_error", "message": "Overloaded"}}),
        (400, {"error": {"message": "Your credit balance is too low to access the API."}}),
        (400, [{"error": {"code": 400, "message": "API key expired. Please renew the API key."}}]),
        (200, {"error": {"code": "429", "message": "Slow down."}}),
        (200, b"<html>Down for maintenance</html>"),
        completion("The", "abort"),
    ],
)
def test_an_outage_in_one_episode_is_never_given_up(server, reply):
    server.script = lambda _: reply if len(server.prompts) == 2 else "Fine."
    said = bench(RUN, server.flags, "--limit 3 --give-up", code=1).stderr
    assert notes() == [None] * 2 and "add --give-up" not in said
    assert "(2 from before)" in bench(RUN, server.flags, "--limit 3").stdout


def test_a_prompt_that_the_server_echoes_does_not_make_an_outage(server):
    server.script = lambda _: (422, {"detail": [{"input": "My credit balance is too low."}]})
    bench(RUN, server.flags, "--limit 1 --give-up")
    assert notes() == ["failed"]


@pytest.mark.parametrize("client", [httpx.post, urlopen])
@pytest.mark.parametrize(("status", "stored"), [(None, []), (503, []), (400, ["failed"])])
def test_an_outage_that_a_systems_own_client_meets_is_never_given_up(client, status, stored):
    class Service(BaseHTTPRequestHandler):
        do_GET = do_POST = lambda self: self.send_error(status)

    with serving(Service) as url:
        address = url if status else f"http://127.0.0.1:{free_port()}"
        asking = type("S", (Own,), {"answer": lambda *_: client(address).raise_for_status()})
        go(asking, limit=1, give_up=True)
    assert notes() == stored


def test_old_failures_do_not_keep_a_resumed_run_from_what_was_never_asked():
    failing = {"failing": [0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 12]}
    assert len(go(settings=failing, limit=14).failures) == 11
    tally = go(settings=failing)
    assert (tally.done, tally.untried) == (2, 0)


def test_raising_max_tokens_asks_again_only_what_was_cut(server):
    def script(prompt):
        if server.requests[-1]["max_tokens"] > 64 or not re.search("Vienna|Lisbon", prompt):
            return f"Whole at {server.requests[-1]['max_tokens']}."
        return completion("Half" if "Vienna" in prompt else "<think>Hmm", "length")

    server.script = script
    bench(RUN, server.flags, code=1)
    assert (
        "max_tokens was not set and is 32"
        in bench(RUN, server.flags, "--set max_tokens=32", code=2).stderr
    )
    assert "(14 from before)" in bench(RUN, server.flags, "--set max_tokens=999").stdout
    replies = [row["prediction"] for row in read_rows("p.jsonl")]
    assert (replies.count("Whole at 64."), replies.count("Whole at 999.")) == (14, 2)
    assert json.loads(Path("p.jsonl.run.json").read_text())["settings"]["max_tokens"] == 999


def test_a_refused_resume_forgets_nothing(server):
    server.script = lambda _: completion("Half", "length")
    bench(RUN, server.flags)
    bench(RUN, server.flags, "--set max_tokens=999 --set window=9", code=2)
    bench(RUN, server.flags, "--set max_tokens=999 --dry-run")
    assert notes() == ["cut"] * 16


def new_revision(monkeypatch):
    monkeypatch.setattr(Own, "revision", "two")


def new_prompt(monkeypatch):
    monkeypatch.setitem(TASK_TYPES, "prefeval", replace(TASK_TYPES["prefeval"], instruction="Go."))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (new_revision, "revision of model was 'one' and is 'two'"),
        (new_prompt, "prompt of prefeval"),
    ],
)
def test_a_changed_model_or_prompt_neither_resumes_nor_joins(monkeypatch, change, named):
    go(limit=1)
    go(out="a.jsonl", shard=(0, 2))
    change(monkeypatch)
    go(out="b.jsonl", shard=(1, 2))
    with pytest.raises(BenchError, match=named):
        go()
    with pytest.raises(BenchError, match=named):
        submit(["a.jsonl", "b.jsonl"], FIELDS)


def test_an_alias_that_moves_to_another_model_stops_the_run_until_the_first_is_named(server):
    def script(_):
        moved = len(server.prompts) > 3 and server.requests[-1]["model"] == "scripted"
        return completion("Fine.", model="m-june" if moved else "m-may")

    server.script = script
    assert "ran 'm-may' for some answers" in bench(RUN, server.flags, code=2).stderr
    assert "(3 from before)" in bench(RUN, server.flags, "--set model=m-may").stdout


def test_shards_that_different_models_served_do_not_join(server):
    for shard, model in enumerate(["m-may", "m-june", "m-may"]):
        server.script = lambda _, model=model: completion("Fine.", model=model)
        bench(RUN, server.flags, f"--shard {min(shard, 1)}/2 -o {shard}.jsonl")
    with pytest.raises(BenchError, match="'m-may' for some answers and 'm-june' for others"):
        submit(["0.jsonl", "1.jsonl"], FIELDS)
    assert submit(["0.jsonl", "2.jsonl"], FIELDS).metadata["revisions"] == {"served_model": "m-may"}


def test_an_own_option_that_shares_a_name_with_a_connection_option_is_recorded():
    go(settings={"timeout": 5}, limit=1)
    with pytest.raises(BenchError, match="option timeout was 5 and is 6"):
        go(settings={"timeout": 6})


def test_an_older_record_that_left_out_an_own_timeout_option_still_resumes():
    go(limit=1)
    record = json.loads(Path("p.jsonl.run.json").read_text()) | {"connection": ["timeout"]}
    Path("p.jsonl.run.json").write_text(json.dumps(record))
    assert go(settings={"timeout": 6}).resumed == 1


def making(word):
    return lambda: Own(word)


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [
        (partial(Own, word="a"), partial(Own, word="a"), partial(Own, word="b")),
        (partial(Own, "a"), partial(Own, "a"), partial(Own, "b")),
        (lambda: Own("a"), lambda: Own("a"), lambda: Own("b")),
        (lambda w="a": Own(w), lambda w="a": Own(w), lambda w="b": Own(w)),
        (making("a"), making("a"), making("b")),
    ],
)
def test_only_the_same_partial_or_lambda_resumes(first, same, other):
    go(first, limit=1)
    with pytest.raises(BenchError, match="other settings or data"):
        go(other)
    assert go(same).resumed == 1


def test_a_lambda_resumes_in_another_process():
    Path("go.py").write_text(
        "from longturn.baselines import find_system\nfrom longturn.runner import run\n"
        "print(run('demo', lambda: find_system('floor')(), 'p.jsonl', limit=1).done)"
    )
    printed = [subprocess.check_output([sys.executable, "go.py"], text=True) for _ in range(2)]
    assert printed == ["36\n", "0\n"]


@pytest.mark.parametrize("value", [(1, 2), {1: (2,)}, {"b", "a"}, Path("x"), object()], ids=type)
def test_a_setting_that_json_would_change_resumes(value):
    go(settings={"timeout": value}, limit=1)
    assert go(settings={"timeout": value}).resumed == 1


def test_a_second_run_on_one_output_is_refused_whatever_its_cache(monkeypatch):
    monkeypatch.setenv("LONGTURN_CACHE", "first")
    with sole_writer(Path("p.jsonl")):
        monkeypatch.setenv("LONGTURN_CACHE", "second")
        command = [BENCH, "run", "--suite=demo", "--system=floor", "-op.jsonl"]
        assert b"Another command" in subprocess.run(command, capture_output=True).stderr
    assert not list(Path().glob("*p.jsonl*"))


def table(printed):
    rows = [line.replace(",", "").split() for line in printed.splitlines()]
    return {row[0]: list(map(int, row[1:])) for row in rows if row[1:] and row[1].isdigit()}


@pytest.mark.parametrize("flags", ["", "--set window=300 --set max_tokens=7"])
def test_a_dry_run_predicts_what_the_run_then_sends(server, flags):
    command = "run --suite demo --system chat -o p.jsonl --task niah --task dialong", server.flags
    told = table(bench(*command, flags, "--dry-run").stdout)
    assert (server.prompts, list(Path().iterdir())) == ([], [])
    bench(*command, flags)
    questions, _, sent, _, window, written = told["(all)"]
    assert (questions, told["niah"][0]) == (len(server.prompts), 72)
    assert sent == pytest.approx(sum(map(len, server.prompts)) / 4, rel=0.01)
    assert window > max(map(len, server.prompts)) / 4
    assert written == sum(request["max_tokens"] for request in server.requests)
    assert table(bench(*command, flags, "--dry-run").stdout)["(all)"] == [0] * 6
