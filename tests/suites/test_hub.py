"""The real `datasets` and Hub client, against the tests' own Hub, with a private certificate."""

import hashlib
import json
import os
import re
import shutil
import ssl
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import yaml

from longturn.recipes import longmemeval
from longturn.recipes.sources import Sources
from support import (
    absent,
    bench_process,
    edit_metadata,
    free_port,
    sequence_row,
    serving,
    suite_file,
    write_rows,
)

REPO = "ezh18/multi-turn123"
OLD, NEW, FOREIGN = "a" * 40, "b" * 40, "c" * 40
TOKEN = "hf_made_up"
CONFIGS = ("niah", "qmsum")
EXPORT = "data export --suite multi-turn123 --task qmsum"
PREPARE = "data prepare --suite multi-turn123 --task qmsum"


def three_texts(text):
    read, asked = sequence_row(text, ["Two words"])["sequence"]
    return {"sequence": [read, asked, read, read]}


def files_at(commit):
    configs = [
        {"config_name": name, "data_files": [{"split": "test", "path": f"{name}/test.jsonl"}]}
        for name in CONFIGS
    ]
    return {"README.md": f"---\n{yaml.safe_dump({'configs': configs})}---\n"} | {
        f"{name}/test.jsonl": json.dumps(three_texts(f"{name} at {commit}")) for name in CONFIGS
    }


class Hub(BaseHTTPRequestHandler):
    history = ()
    """The commits of the main branch, newest first."""
    outage = None
    """The status that every request gets, if one is set."""

    limited = None
    """The requests that have had their one HTTP 429, if there is a rate limit."""

    def do_GET(self):
        if self.limited is not None and self.requestline not in self.limited:
            self.limited.add(self.requestline)
            return self.reply(429, "")
        if self.outage:
            return self.reply(self.outage, "")
        path = unquote(urlsplit(self.path).path)
        if found := re.fullmatch(
            r"/datasets/xiaowu0162/longmemeval-cleaned/resolve/(\w+)/.*", path
        ):
            has_token = self.headers["Authorization"] == f"Bearer {TOKEN}"
            return self.reply(200 if has_token else 401, "[]", found[1])
        asked = re.fullmatch(rf"(?:/api)?/datasets/{REPO}(?:/([\w-]+)/(\w+)/?(.*))?", path)
        if not asked:
            return self.reply(404, "")
        what, revision, name = asked.groups()
        commit = self.history[0] if revision in (None, "main") else revision
        files = files_at(commit)
        listed = [
            {"type": "file", "path": each, "size": len(text), "oid": commit}
            for each, text in files.items()
        ] + [{"type": "directory", "path": each, "oid": commit} for each in CONFIGS]
        if what == "resolve":
            return self.reply(200 if name in files else 404, files.get(name, ""), commit)
        if what == "tree":
            deep = "recursive=true" in self.path.lower()
            inside = [e for e in listed if deep or e["path"].rpartition("/")[0] == name]
            return self.reply(200, json.dumps([e for e in inside if e["path"].startswith(name)]))
        if what == "paths-info":
            wanted = unquote(self.rfile.read(int(self.headers["Content-Length"])).decode())
            return self.reply(200, json.dumps([e for e in listed if f"={e['path']}&" in wanted]))
        if what == "commits":
            about = {"authors": [], "date": "2026-01-01T00:00:00.000Z", "title": "", "message": ""}
            return self.reply(200, json.dumps([{"id": each} | about for each in self.history]))
        siblings = [{"rfilename": each} for each in files]
        return self.reply(200, json.dumps({"id": REPO, "sha": commit, "siblings": siblings}))

    do_HEAD = do_POST = do_GET

    def reply(self, status, text, commit=""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.send_header("ETag", hashlib.sha1(text.encode()).hexdigest())
        self.send_header("X-Repo-Commit", commit)
        if status == 429 and not self.outage:
            self.send_header("RateLimit", '"api";r=0;t=240')
        else:
            self.send_header("Retry-After", "0")
        if status == 404:
            self.send_header("X-Error-Code", "EntryNotFound" if commit else "RepoNotFound")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else text.encode())


@pytest.fixture
def hub(cold_cache, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        absent("openssl")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=x"
    command = [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    monkeypatch.setattr(Hub, "history", [OLD])
    with serving(Hub, tls) as url:
        for name in ("HF_HUB_CACHE", "HF_DATASETS_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_ENDPOINT", url)
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        monkeypatch.setenv("HF_UPDATE_DOWNLOAD_COUNTS", "0")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
        yield url


def loaded():
    return bench_process(EXPORT).stdout


def submit(name):
    """Submit as from a harness of one's own, so that no run's record gives the revision."""
    write_rows([{"id": "multi-turn123/qmsum/0/0", "prediction": "Two words"}])
    bench_process(f"submit preds.jsonl --name {name} --author A --model m --method m")
    return Path("submissions/multi-turn123", name)


def test_a_board_stays_on_the_revision_that_its_submissions_used(hub, cold_cache):
    first = submit("first")
    assert f"data/qmsum: {OLD}" in (first / "submission.yaml").read_text()
    for name in ("second", "third"):
        copy = shutil.copytree(first, first.with_name(name))
        edit_metadata(copy, name=name, revisions={"data/qmsum": FOREIGN})
    Hub.history = [NEW, OLD]
    shutil.rmtree(cold_cache)
    assert bench_process("validate submissions").stdout.count(": valid.") == 3

    shutil.rmtree("submissions")
    bench_process(f"{PREPARE} --refresh")
    assert f"qmsum at {NEW}" in loaded()


@pytest.mark.parametrize(
    ("warming", "status"),
    [
        (f"import datasets; datasets.load_dataset('{REPO}', 'qmsum', revision='{OLD}')", 429),
        (f"import huggingface_hub as h; h.snapshot_download('{REPO}', repo_type='dataset')", 503),
    ],
    ids=["load_dataset", "hf download"],
)
def test_a_warm_cache_is_used_when_the_hub_is_busy_or_out_of_reach(
    hub, warming, status, monkeypatch
):
    subprocess.run([sys.executable, "-c", warming], check=True)
    monkeypatch.setattr(Hub, "outage", status)
    export = f"from longturn.cli import main; main({EXPORT.split()})"
    assert f"qmsum at {OLD}" in unwaiting(export, check=True)

    shutil.rmtree(os.environ["LONGTURN_CACHE"])
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    mine = submit("mine")
    assert f"data/qmsum: {OLD}" in (mine / "submission.yaml").read_text()
    assert f"qmsum at {OLD}" in loaded()

    edit_metadata(mine, revisions={"data/qmsum": NEW})
    assert "not in its cache" in bench_process(f"{PREPARE} --refresh", code=2).stderr


def test_preparing_without_a_network_says_what_to_do_and_caches_nothing(
    hub, cold_cache, monkeypatch
):
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    said = bench_process(PREPARE, code=2).stderr
    assert "cannot be reached" in said and "--suite demo" in said
    assert not (cold_cache / "tasks").exists()


def test_a_certificate_that_is_not_trusted_is_named_as_the_cause(hub, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "CERTIFICATE_VERIFY_FAILED" in bench_process(PREPARE, code=2).stderr


def test_a_hub_that_refuses_is_named_as_the_cause(hub):
    Path("suite.toml").write_text('name = "mine"\n[tasks.niah]\nload.path = "no/such"')
    assert "does not give no/such" in bench_process("data prepare --suite .", code=2).stderr


def test_other_downloads_trust_the_same_certificate(hub):
    text = files_at(OLD)["README.md"].encode()
    url = f"{hub}/datasets/{REPO}/resolve/main/README.md"
    assert Sources().checked("x.md", url, hashlib.sha256(text).hexdigest()).read_bytes() == text


def unwaiting(program, check=False):
    """Run Python with a clock that only writes down the waits, and return what it printed."""
    waits = "import time; time.sleep = lambda s: print('waited', s, flush=True)"
    command = [sys.executable, "-c", f"{waits}\n{program}"]
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=check
    ).stdout


@pytest.mark.parametrize(
    "load",
    [
        f'{{ path = "{REPO}", name = "qmsum" }}',
        f'{{ path = "json", data_files = "hf://datasets/{REPO}/qmsum/test.jsonl" }}',
    ],
    ids=["dataset", "file"],
)
def test_a_rate_limit_is_waited_out_for_as_long_as_the_hub_says(hub, monkeypatch, load):
    monkeypatch.setattr(Hub, "limited", set())
    suite_file(load, "qmsum")
    said = unwaiting("from longturn.cli import main; main('data export --suite .'.split())")
    assert f"qmsum at {OLD}" in said and "waited 241.0" in said


def download_longmemeval(text):
    return unwaiting(
        "from longturn.recipes import longmemeval, sources\n"
        f"sources.CHECKSUMS[longmemeval.FILE] = '{hashlib.sha256(text.encode()).hexdigest()}'\n"
        "print('Got', sources.Sources().text(longmemeval.FILE))"
    )


def test_longmemeval_is_downloaded_with_the_token_after_the_hubs_wait(hub, cold_cache, monkeypatch):
    said = download_longmemeval("[]")
    assert "Cannot download longmemeval_s_cleaned.json" in said
    assert "401" in said and "--sources DIR" in said
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert "no longer has the SHA-256" in download_longmemeval("other")
    file = cold_cache / "downloads" / longmemeval.FILE
    assert not file.exists()
    monkeypatch.setattr(Hub, "limited", set())
    assert re.search(r"(?s)waited 241\.0.*Got \[\]", download_longmemeval("[]"))
    file.write_text("{}")
    assert "Got []" in download_longmemeval("[]")
