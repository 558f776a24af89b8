import json
import sys

import pytest

from longturn.baselines import find_system
from longturn.runner import Question, Text, Turn
from longturn.scoring import compare
from support import bench, completion, need, read_rows

need("mem0", "sentence_transformers")

SESSION = Text.spoken([Turn("Ann", "I adopted a ferret."), Turn("Bo", "It rains.")], time="May 2")
QUESTION = Question("id", "qa", "Which pet does Ann have?", (), "PROMPT", 8)


def reading(**options):
    system = find_system("mem0")(**options)
    system.reset()
    system.begin("one")
    system.read(SESSION)
    return system


def test_mem0_runs_on_demo_and_beats_reading_nothing(demo_rows):
    bench("run --suite demo --system mem0 --limit 1 -o p.jsonl")
    tasks = compare("p.jsonl", demo_rows / "demo/floor", partial=True).tasks.values()
    assert len(tasks) == 5 and sum(task.difference.value for task in tasks) / 5 > 20
    assert sys.modules["mem0.memory.telemetry"].MEM0_TELEMETRY is False


def test_each_turn_is_a_memory_and_a_reset_removes_them_all():
    system = reading(top_k=1)
    answer = system.answer(QUESTION)
    assert (answer.prediction, answer.usage) == ("Ann: I adopted a ferret.", {"memory_bytes": 37})
    system.reset()
    system.begin("one")
    assert system.answer(QUESTION).prediction == ""


def test_one_endpoint_extracts_the_memories_and_writes_the_answer(server):
    extracted = json.dumps({"memory": [{"text": "Ann owns a pet ferret."}]})
    server.script = lambda prompt: "A ferret." if prompt.endswith("PROMPT") else extracted
    answer = reading(model="m", base_url=server.url).answer(QUESTION)
    assert "[May 2] Ann: I adopted a ferret." in server.prompts[0]
    assert server.prompts[1] == "[May 2] Ann owns a pet ferret.\n\nPROMPT"
    assert (answer.prediction, answer.usage["output_tokens"]) == ("A ferret.", 6)


@pytest.mark.parametrize(
    ("reply", "code", "cause"),
    [(completion('{"memory": [', "length"), 1, "were cut"), ((401, {}), 2, "valid key")],
)
def test_no_answer_is_stored_after_an_extraction_that_failed(server, reply, code, cause):
    server.script = lambda _: reply
    command = "run --suite demo --system mem0 -o p.jsonl --task prefeval --limit 1"
    assert cause in bench(command, server.flags, code=code).stderr
    assert read_rows("p.jsonl") == []
