"""`show_references = false`."""

import gzip
from pathlib import Path

import pytest

from crowd import write_entry
from longturn.site.building import build
from support import bench, own_suite, read_rows, right_rows, write_rows

SECRETS = (b"zqcontext", b"zqquestion", b"zqreference", b"zqanswer")


def built(setting):
    """Each file of a site whose board has right, wrong, warned of, invalid and made entries."""
    rows = [
        {"context": f"zqcontext zqreference{n}", "question": f"zqquestion{n}?"}
        | {"answer": f"zqreference{n}"}
        for n in range(30)
    ]
    path = own_suite(rows, "qa", folder=Path("submissions/mine"))
    path.write_text(f"{setting}\n{path.read_text()}")
    right = right_rows(suite="mine")
    write_entry("submissions", "right", right, "mine")
    same = [row | {"prediction": "zqanswer", "answers": ["zqanswer"]} for row in right]
    write_entry("submissions", "same", same, "mine")
    invalid = write_entry("submissions", "invalid", right, "mine") / "predictions.jsonl"
    write_rows([row | {"usage": "zqanswer"} for row in read_rows(invalid)], invalid)
    bench("run --suite mine --system bm25 -o p.jsonl --submit bm25 --author A --into made")
    Path("made/.runs/mine/bm25").mkdir(parents=True)  # As `bench baselines` leaves it.
    site = build(["submissions", "made"], suites=["mine"], keep_going=True)
    assert len(site.boards[0].entries) == 3 and len(site.left_out) == 1
    files = {path: path.read_bytes() for path in Path("_site").rglob("*") if path.is_file()}
    return {p: gzip.decompress(each) if p.suffix == ".bin" else each for p, each in files.items()}


def found_in(files):
    return {secret for secret in SECRETS for content in files.values() if secret in content}


def test_a_public_suites_site_shows_its_questions_references_and_answers():
    assert found_in(built("")) == set(SECRETS)


@pytest.mark.parametrize("repository", ["", "a/b"])
def test_a_search_of_a_private_suites_site_finds_none_of_them(monkeypatch, repository):
    monkeypatch.setenv("GITHUB_REPOSITORY", repository)
    files = built("show_references = false")
    assert found_in(files) == set()
    data = {path.name for path in files if "data/mine/" in path.as_posix()}
    assert data == {"index.json", "retention.json", "cost.json"}
    pages = b"".join(each for path, each in files.items() if "boards" in path.parts)
    assert b"constant-answer" in pages and b"100.0" in pages
    assert not any(link in pages for link in (b"compare/", b"examples/", b'.jsonl"'))


def test_no_score_of_a_few_questions_is_shown_or_can_be_worked_out():
    kinds = ["lone"] + ["few"] * 6 + ["many"] * 23
    rows = [
        {"context": f"Text {n}.", "question": "Code?", "answer": f"c{n}", "category": f"zq{kind}"}
        for n, kind in enumerate(kinds)
    ]
    path = own_suite(rows, "qa", folder=Path("submissions/mine"))
    path.write_text(f"show_references = false\n{path.read_text()}")
    write_entry("submissions", "right", right_rows(suite="mine"), "mine")
    build("submissions")
    site = b"".join(path.read_bytes() for path in Path("_site").rglob("*") if path.is_file())
    assert [kind for kind in ("lone", "few", "many") if f"zq{kind}".encode() in site] == ["many"]
