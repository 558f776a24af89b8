"""The board's own file, and what `make pages` does when a source is busy or gone."""

import hashlib
import json
import re
import shutil
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from longturn.baselines.floor import Floor
from longturn.suites.board_file import read_board_file
from longturn.suites.suite import SHIPPED_SUITES
from support import CHECKOUT, bench, own_suite, read_rows, sequence_row, serving, suite_file

BUILD = "site build --keep-going --submissions submissions --submissions _baselines"


class Host(SimpleHTTPRequestHandler):
    statuses = ()
    """What the next requests get in place of their files."""

    def do_GET(self):
        if not self.statuses:
            return super().do_GET()
        self.send_response(self.statuses.pop(0))
        self.send_header("Retry-After", "0")
        return self.end_headers()


@pytest.fixture
def host(cold_cache, monkeypatch):
    """A board of two suites. `far` gets its data and a published run from the host."""
    monkeypatch.setattr(Host, "statuses", [])
    Path("rows.jsonl").write_text(json.dumps(sequence_row()))
    Path("run.json").write_text('[{"question": "What is the code?", "response": "4821"}]')
    own_suite([sequence_row()], folder="submissions/mine")
    Path("submissions/board.toml").write_text('title = "Acme <b>"\nsuites = ["far", "mine"]')
    Path("_baselines").mkdir()
    with serving(Host) as url:
        published = (
            f'[published.theirs]\naddress = "{url}/run.json"\nmodel = "m"\nmethod = "x"\n'
            f'sha256 = "{hashlib.sha256(Path("run.json").read_bytes()).hexdigest()}"\n'
            'date = 2026-01-02\nrun_by = "A test"\nlicence = "MIT"'
        )
        load = f'{{ path = "json", data_files = "{url}/rows.jsonl" }}'
        far = suite_file(load, "niah", published, "submissions/far")
        far.write_text(far.read_text().replace('"mine"', '"far"'))
        yield url


def publish(host, code=0):
    said = bench("baselines --keep-going --quick").output
    return said + bench(BUILD, f"--published {host}/_site", code=code).output


def start_afresh(cold_cache):
    shutil.rmtree(cold_cache), shutil.rmtree("_baselines"), Path("_baselines").mkdir()


def test_a_busy_host_is_waited_for_and_the_log_says_so(host, caplog):
    Host.statuses += [429, 503, 429]
    assert "Entries: far 4, mine 3." in publish(host)
    assert caplog.text.count("127.0.0.1 answered HTTP 429. Trying again in") == 2


@pytest.mark.parametrize("gone", ["rows.jsonl", "run.json"])
def test_a_build_that_has_lost_a_source_does_not_replace_a_good_site(host, cold_cache, gone):
    publish(host)
    good = Path("_site/data/far.json").read_bytes()
    Path(gone).unlink(), start_afresh(cold_cache)
    said = publish(host, code=2)
    assert f"{gone}: HTTP 404" in said and "far/theirs" in said.partition("published site has")[2]
    assert Path("_site/data/far.json").read_bytes() == good

    Path("submissions/board.toml").write_text('suites = ["mine"]')
    assert "Entries: mine 3." in publish(host)


def test_a_source_that_has_never_loaded_holds_back_no_other_board(host):
    Path("rows.jsonl").unlink()
    for _ in range(2):
        assert "Entries: far 0, mine 3." in publish(host)


@pytest.mark.parametrize("cleaned_first", [True, False])
def test_what_was_made_for_a_removed_suite_is_gone(host, cleaned_first):
    publish(host)
    shutil.rmtree("submissions/far"), Path("submissions/board.toml").unlink()
    if cleaned_first:
        Path("submissions/board.toml").write_text('suites = ["mine"]')
        bench("baselines --quick")
        assert not list(Path("_baselines").glob("**/far/*"))
    assert "Entries: mine 3." in bench(BUILD).stdout
    assert "Left out" not in Path("_site/index.html").read_text()


def test_a_baseline_that_runs_out_of_time_goes_on_later(monkeypatch):
    own_suite([sequence_row()] * 3, folder="submissions/mine")
    monkeypatch.setattr("longturn.cli.baselines.MADE_BASELINES", ("floor", "text-ivf"))
    asked = []
    monkeypatch.setattr(Floor, "answer", lambda _, question: asked.append(question.id) or "x")
    monkeypatch.setattr(
        "longturn.cli.baselines.time", type("Clock", (), {"monotonic": lambda: 60 * len(asked)})
    )
    assert "time is up" in bench("baselines --suite mine --quick --minutes 1.5").stdout
    assert len(asked) == 2 and not Path("_baselines/mine/floor").exists()
    bench("baselines --suite mine --quick")
    assert len(asked) == len(read_rows("_baselines/mine/floor/predictions.jsonl")) == 3


def test_a_board_of_ones_own_has_its_title_and_none_of_our_suites(host):
    publish(host)
    home = Path("_site/index.html").read_text()
    assert "Acme &lt;b&gt;" in home and "Acme <b>" not in home
    assert home.index('"boards/far/"') < home.index('"boards/mine/"')
    assert "Longturn" not in home
    assert not re.search(rf"boards/({'|'.join(SHIPPED_SUITES)})/", home)
    assert {path.name for path in Path("_site/boards").iterdir()} == {"far", "mine"}
    assert not any(Path("_site", page).exists() for page in ("suites", "errands", "benchmarks"))
    assert bench("data list").stdout.count("/t ") == 2


def test_the_shipped_file_names_every_shipped_suite_and_the_missions_two_first():
    suites = read_board_file([CHECKOUT / "submissions"]).suites
    assert suites[:2] == ("multi-turn123", "dialong") and set(suites) == set(SHIPPED_SUITES)


def test_prepared_data_and_scores_go_when_they_are_replaced(cold_cache, monkeypatch):
    own_suite([sequence_row()], folder="submissions/mine")
    (cold_cache / "tasks/mine" / f"t-{'0' * 16}").mkdir(parents=True)
    for release in ("one", "two"):
        for module in ("suites.cache", "scoring.entries"):
            monkeypatch.setattr(f"longturn.{module}.code_digest", lambda *_, r=release: r)
        bench("run --suite mine --system floor -o p.jsonl")
        bench("score p.jsonl")
    assert [len(list((cold_cache / each).iterdir())) for each in ("tasks/mine", "scores")] == [1, 1]
