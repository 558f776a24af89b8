"""What the benchmarks share: timing a whole process, and making submissions to time it on.

The submissions are made up, in a scratch folder. They measure speed, and are never published.
"""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import yaml

from longturn.baselines import find_system
from longturn.core.episodes import AnswerKey, KeyedQuestion
from longturn.core.jsonl import line_of
from longturn.runner import run
from longturn.suites.cache import answer_key, prepare, read_episodes
from longturn.suites.suite import load_suite

BENCH = str(Path(sys.executable).with_name("bench"))
WORDS = {"niah": 6, "qasper": 25, "qmsum": 130, "prefeval": 190}
"""The mean length of an answer: about that of 7B to 47B chat models on these tasks."""


@dataclass(frozen=True, order=True)
class Timed:
    seconds: float
    mebibytes: float
    output: bytes


def timed(*command: object, code: int = 0) -> Timed:
    """Run a command under GNU time, which gives the peak memory of that process alone."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        words = ["time", "-o", peak.name, "-f", "%M", *map(str, command)]
        done = subprocess.run(words, capture_output=True, check=False)
        seconds = time.perf_counter() - start
        if done.returncode != code:
            sys.exit(done.stderr.decode())
        return Timed(seconds, int(peak.read().split()[-1]) / 1024, done.stdout)


def size_of(site: Path) -> float:
    """The size of a folder's files, in megabytes."""
    return sum(path.stat().st_size for path in site.rglob("*") if path.is_file()) / 1e6


@contextmanager
def scratch(sources: Path | None = None) -> Iterator[Path]:
    """A folder with a cache of its own, in which `rebuilt` is prepared from `sources`."""
    # pip compiled the other libraries. An editable install would compile ours at each start.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LONGTURN_CACHE"] = f"{folder}/cache"
        for task in load_suite("rebuilt").select() if sources else ():
            prepare(task, sources)
        yield Path(folder)


@contextmanager
def chat_server(delay_s: float = 0) -> Iterator[str]:
    """The address of a local endpoint, which gives the same reply to every prompt."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            prompt = self.rfile.read(int(self.headers["Content-Length"]))
            time.sleep(delay_s)
            choice = {"message": {"content": "True: 1\nUnsure: 2"}, "finish_reason": "stop"}
            usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": 9}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(
                json.dumps({"model": "local", "choices": [choice], "usage": usage}).encode()
            )

        def log_message(self, *_: object) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 64
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def lines_of_a_chat_run(suite: str) -> dict[str, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder, chat_server() as address:
        settings = {"base_url": address, "model": "local", "window": 500}
        run(suite, find_system("chat"), file := Path(folder, "chat.jsonl"), settings=settings)
        return {line["id"]: line for line in map(json.loads, file.read_bytes().splitlines())}


class Submissions:
    """The lines of a real `chat` run, each with another answer in place of the server's.

    An answer mixes words of its reference into a stretch of the task's own text.
    """

    def __init__(self, suite: str = "rebuilt") -> None:
        self.suite, self.tasks, self.lines = suite, [], lines_of_a_chat_run(suite)
        for task in load_suite(suite).select():
            episodes = zip(range(30), read_episodes(task), strict=False)
            words = " ".join(text for _, each in episodes for text in each.texts).split()
            self.tasks.append((answer_key(task), words))

    def write(self, root: Path, number: int) -> Path:
        rng, name = random.Random(number), f"made-up-{number:04}"
        folder, skill = root / self.suite / name, rng.uniform(0.2, 0.9)
        folder.mkdir(parents=True)
        with (folder / "predictions.jsonl").open("w", encoding="utf-8") as file:
            for key, words in self.tasks:
                for question in key.questions:
                    answer = _answer(key, question, words, skill, rng)
                    file.write(line_of(self.lines[question.id] | {"prediction": answer}))
        fields = {"format": 1, "name": name, "suite": self.suite, "date": "2026-01-01"}
        fields |= {"model": "none", "method": "made up for a benchmark", "authors": ["Longturn"]}
        fields["fingerprints"] = {key.task: key.fingerprint for key, _ in self.tasks}
        (folder / "submission.yaml").write_text(yaml.safe_dump(fields))
        return folder


def _answer(
    key: AnswerKey, question: KeyedQuestion, words: list[str], skill: float, rng: random.Random
) -> str | list[int]:
    skill *= 0.7 if (question.distance or 0) > key.window_tokens else 1
    if question.facts:
        facts = range(1, len(question.facts) + 1)
        claimed = [n for n in facts if (n in question.answers) == (rng.random() < 0.5 + skill / 2)]
        return [n for n in claimed if n != 2]  # The run's line is unsure of that one.
    kept = [word for word in str(question.answers[0]).split() if rng.random() < skill]
    length = max(0, int(WORDS[key.type] * rng.uniform(0.5, 1.5)) - len(kept))
    start = rng.randrange(len(words) - length)
    return " ".join(kept + words[start : start + length])
