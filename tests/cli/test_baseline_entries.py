import hashlib
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from longturn.baselines import entries as baseline
from longturn.baselines.floor import Floor
from support import (
    bench,
    bench_process,
    free_port,
    own_suite,
    read_rows,
    sequence_row,
    serving,
    suite_file,
)


@pytest.fixture(autouse=True)
def _only_floor(monkeypatch):
    monkeypatch.setattr("longturn.cli.baselines.MADE_BASELINES", ("floor", "floor"))
    monkeypatch.setattr("longturn.core.retries.LONGEST_WAIT_S", 0)


def test_an_entry_is_made_again_only_when_its_data_changes(monkeypatch):
    own_suite([sequence_row()], folder="submissions/mine")
    bench("baselines --suite mine")
    with monkeypatch.context() as patch:
        patch.setattr(Floor, "answer", lambda *_: pytest.fail("it ran again"))
        bench("baselines --suite mine")
    own_suite([sequence_row()] * 2, folder="submissions/mine")
    bench("baselines --suite mine")
    assert len(read_rows("_baselines/mine/floor/predictions.jsonl")) == 2


def test_an_entry_is_made_again_when_code_that_it_uses_changes(monkeypatch):
    own_suite([sequence_row()], folder="submissions/mine")
    for text in ("one", "two"):
        monkeypatch.setattr(baseline, "code_digest", lambda *_, text=text: text)
        monkeypatch.setattr(Floor, "answer", lambda *_, text=text: text)
        bench("baselines --suite mine")
        assert read_rows("_baselines/mine/floor/predictions.jsonl")[0]["prediction"] == text


def test_a_suite_that_cannot_be_loaded_is_reported_and_the_others_go_on():
    suite_file(
        f'{{ path = "csv", data_files = "http://127.0.0.1:{free_port()}/x.csv" }}', "dialong"
    )
    command = "baselines --suite suite.toml --suite demo"
    bench(command, code=2)
    assert "::warning file=mine/t" in bench(command, "--keep-going --format github").stdout
    assert Path("_baselines/demo/floor").is_dir()


def test_a_committed_row_is_not_overwritten(submissions):
    assert (
        "was not made this way" in bench("baselines --suite demo --into submissions", code=2).stderr
    )


def test_a_second_command_is_refused_while_the_first_makes_a_suites_entries(monkeypatch):
    def answer_after_a_second_command(*_):
        refusals.append(bench_process("baselines --suite mine --keep-going", code=2).stderr)
        return "4821"

    refusals = []
    own_suite([sequence_row()], folder="submissions/mine")
    monkeypatch.setattr(Floor, "answer", answer_after_a_second_command)
    bench("baselines --suite mine")
    assert "Another command is writing _baselines/mine" in refusals[0]
    assert read_rows("_baselines/mine/floor/predictions.jsonl")[0]["prediction"] == "4821"


def publishing(url, *names):
    """A suite whose runs lie at `url`, with the checksum of `good.json`."""
    Path("good.json").write_text('[{"question": "What is the code?", "response": "4821"}]')
    sha256 = hashlib.sha256(Path("good.json").read_bytes()).hexdigest()
    tables = [
        f'[published.{name}]\naddress = "{url}/{name}.json"\n'
        f'sha256 = "{sha256 if name == "good" else "0" * 64}"\n'
        'model = "m"\nmethod = "x"\ndate = 2026-01-02\nrun_by = "A test"\nlicence = "MIT"'
        for name in names
    ]
    own_suite([sequence_row()], extra="\n".join(tables), folder="submissions/mine")


def made():
    return sorted(folder.name for folder in Path("_baselines/mine").iterdir())


def test_a_published_file_that_is_gone_or_changed_leaves_out_only_its_entry(cold_cache):
    Path("changed.json").write_text("[]")
    with serving(SimpleHTTPRequestHandler) as url:
        publishing(url, "gone", "changed", "good")
        said = bench("baselines --suite mine --keep-going").stdout
        assert "mine/gone: warning" in said and "404" in said and "SHA-256" in said
        assert made() == ["floor", "good"]
        bench("baselines --suite mine", code=2)
    assert "mine/good" in bench("baselines --suite mine --keep-going").stdout.splitlines()[-3]


def test_a_local_copy_must_match_its_checksum_and_a_withdrawn_run_is_removed():
    publishing("https://example.org", "good")
    bench("baselines --suite mine --sources .")
    Path("good.json").write_text("[]")
    assert "SHA-256" in bench("baselines --suite mine --sources .", code=2).stderr
    publishing("https://example.org")
    bench("baselines --suite mine")
    assert made() == ["floor"]
