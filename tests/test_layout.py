import ast
import re
import subprocess
import sys
import tomllib
from importlib import import_module
from importlib.util import resolve_name

import pytest

from longturn.suites.types import TASK_TYPES
from support import CHECKOUT, right_rows, write_rows

MAY_IMPORT = {
    "suites": set(),
    "validator": {"suites"},
    "scoring": {"validator", "suites"},
    "site": {"scoring", "validator", "suites"},
    "runner": {"validator", "suites"},
    "baselines": {"runner", "validator", "suites"},
    "cli": {"site", "scoring", "baselines", "runner", "validator", "suites"},
}
INTERNAL = sorted(CHECKOUT.glob("*/internal.py"))


def imported_by(file):
    package = ".".join(["longturn", *file.relative_to(CHECKOUT).parent.parts])
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(package):
    names = [name for file in (CHECKOUT / package).rglob("*.py") for name in imported_by(file)]
    used = {name.split(".")[1] for name in names if name.startswith("longturn.")}
    assert package in used
    assert used - {package} <= MAY_IMPORT[package]


def test_a_package_is_used_only_through_its_public_and_internal_names():
    used = {
        name.removeprefix("longturn.")
        for package in MAY_IMPORT
        for file in (CHECKOUT / package).rglob("*.py")
        for name in imported_by(file)
        if name.startswith("longturn.") and name.split(".")[1] != package
    }
    modules = [*MAY_IMPORT, *(f"{file.parent.name}.internal" for file in INTERNAL)]
    offered = {f"{m}.{name}" for m in modules for name in import_module(f"longturn.{m}").__all__}
    assert used - offered - MAY_IMPORT.keys() == set()
    assert {name for name in offered - used if ".internal." in name} == set()


def test_mem0_uses_only_public_names():
    for name in imported_by(CHECKOUT / "baselines/mem0_memory.py"):
        module, _, attribute = name.rpartition(".")
        if name.startswith("longturn."):
            assert module.count(".") == 1 and attribute in import_module(module).__all__


def test_only_the_tables_know_the_task_types():
    names = "|".join(TASK_TYPES)
    asks = re.compile(
        rf"""[=!]= *["']({names})["']|case ["']({names})["']|\.type\b *(==|!=|in \()"""
        r"|\b(if|not) +\(?(\w+\.)?facts\b|facts\.length"
    )
    files = [
        file
        for package in MAY_IMPORT
        for file in (CHECKOUT / package).rglob("*")
        if file.suffix in (".py", ".html", ".js") and file.name != "checkpoint.py"  # device.type
    ]
    assert asks.search('if task.type == "niah"') and asks.search("if query.facts:")
    assert [file.name for file in files if asks.search(file.read_text())] == []


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_each_public_name_exists(package):
    module = import_module(f"longturn.{package}")
    assert all(hasattr(module, name) for name in module.__all__)


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["setuptools"]
    folders = [f.parent for top in MAY_IMPORT for f in (CHECKOUT / top).rglob("__init__.py")]
    found = {".".join(["longturn", *folder.relative_to(CHECKOUT).parts]) for folder in folders}
    assert set(listed["packages"]) == found | {"longturn"}


@pytest.mark.parametrize(
    ("command", "unwanted"), [("validate", "datasets numpy rich"), ("score", "datasets torch")]
)
def test_checking_loads_no_heavy_library_and_reads_no_context(cold_cache, command, unwanted):
    write_rows(right_rows())
    for episodes in cold_cache.rglob("episodes.jsonl"):
        episodes.unlink()
    program = (
        "import sys; from longturn.cli import main;"
        f"main(['{command}', 'preds.jsonl'], standalone_mode=False); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "click" in modules
    assert not set(modules) & set(unwanted.split())
    assert not list(cold_cache.rglob("episodes.jsonl"))
