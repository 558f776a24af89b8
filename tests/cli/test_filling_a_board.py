"""The reference's rows, one judge for every row, and what a later Publish keeps."""

import json
import re
import shutil
import subprocess
import time
from pathlib import Path

import yaml

from support import BENCH, CHECKOUT, bench, need, own_suite, read_rows, right_rows, submitted

SITE = "site build --submissions submissions --submissions _baselines"
REFERENCE = 'baselines = ["kv-ivf", "kv-full", "kv-window"]\n'


def suite_named(name, episodes=4, words=20):
    rows = [
        {"context": f"{'So it goes. ' * words}Pet {n} is a cat.", "question": f"What is pet {n}?"}
        | {"answer": f"a cat called Tom{n}"}
        for n in range(episodes)
    ]
    file = own_suite(rows, "qa", "max_new_tokens = 6", Path("submissions", name))
    file.write_text(REFERENCE + file.read_text().replace('"mine"', f'"{name}"'))
    names = sorted(each.parent.name for each in Path().glob("submissions/*/suite.toml"))
    Path("submissions/board.toml").write_text(f"suites = {json.dumps(names)}")


def test_the_reference_survives_a_kill_skips_what_does_not_fit_and_the_site_gives_its_loss():
    need("torch", "transformers", "psutil")
    from tiny import tiny

    suite_named("long", words=4000)
    suite_named("short", episodes=40)
    command = ["baselines", "--reference", "--set", f"model={tiny()}"]
    with subprocess.Popen([BENCH, *command], stdout=subprocess.DEVNULL) as first:
        while not any(f.stat().st_size for f in Path("_baselines").rglob("*window.jsonl")):
            assert first.poll() is None
            time.sleep(0.02)
        first.kill()
    assert not Path("submissions/short/kv-ivf").exists()

    said = bench(command).output
    assert re.search("long is skipped.*do not fit the 8,192-token window", said)
    assert said.index("short fits") < said.index("40 of 40 answers")
    assert "from before" in said
    rows = [f"submissions/short/kv-{method}" for method in ("ivf", "full", "window")]
    assert f"git add {' '.join(rows)}" in said
    files = {file.name for file in Path("submissions/short").rglob("*.jsonl")}
    assert files == {"predictions.jsonl", "rows.jsonl"}
    bench("site build")
    home = Path("_site/index.html").read_text()
    assert re.search("The reference baseline, kv-ivf.*from that of full attention", home)

    kept = Path(rows[0], "predictions.jsonl").stat().st_mtime_ns
    shutil.rmtree(rows[2])
    assert f"git add {rows[2]}\n" in bench(command).stdout
    assert Path(rows[0], "predictions.jsonl").stat().st_mtime_ns == kept
    assert "No suite lacks" in bench(command, "--suite short").stdout


def judged_cells():
    bench(SITE)
    page = Path("_site/boards/mine/index.html").read_text()
    rows = re.findall(r'(?s)<th scope="row" data-sort="(.*?)".*?</th>(.*?)</tr>', page)
    return page, {name: cells.split("<td")[2] for name, cells in rows}


def test_one_judge_judges_every_row_once_and_its_verdicts_outlive_the_rows_that_are_made(server):
    suite_named("mine")
    ours = submitted(right_rows(suite="mine"), "ours")
    submitted(right_rows(suite="mine"), "twin")
    bench("baselines --quick")
    server.script = lambda prompt: "Yes" if "<reply>a cat called" in prompt else "No"
    bench("judge --suite mine", server.flags)
    made = {file.stem for file in Path("submissions/mine/.verdicts").glob("*.jsonl")}
    assert made == {"bm25", "floor", "shortcut"}
    assert read_rows(ours / "verdicts.jsonl") == read_rows("submissions/mine/twin/verdicts.jsonl")
    assert len(server.prompts) == len(set(server.prompts)) <= 16
    asked = len(server.prompts)
    bench("judge --suite mine", server.flags)
    assert len(server.prompts) == asked

    shutil.rmtree("_baselines")
    bench("baselines --quick")
    submitted(right_rows(suite="mine"), "later")
    bench("judge submissions/mine/twin --force", server.flags.replace("scripted", "other"))
    page, cells = judged_cells()
    assert "The judge is <b><bdi>scripted</bdi></b>" in page
    assert 'data-sort="100.0"' in cells["ours"]
    assert 'data-sort="0.0"' in cells["floor"]
    assert "data-sort" not in cells["twin"] + cells["later"]
    assert "another judge" in cells["twin"]
    assert "not judged" in cells["later"]
    assert "holds verdicts of other" in bench("judge --suite mine", server.flags, code=2).stderr

    file = Path("_baselines/mine/floor/predictions.jsonl")
    file.write_text(file.read_text().replace("pet 0", "dog 0"))
    assert "not judged" in judged_cells()[1]["floor"]


def test_the_first_site_of_the_next_push_has_the_slow_baseline_from_the_cache(monkeypatch):
    need("faiss", "onnxruntime")
    flows = CHECKOUT / ".github/workflows"
    steps = [
        step["with"]
        for name in ("deploy.yml", "keep.yml")
        for job in yaml.safe_load((flows / name).read_text())["jobs"].values()
        for step in job["steps"]
        if step.get("uses", "").startswith("actions/cache")
    ]
    assert len(steps) == 3
    [cached] = {each["path"] for each in steps}  # A cache is found only under equal paths.

    suite_named("mine")
    subprocess.run([BENCH, "baselines"], check=True, capture_output=True)
    for path in filter(Path.exists, map(Path, ["submissions", *cached.split()])):
        shutil.copytree(path, "next" / path)
    monkeypatch.chdir("next")
    bench("baselines --quick --minutes 10")
    bench(SITE)
    assert Path("_site/boards/mine/submissions/text-ivf/index.html").exists()
