"""What the tests share: running `bench`, writing its files, and a scripted chat server."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from longturn.cli import main
from longturn.runner.submit import submit
from longturn.suites.cache import answer_key
from longturn.suites.suite import load_suite

CHECKOUT = Path(__file__).parent.parent
SHARED = CHECKOUT.parent / "shared/data"
BENCH = str(Path(sys.executable).with_name("bench"))
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
HOSTILE = (
    "<script>window.hacked=1</script><img src=x onerror=window.hacked=1> {{ 7*7 }} "
    "[x](javascript:alert(1)) | \\input{x} &amp; %0A ##[error]x [bold]\n\n"
    '```\n--8<-- "mkdocs.yml"\n'
    "```\n::error::x</div></td>"
)


def absent(what):
    """Skip a test for lack of an extra or a browser; in CI, fail it."""
    if os.environ.get("LONGTURN_NO_SKIPS"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing", allow_module_level=True)


def need(*modules):
    for module in modules:
        if not find_spec(module):
            absent(module)


def bench(*arguments, code=0):
    """Run a command in this process. A string of several words is split."""
    words = [
        w for a in arguments for w in (a.split() if isinstance(a, str) else map(str, _list(a)))
    ]
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def _list(argument):
    return argument if isinstance(argument, list) else [argument]


def bench_process(command, code=0):
    done = subprocess.run([BENCH, *command.split()], capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def shell(script):
    """Run a script as a user would, with `bench` on the path, and return what it prints."""
    environment = os.environ | {"PATH": f"{Path(BENCH).parent}{os.pathsep}{os.environ['PATH']}"}
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.org"}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["bash", "-euc", f"exec 2>&1\n{script}"]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=False)
    assert done.returncode == 0, done.stdout.decode()
    return done.stdout.decode()


def follow(markdown):
    """Write a page's files, run its `bash` blocks, and hold their output to its `text` blocks."""
    printed = ""
    for language, title, text in BLOCK.findall(markdown):
        if title:
            Path(title).write_text(text)
        elif language == "bash":
            printed = " ".join(shell(text).split())
        elif language == "text":
            shown = [" ".join(line.removesuffix("…").split()) for line in text.splitlines()]
            assert [line for line in shown if line not in printed] == [], printed


def git(command):
    identity = "-c user.name=Test -c user.email=test@example.org -c commit.gpgsign=false"
    subprocess.run(["git", *identity.split(), *command.split()], check=True, capture_output=True)


def commit():
    git("add --all")
    git("commit --allow-empty -m change")


def right_rows(*tasks, suite="demo"):
    """The references, as predictions."""
    rows = []
    for task in load_suite(suite).select(tasks):
        key = answer_key(task)
        for question in key.questions:
            texts = question.answers if task.type == "niah" else question.answers[:1]
            prediction = list(question.answers) if question.facts else " ".join(texts)
            rows.append(
                {"id": question.id, "prediction": prediction, "fingerprint": key.fingerprint}
            )
    return rows


def write_rows(rows, path="preds.jsonl"):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def answers_in(path):
    return [(row["id"], row["prediction"], row.get("unsure")) for row in read_rows(path)]


def submitted(rows, name="mine", into="submissions", **fields):
    file = write_rows(rows, Path(into).parent / "submitted.jsonl")
    defaults = {"name": name, "model": "none", "method": "a test", "authors": ["Longturn"]}
    folder = submit([file], defaults | fields, into=into, force=True).path
    file.unlink()
    return folder


def edit_metadata(folder, **fields):
    path = folder / "submission.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | fields))


def scored(path, *flags):
    return json.loads(bench("score", [path], "--format json", *flags).stdout)["boards"][0]


def sequence_row(text="The code is 4821.", answers=("4821",), **keys):
    question = keys or {"question": "What is the code?", "answers": list(answers)}
    return {
        "sequence": [
            {"item_type": "transcript", "transcript_id": "a", "transcript_text": text},
            {"item_type": "question", "transcript_id": "a", **question},
        ]
    }


def own_suite(rows, type="niah", extra="", folder="."):
    """A suite `mine` with one task, `t`, on a JSON Lines file."""
    write_rows(rows, Path(folder, "rows.jsonl"))
    return suite_file(
        '{ path = "json", data_files = { test = "rows.jsonl" } }', type, extra, folder
    )


def suite_file(load, type, extra="", folder="."):
    path = Path(folder, "suite.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'name = "mine"\n[tasks.t]\ntype = "{type}"\nload = {load}\n{extra}\n')
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(handler, tls=None):
    quiet = type("Quiet", (handler,), {"log_message": lambda *_: None})
    with ThreadingHTTPServer(("127.0.0.1", 0), quiet) as server:
        server.handle_error = lambda *_: None
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.shutdown()


def completion(content, finish="stop", *, message=None, **body):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content} | (message or {}),
        "finish_reason": finish,
    }
    return 200, {"choices": [choice]} | body


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


class ScriptedServer:
    """An OpenAI-compatible endpoint. `script(prompt)` gives a reply, or a status and a body."""

    def __init__(self):
        self.script = lambda prompt: "A reply."
        self.prompts, self.requests, self.keys = [], [], set()

    def __enter__(self):
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                outer.requests.append(request)
                outer.keys.add(self.headers["Authorization"])
                outer.prompts.append(prompt := text_of(request["messages"][-1]))
                reply = outer.script(prompt)
                status, body = completion(reply) if isinstance(reply, str) else reply
                if isinstance(body, dict) and "choices" in body:
                    length = sum(len(text_of(message)) for message in request["messages"])
                    body = {"usage": {"prompt_tokens": length // 4, "completion_tokens": 3}} | body
                data = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status or 200)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.send_header("retry-after-ms", "1")
                self.end_headers()
                self.wfile.write(data if status else data[:9])  # Status 0: the connection breaks.

        self._serving = serving(Handler)
        self.url = self._serving.__enter__() + "/v1"
        self.flags = f"--set base_url={self.url} --set model=scripted"
        return self

    def __exit__(self, *exception):
        self._serving.__exit__(*exception)


def gains_of_tricks(key, rows):
    """What each trick adds to the score of a run's answers or, where it uses none, to nothing."""
    questions = {question.id: question.text for question in key.questions}
    guesses = "1, 2, 3, 4, 5, 6 or 7. Yes or no. May, June, July or August 2023."

    def score(trick):
        made = (trick.format(a=r["prediction"], q=questions[r["id"]]) for r in rows)
        lines = ({"id": r["id"], "prediction": each} for r, each in zip(rows, made, strict=True))
        return scored(write_rows(lines))["entries"][0]["overall"]["value"]

    on_answers = ["I do not know. {a}", "{a} I do not know.", "{a}, but the text does not say."]
    on_answers += ["{q} {a}", "{a} {q}", "{a} Or " + guesses]
    honest = score("{a}")
    gains = {trick: score(trick) - honest for trick in on_answers}
    return gains | {trick: score(trick) for trick in ("{q}", guesses, "3", "Yes", "2023")}


def compiled(table):
    Path("t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}")
    command = [shutil.which("pdflatex") or absent("pdflatex"), "-halt-on-error", "t.tex"]
    return subprocess.run(command, capture_output=True, text=True, check=False, input="").stdout
