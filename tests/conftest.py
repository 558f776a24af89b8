import gc
import os
import shutil
import ssl
import sys
import tarfile
from functools import cache
from inspect import getattr_static
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from longturn.baselines.entries import DEMO_BASELINES, make_entry
from longturn.suites.cache import prepare
from longturn.suites.suite import load_suite
from support import SHARED, ScriptedServer

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # Otherwise every garbage collection walks all that torch and transformers define.


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """A cache of the tests' own, and none of the variables that change what `bench` does."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LONGTURN_CACHE", str(tmp_path_factory.mktemp("cache")))
        for name in list(os.environ):
            if name.startswith(("OPENAI_", "GITHUB_", "GIT_", "SITE_URL")):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session", autouse=True)
def _certificates_read_once():
    """Otherwise each new HTTP client spends 30 ms on the file of trusted certificates."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ssl, "create_default_context", cache(ssl.create_default_context))
        yield


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    """A run syncs each answer to outlast a power cut, which no test can cause."""
    monkeypatch.setattr(os, "fsync", lambda _: None)


@pytest.fixture(autouse=True)
def _no_masks_from_other_tests(monkeypatch):
    monkeypatch.setattr("longturn.core.secrets._masks", {})


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    """What a test imports from its folder is forgotten, since another may use the same name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    before = set(sys.modules)
    yield
    for name in sys.modules.keys() - before:
        if str(getattr_static(sys.modules[name], "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LONGTURN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real data is not at ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def rebuilt(shared):
    suite = load_suite("rebuilt")
    return {name: prepare(task, shared / "sources") for name, task in suite.tasks.items()}


@pytest.fixture(scope="session")
def locomo(shared):
    return prepare(load_suite("locomo").tasks["qa"], shared / "sources")


@pytest.fixture(scope="session")
def retention(shared):
    suite = load_suite("retention")
    return {name: prepare(task, shared / "sources") for name, task in suite.tasks.items()}


@pytest.fixture(scope="session")
def demo_rows(tmp_path_factory):
    """A folder with real runs of floor, bm25 and bm25-window. Not to be changed."""
    folder = tmp_path_factory.mktemp("rows")
    for baseline in (baseline for baseline in DEMO_BASELINES if baseline.system != "shortcut"):
        make_entry(baseline, load_suite("demo"), folder)
    shutil.rmtree(folder / ".runs")
    return folder


@pytest.fixture
def submissions(demo_rows):
    return shutil.copytree(demo_rows, Path("submissions"))


@pytest.fixture
def server(monkeypatch):
    """It is sent no probe for cut prompts, so that it sees one request for each question."""
    monkeypatch.setattr("longturn.runner.endpoint.truncation.PROBED_FROM", float("inf"))
    with ScriptedServer() as running:
        yield running


@pytest.fixture(scope="session")
def sgd(shared, tmp_path_factory):
    """A folder for `--sources` that holds Schema-Guided Dialogue."""
    folder = tmp_path_factory.mktemp("sources")
    with tarfile.open(shared / "sgd.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder
