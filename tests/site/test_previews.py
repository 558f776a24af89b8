"""Runs that a site shows beside its rows, though they were not submitted."""

import json
import re
from pathlib import Path

from support import bench, right_rows, scored, submitted, write_rows


def page(path=""):
    return Path("_preview", path, "index.html").read_text()


def test_a_preview_is_marked_never_leads_and_leaves_the_site_alone(submissions):
    rows = right_rows()
    submitted([row | {"prediction": "?"} for row in rows[:40]] + rows[40:], "theirs")
    bench("site build", write_rows(rows, "perfect.jsonl"))
    assert not Path("_site").exists()
    assert re.search(r">theirs</a> leads with [^.]*\.\d[^A-Z]*\. The lead is", page())
    cards, _, table = page("boards/demo").partition("lt-board")
    assert "Who leads" in cards and "perfect" not in cards.partition("lt-cards")[2]
    assert re.search(">perfect</a>[^/]*>not submitted<", table)
    assert "self-reported" not in page("boards/demo/submissions/perfect")


def test_plain_and_partial_runs_are_shown_beside_the_rows_without_a_submission(submissions):
    bench("run --suite demo --system bm25 --set top_k=1 -o bm25.jsonl")
    write_rows(right_rows("niah")[:9], "первый run.jsonl")
    bench("site build bm25.jsonl", Path("первый run.jsonl"))
    entries = json.loads(Path("_preview/data/demo.json").read_text())["boards"][0]["entries"]
    by_name = {entry["name"]: entry for entry in entries}
    assert by_name.keys() == {"bm25", "bm25-2", "bm25-window", "floor", "run"}
    assert by_name["bm25-2"]["overall"] == scored("bm25.jsonl")["entries"][0]["overall"]
    assert ">partial<" in page("boards/demo/submissions/run")
    scores = json.loads(Path("_preview/data/demo/answers/run/niah.json").read_text())["scores"]
    assert scores[:10] == [100] * 9 + [None]
    costs = json.loads(Path("_preview/data/demo/cost.json").read_text())["niah"]
    assert [row["name"] for row in costs["rows"] if row["caveat"]] == ["run"]


def test_a_line_joins_the_budgets_of_a_sweep_that_is_not_submitted():
    Path("kept.py").write_text(
        "from longturn.baselines import find_system\n"
        "class Kept(find_system('floor')):\n"
        "    def __init__(self, budget): self.budget = budget\n"
        "    def describe(self): return {'model': 'm', 'method': 'kept', 'budget': self.budget}\n"
    )
    bench("run --suite demo --task niah --system kept:Kept --sweep budget=0.1,0.5 -o mine.jsonl")
    names = ["small", "large"]
    for name, budget in zip(names, (0.1, 0.5), strict=True):
        for suffix in (".jsonl", ".jsonl.run.json"):
            Path(f"mine.budget-{budget}{suffix}").rename(name + suffix)
    bench("site build", [f"{name}.jsonl" for name in names])
    charts = json.loads(Path("_preview/data/demo/cost.json").read_text())["niah"]["charts"]
    assert charts["budget"]["families"] == [["kept", names]]


def test_a_previewed_memory_has_found_and_a_line_through_its_one_swept_number():
    bench("run --suite demo --task niah --system bm25 --sweep top_k=1,4 -o m.jsonl")
    bench("site build m.top_k-1.jsonl m.top_k-4.jsonl")
    charts = json.loads(Path("_preview/data/demo/cost.json").read_text())["niah"]["charts"]
    assert charts["keys_read"]["families"] == [["bm25", ["m.top_k-1", "m.top_k-4"]]]
    shown = page("boards/demo/submissions/m.top_k-1")
    found = json.loads(bench("explain m.top_k-1.jsonl --format json").stdout)["found"]
    assert '<th scope="col">found</th>' in shown
    assert f"{found['low']:.1f} to {found['high']:.1f}" in shown


def test_a_run_and_its_own_submission_have_one_setup(server):
    flags = "--task niah -o p.jsonl --submit mine --author A"
    bench("run --suite demo --system chat", flags, server.flags)
    assert "methods alone" not in bench("compare p.jsonl submissions/demo/mine").stdout
    bench("site build p.jsonl")
    first, second = json.loads(Path("_preview/data/demo.json").read_text())["boards"][0]["entries"]
    assert first["setup"] == second["setup"]
