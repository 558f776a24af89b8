import json
import shlex
import shutil
from pathlib import Path

from support import CHECKOUT, bench, bench_process, right_rows, submitted


def test_the_demo_leaves_a_board_a_site_and_a_command_that_validates():
    submitted(right_rows(), "perfect")
    said = bench_process("demo").stdout
    assert said.index("perfect") < said.index("bm25-window") < said.index("floor")
    assert "perfect" in Path("_demo/site/index.html").read_text()
    program, *arguments = shlex.split(said.splitlines()[-1].partition(":")[2])
    assert Path(program).is_file()
    assert "valid. 296 predictions" in bench(arguments).stdout
    bench("demo")


def test_the_demo_never_overwrites_a_users_file():
    Path("preds.jsonl").write_text("mine")
    assert "another --out" in bench("demo --out .", code=2).stderr
    assert Path("preds.jsonl").read_text() == "mine"


def test_the_demo_names_a_suite_that_it_leaves_out(cold_cache):
    Path("submissions/rebuilt").mkdir(parents=True)
    assert "Leaving out rebuilt" in bench("demo").stderr


def test_in_a_checkout_the_demo_explains_the_reference_and_names_the_real_boards_command():
    for name in ("kv-ivf", "kv-full"):
        shutil.copytree(CHECKOUT / "submissions/demo" / name, Path("submissions/demo", name))
    shutil.copy(CHECKOUT / "Makefile", ".")
    Path("submissions/board.toml").write_text('suites = ["demo"]')
    said = " ".join(bench("demo").stdout.split())
    compared = bench("compare submissions/demo/kv-ivf submissions/demo/kv-full --format json")
    loss = json.loads(compared.stdout)["overall"]["value"]
    assert "360M" in said and "cannot do most of these tasks" in said
    assert f"full attention with the same model by {loss:+.1f} points (" in said
    assert "The real boards: make pages" in said
