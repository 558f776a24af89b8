"""The examples of `docs/memories.md`. `test_docs.py` runs its commands."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from memories import install_inns
from servers import program, running
from support import BENCH, CHECKOUT, bench, free_port, need

need("chromadb", "fastapi", "onnxruntime", "uvicorn")

PAGE = (CHECKOUT / "docs/memories.md").read_text()
FILES = dict(re.findall(r'^```\w+ title="(.+?)"\n(.*?)^```', PAGE, re.MULTILINE | re.DOTALL))


@pytest.fixture(autouse=True)
def _files():
    for name, text in FILES.items():
        Path(name).write_text(text)


def test_chromadb_finds_the_same_as_a_class_and_as_a_service_each_in_under_25_lines(monkeypatch):
    assert all(len(FILES[f"chroma_{each}.py"].splitlines()) < 25 for each in ("memory", "service"))
    install_inns(monkeypatch)
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "chroma_service:app", "--port", str(port)]
    with running(command, f"http://127.0.0.1:{port}/docs", Path.cwd()):
        explained = []
        for memory in ("chroma_memory:Chroma", f"http://127.0.0.1:{port}"):
            flags = f"--set memory={memory} --set top_k=1 --limit 4 -o p.jsonl --restart"
            bench("run --suite inns --system memory", flags)
            explained.append(json.loads(bench("explain p.jsonl --partial --format json").stdout))
    assert explained[0] == explained[1] and explained[0]["found"]["value"] > 50


def test_the_weekly_job_is_a_valid_workflow_whose_script_fails_on_a_worse_memory():
    subprocess.run([program("actionlint"), "memory.yml"], check=True)
    flags = "--set memory=chroma_memory:Chroma -o accepted/chroma.jsonl"
    bench("run --suite demo --task niah --system memory", flags)
    wrong_filter = "n_results=limit, where={'time': 'never'}"
    broken = FILES["chroma_memory.py"].replace("n_results=limit", wrong_filter)
    Path("chroma_memory.py").write_text(broken)
    environment = os.environ | {"PATH": f"{Path(BENCH).parent}{os.pathsep}{os.environ['PATH']}"}
    job = subprocess.run(["sh", "check.sh", "demo", "niah"], env=environment, capture_output=True)
    assert job.returncode == 1 and b"Worse." in job.stdout
