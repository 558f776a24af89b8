"""An answer's costs are its own, and count once. These tests move the clock themselves."""

import time
from functools import partial

import openai
import pytest

from longturn.runner import Answer, Endpoint, run, stopwatch
from support import bench, own_suite, read_rows, sequence_row


@pytest.fixture
def wait(monkeypatch):
    """Makes `time.sleep` move the stopwatch's clock at once. Nothing else moves it."""
    waits = []
    monkeypatch.setattr(stopwatch, "perf_counter", lambda: sum(waits))
    monkeypatch.setattr(time, "sleep", waits.append)
    return waits.append


def usage(name):
    return [line["usage"][name] for line in read_rows("p.jsonl")]


def test_latency_leaves_out_starting_the_client_and_waiting_to_retry(server, wait, monkeypatch):
    def slow_client(make=openai.OpenAI, **options):
        wait(4)
        return make(**options)

    def script(_):
        wait(1)
        return (429, {}) if len(server.prompts) == 1 else "Fine."

    server.script = script
    monkeypatch.setattr(openai, "OpenAI", slow_client)
    bench("run --suite demo --system chat --task prefeval --limit 2 -o p.jsonl", server.flags)
    assert (usage("latency_s"), len(server.prompts)) == ([1, 1], 3)


def test_retries_are_left_out_for_an_async_system_that_calls_a_model_as_it_reads(server, wait):
    class Own:
        reset = answer = lambda *_: ""

        async def read(self, text):
            Endpoint(model="m", base_url=server.url).complete(text, 9)

    server.script = lambda _: wait(1) or ((429, {}) if len(server.prompts) == 1 else "Fine.")
    run("demo", Own, "p.jsonl", tasks=["prefeval"], limit=1)
    assert usage("read_s") == usage("latency_s") == [1]


class PaysToRead:
    def __init__(self, failing):
        self.failing = failing

    def drop_costs(self):
        self.tokens = 0

    reset = drop_costs

    def read(self, text):
        time.sleep(1)
        self.tokens += 100

    def answer(self, question):
        if question.id.endswith(self.failing):
            raise ValueError
        tokens, self.tokens = self.tokens, 0
        return Answer("fine", usage={"input_tokens": tokens})


@pytest.mark.usefixtures("wait")
@pytest.mark.parametrize("failing", ["/0", "/1"])
def test_reading_counts_once_when_a_run_resumes_in_mid_episode(failing):
    first, second = (sequence_row(text)["sequence"] for text in ("One 4821.", "Two 4821."))
    second = [item | {"transcript_id": "b"} for item in second]
    suite = own_suite([{"sequence": first + second}])
    assert run(suite, partial(PaysToRead, failing), "p.jsonl", name="own").done == 1
    assert run(suite, partial(PaysToRead, ()), "p.jsonl", name="own").done == 1
    assert (usage("input_tokens"), usage("read_s")) == ([100, 100], [1, 1])
