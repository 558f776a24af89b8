"""What a KV method loses, on the rows that are shipped."""

import json
import re
import shutil
from pathlib import Path

from longturn.scoring import score
from longturn.site.building import build
from support import CHECKOUT, bench


def test_the_site_gives_the_references_difference_from_full_attention_as_compare_does():
    for name in ("kv-ivf", "kv-full"):
        shutil.copytree(CHECKOUT / "submissions/demo" / name, Path("submissions/demo", name))
    build("submissions", "www")
    said = bench("compare submissions/demo/kv-ivf submissions/demo/kv-full --format json").stdout
    compared = json.loads(said)
    wanted = {name: task["difference"] for name, task in compared["tasks"].items()}
    assert len(wanted) == 5

    page = Path("www/boards/demo/submissions/kv-ivf/index.html").read_text()
    table = page.partition("lt-loss")[2].partition("</table>")[0].replace("−", "-")
    costs = json.loads(Path("www/data/demo/cost.json").read_text())
    for task, difference in (wanted | {"": compared["overall"]}).items():
        cell = re.search(
            rf">{task or 'overall'}</th>.*?<b>(\S+)</b> <small>(\S+) to (\S+?)<", table
        )
        assert list(map(float, cell.groups())) == [round(each, 1) for each in difference.values()]
        [row] = (row for row in costs[task]["rows"] if row["name"] == "kv-ivf")
        assert row["loss"]["value"] == difference["value"]
        same = f"{100 * (compared['tasks'][task] if task else compared)['same']:.3g}%"
        assert row["loss"]["text"][-1] == f"{same} same"
        assert table[cell.end() :].partition("</tr>")[0].endswith(f"<td>{same}</td>")
    assert "from that of full attention" in Path("www/index.html").read_text()


def test_a_method_with_no_budget_has_its_difference_from_full_attention_too():
    for name in ("quantised-135m", "kv-full-135m"):
        shutil.copytree(CHECKOUT / "submissions/demo" / name, Path("submissions/demo", name))
    [board] = score("submissions")
    losses = {entry.name: board.loss_of(entry) for entry in board.entries}
    assert losses["kv-full-135m"] is None
    assert losses["quantised-135m"].full.name == "kv-full-135m"
