"""The system `memory` with a class, and the reader that all memories share."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from longturn.baselines import find_system
from longturn.core.text.dates import moment_of
from longturn.runner import Question, Text
from memories import Everything, install_inns
from support import bench, completion, read_rows, scored

RUN = "run --suite inns -o p.jsonl --system"
QUESTION = Question("id", "qa", "When did Ann move?", (), "PROMPT", 8)


@pytest.fixture(autouse=True)
def _inns(monkeypatch):
    install_inns(monkeypatch)


def answer(system, texts, **options):
    system = find_system(system)(**options)
    system.reset()
    for text in texts:
        system.read(text)
    return system.answer(QUESTION)


@pytest.mark.parametrize(
    ("system", "options"), [("bm25", {}), ("memory", {"memory": Everything})], ids=["bm25", "own"]
)
def test_every_memorys_reader_gets_one_prompt_with_each_results_time(server, system, options):
    text = Text("Ann: I moved yesterday.", time="8 May 2023")
    answer(system, [text], model="m", base_url=server.url, **options)
    assert server.prompts == ["[8 May 2023] Ann: I moved yesterday.\n\nPROMPT"]


@pytest.mark.parametrize(
    ("options", "retrieved"),
    [
        ({"context_tokens": 25}, ["c" * 40, "b" * 40]),
        ({"context_tokens": 5}, ["c" * 20]),
        ({"top_k": 1}, ["c" * 40]),
    ],
)
def test_the_reader_takes_the_best_results_that_fit(options, retrieved):
    texts = [letter * 40 for letter in "abc"]
    assert answer("memory", texts, memory=Everything, **options).retrieved == retrieved


def test_without_a_model_only_the_best_results_values_are_given():
    bench(RUN, "memory --set memory=memories:Everything")
    assert read_rows("p.jsonl")[0]["prediction"] == "200-555-0103"


def test_the_class_gets_its_options_and_the_submission_states_the_setup(server):
    flags = "--set memory=memories:Forgetful --set options.sessions=4 --submit x --author A"
    bench(RUN, "memory", flags, server.flags)
    assert "Amber Inn" in server.prompts[0].partition("Phone of")[0]
    about = yaml.safe_load(Path("submissions/inns/x/submission.yaml").read_text())
    assert (about["method"], bool(about["code_hash"])) == ("memories:Forgetful", True)
    setup = scored("submissions/inns")["entries"][0]["setup"]
    assert (setup["reader"], setup["context_tokens"]) == ("scripted", 2000)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("memory", "module:Class, or a service's address"),
        ("memory --set memory=memories:Dictionaries", "must return a list of strings"),
        ("memory --set memory=string:Formatter", "A memory has reset, add and search"),
        ("memory --set memory=memories:Forgetful --set options.x=1", "options.sessions"),
        ("memory --set memory=memories:Forgetful --set sessions=1", "--set options.NAME"),
        ("memories:Sound", "--system memory --set memory=memories:Sound"),
    ],
)
def test_a_wrong_use_is_named(flags, message):
    assert message in bench(RUN, flags, code=2).stderr


def test_a_run_from_before_the_dated_prompt_is_not_resumed_and_still_scores(server):
    bench(RUN, "bm25 --limit 2", server.flags)
    record = json.loads(Path("p.jsonl.run.json").read_text())
    record["about"] = {key: record["about"][key] for key in ("model", "query_aware")}
    Path("p.jsonl.run.json").write_text(json.dumps(record))
    assert "the system's prompt" in bench(RUN, "bm25", server.flags, code=2).stderr
    assert scored("p.jsonl", "--partial")["entries"][0]["tasks"]["t"]["answered"] == 18


@pytest.mark.parametrize(
    ("time", "moment"),
    [
        ("1:56 pm on 8 May, 2023", datetime(2023, 5, 8, 13, 56, tzinfo=UTC)),
        ("12:05 am on 8 May, 2023", datetime(2023, 5, 8, 0, 5, tzinfo=UTC)),
        ("2023-05-08T10:00:00+02:00", datetime(2023, 5, 8, 8, tzinfo=UTC)),
        ("7/6/2023", None),
        ("May 2", None),
        ("week 3", None),
    ],
)
def test_a_time_is_read_only_where_it_holds_one_whole_date(time, moment):
    assert moment_of(time) == moment


def test_searches_share_the_room_and_end_at_their_limit(server):
    call = {"id": "1", "function": {"name": "search", "arguments": '{"query": "Birch Inn"}'}}
    searching = completion(None, "tool_calls", message={"tool_calls": [call, call, call]})
    server.script = lambda _: "Done." if server.requests[-1].get("tool_choice") else searching
    flags = "--set memory=memories:Everything --set searches=2 --set context_tokens=75 --limit 1"
    bench("run --suite inns --system memory -o p.jsonl", flags, server.flags)
    row, retrieved = read_rows("p.jsonl")[0], read_rows("p.jsonl.retrieved.jsonl")[0]["retrieved"]
    assert (row["prediction"], row["usage"]["searches"]) == ("Done.", 2)
    assert len(retrieved) == 3 and len("".join(retrieved)) <= 75 * 4
