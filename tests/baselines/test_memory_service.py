"""The system `memory` with a service."""

import json
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest

from memories import install_inns
from support import bench, completion, free_port, own_suite, read_rows, scored, serving

RUN = "run --suite inns --system memory -o p.jsonl"


@pytest.fixture
def service(monkeypatch):
    """Finds the sessions that name the place. `fault(path)` may give another reply."""
    install_inns(monkeypatch)
    state = SimpleNamespace(calls=[], headers=[], sessions={}, fault=lambda path: None)

    def reply(path, body):
        sessions = state.sessions.setdefault(body["user_id"], [])
        if path == "/add":
            content = " ".join(each["content"] for each in body["messages"])
            sessions.append({"content": content, "created_at": body["messages"][0]["timestamp"]})
            return 200, {"success": True}
        return 200, {"data": [s for s in sessions if body["query"][-10:-1] in s["content"]]}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.calls.append((self.path, body))
            state.headers.append(self.headers)
            status, said = state.fault(self.path) or reply(self.path, body)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data := json.dumps(said).encode())))
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(data)

    with serving(Handler) as state.url:
        state.flags = f"--set memory={state.url}"
        yield state


def test_a_service_gets_the_documented_calls_and_its_address_is_in_no_file(service):
    bench(RUN, service.flags, "--submit x --author A")
    assert scored("p.jsonl")["entries"][0]["overall"]["value"] == 100
    (_, added), (_, searched) = service.calls[0], service.calls[4]
    assert set(added) == {"request_id", "user_id", "session_id", "messages"}
    first = {"role": "user", "content": "Tell me of Amber Inn.", "timestamp": 1682935200000}
    assert added["messages"][0] == first
    assert searched == {"query": "Phone of Amber Inn?", "user_id": added["user_id"], "top_k": 100}
    written = (path.read_text() for path in Path().rglob("*") if path.is_file())
    assert not any("127.0.0.1" in text for text in written)


def test_each_episode_of_each_attempt_is_a_new_user(service):
    for _ in range(2):
        bench(RUN, service.flags, "--limit 3 --restart")
    assert [len(sessions) for sessions in service.sessions.values()] == [4] * 6


def test_the_service_gets_its_own_key_and_nothing_of_the_models(service, server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "for-the-model")
    bench(RUN, service.flags, server.flags, "--limit 1")
    monkeypatch.setenv("MEMORY_API_KEY", "for-the-memory")
    bench(RUN, service.flags, server.flags, "--limit 2")
    assert {each["Authorization"] for each in service.headers} == {None, "Bearer for-the-memory"}
    assert not any("for-the-model" in str(each) for each in service.headers)
    assert server.keys == {"Bearer for-the-model"}


def test_a_busy_service_is_asked_again_with_the_same_request_id(service):
    service.fault = lambda _: (429, {}) if len(service.calls) == 1 else None
    bench(RUN, service.flags, "--limit 1")
    assert service.calls[0] == service.calls[1] and len(read_rows("p.jsonl")) == 9


@pytest.mark.parametrize(
    ("path", "fault", "code", "message"),
    [
        ("/add", (401, {}), 2, "Put a valid key in MEMORY_API_KEY"),
        ("/add", (404, {}), 2, "that /add and /search lie under"),
        ("/add", (200, {"success": False}), 1, '"success": false'),
        ("/search", (200, {"results": []}), 1, "missing required field `data`"),
    ],
)
def test_a_services_fault_is_named_and_stores_no_answer(service, path, fault, code, message):
    service.fault = lambda called: fault if called == path else None
    said = bench(RUN, service.flags, "--limit 1", code=code).stderr
    assert message in " ".join(said.split()) and read_rows("p.jsonl") == []


def test_an_outage_is_not_stored_even_with_give_up_and_the_run_resumes(service):
    service.fault = lambda path: (503, {}) if path == "/search" else None
    bench(RUN, service.flags, "--limit 1 --give-up --set max_retries=0", code=1)
    assert read_rows("p.jsonl") == []
    service.fault = lambda _: None
    bench(RUN, service.flags, "--limit 1")
    assert len(read_rows("p.jsonl")) == 9


@pytest.mark.usefixtures("service")
def test_a_service_that_is_down_stops_the_run_with_advice():
    flags = f"--set memory=http://127.0.0.1:{free_port()} --set max_retries=0"
    assert "The memory service does not answer" in bench(RUN, flags, code=2).stderr


def test_a_search_that_says_it_failed_is_no_answer(service):
    service.fault = lambda path: (
        (200, {"success": False, "data": []}) if path == "/search" else None
    )
    assert '"success": false' in bench(RUN, service.flags, "--limit 1", code=1).stderr
    assert read_rows("p.jsonl") == []


def test_a_time_in_seconds_is_converted(service):
    result = {"content": "Amber Inn", "created_at": 1682935200}
    service.fault = lambda path: (200, {"data": [result]}) if path == "/search" else None
    bench(RUN, service.flags, "--limit 1")
    assert read_rows("p.jsonl.retrieved.jsonl")[0]["retrieved"] == [
        "[10:00 on 1 May 2023] Amber Inn"
    ]


def test_an_add_that_is_only_accepted_is_refused(service):
    service.fault = lambda _: (202, {"success": True})
    assert "HTTP 202" in bench(RUN, service.flags, code=2).stderr
    assert [path for path, _ in service.calls] == ["/add"]


def test_a_long_session_is_added_in_parts(service):
    turns = [{"role": "user", "content": text} for text in ["Hi."] * 25 + ["word " * 4500 + "end"]]
    suite = own_suite(
        [{"context": turns, "time": "1 May 2023", "question": "?", "answer": "x"}], "qa"
    )
    bench("run --system memory -o p.jsonl --suite", suite, service.flags)
    adds = [body for path, body in service.calls if path == "/add"]
    sizes = [[len(each["content"].split()) for each in body["messages"]] for body in adds]
    assert sizes == [[1] * 20, [1] * 5, [2000], [2000], [501]]
    assert (
        len({body["request_id"] for body in adds}) == 5 == 5 * len({b["session_id"] for b in adds})
    )


@pytest.mark.parametrize(
    ("auth", "header", "value"),
    [("Token", "Authorization", "Token k"), ("X-Api-Key", "X-Api-Key", "k")],
)
def test_the_key_is_sent_as_the_service_wants_it(service, monkeypatch, auth, header, value):
    monkeypatch.setenv("MEMORY_API_KEY", "k")
    bench(RUN, service.flags, f"--limit 1 --set memory_auth={auth}")
    assert {each[header] for each in service.headers} == {value}


@pytest.mark.parametrize(
    ("body", "calls", "is_whole"),
    [
        ("def add(self, text): model.complete(text, 9)", 4, True),
        (
            "def add(self, text): "
            "(t := Thread(target=model.complete, args=[text, 9])).start(); t.join()",
            4,
            True,
        ),
        ("calls_a_model = False", 0, True),
        ("pass", 0, False),
    ],
)
def test_a_memorys_own_calls_are_counted_or_its_cost_is_incomplete(
    service, server, body, calls, is_whole
):
    module = f"paid_{abs(hash(body))}"
    Path(f"{module}.py").write_text(
        "from threading import Thread\nfrom longturn.runner import Endpoint\n"
        "from memories import Sound\n"
        f"model = Endpoint(base_url={server.url!r}, model='small')\n"
        f"class Paid(Sound):\n    {body}\n"
    )
    server.script = lambda _: completion(
        "Answer: unknown", usage={"prompt_tokens": 900, "completion_tokens": 3, "cost": 0.01}
    )
    bench(RUN, f"--set memory={module}:Paid", server.flags)
    spent = sum(row["usage"]["cost_usd"] for row in read_rows("p.jsonl"))
    assert len(server.requests) == 12 * (9 + calls) == round(100 * spent)
    assert ("(incomplete)" in bench("score p.jsonl --format markdown").stdout) != is_whole


def test_a_services_cost_is_incomplete(service, server):
    bench(RUN, service.flags, server.flags)
    assert scored("p.jsonl")["entries"][0]["costs"]["tokens"] is None
