import hashlib
import tarfile
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from longturn.recipes import rebuilt as locomo
from longturn.recipes import sources
from longturn.recipes.multi_turn import Document, grouped_rows
from longturn.suites import BenchError
from longturn.suites.cache import answer_key, read_episodes
from longturn.suites.suite import load_suite
from support import bench, right_rows, scored, serving, write_rows


def test_the_rebuilt_suite_holds_the_questions_of_its_recipes(rebuilt):
    sizes = {name: (len(key.episodes), len(key.questions)) for name, key in rebuilt.items()}
    assert sizes == {
        "niah": (30, 450),
        "qasper": (94, 1005),
        "qmsum": (12, 281),
        "prefeval": (200, 200),
        "locomo": (29, 232),
    }


def test_a_fact_is_true_of_whoever_said_it(rebuilt):
    labels = {
        (fact.split()[0], number in question.answers)
        for question in rebuilt["locomo"].episodes[20]
        for number, fact in enumerate(question.facts, 1)
        if "engineering project" in fact
    }
    assert labels == {("Jolene", True), ("Deborah", False)}


def test_a_copy_of_the_suite_file_keeps_the_corrections(rebuilt):
    Path("copy.toml").write_text(bench("data show --suite rebuilt").stdout)
    assert answer_key(load_suite("copy.toml").tasks["locomo"]) == rebuilt["locomo"]


def test_the_rebuilt_references_score_100(rebuilt):
    overall = scored(write_rows(right_rows(suite="rebuilt")))["entries"][0]["overall"]
    assert overall["value"] == pytest.approx(100)


def test_each_needle_lies_once_in_haystacks_of_2k_to_16k_tokens(rebuilt):
    for episode in read_episodes(load_suite("rebuilt").tasks["niah"]):
        assert all(2000 <= len(text) / 4 <= 16_100 for text in episode.texts)
        context = " ".join(episode.texts)
        assert all(context.count(value) == 1 for q in episode.questions for value in q.answers)


def test_the_checksums_are_those_of_the_upstream_files(shared):
    """The errands tests check those of Schema-Guided Dialogue. LongMemEval's is a stand-in."""
    plain = sources.CHECKSUMS.keys() - sources.ARCHIVED.values()
    for name in (name for name in plain if not name.startswith(("sgd/", "longmemeval/"))):
        content = (shared / "sources" / name).read_bytes()
        assert hashlib.sha256(content).hexdigest() == sources.CHECKSUMS[name]


def test_the_last_two_questions_of_a_text_move_past_the_next_text():
    documents = [Document(d, d, [{"question": f"{d}{n}"} for n in range(4)]) for d in "abcd"]
    first, second = grouped_rows(documents, "seed")
    order = " ".join(item.get("question", "|") for item in first["sequence"]).split("|")[1:]
    assert [set(part.split()) for part in order] == [
        {"a0", "a1"},
        {"a2", "a3", "b0", "b1"},
        {"b2", "b3", "c0", "c1", "c2", "c3"},
    ]
    assert len(second["sequence"]) == 5


@pytest.mark.parametrize(
    ("observed", "false"),
    [
        ("Ann says her dog follows her to work.", "Bob says his dog follows him to work."),
        ("Ann and Bob plan a trip.", None),
        ("Ann enjoys mountain hiking.", None),
    ],
)
def test_a_locomo_fact_is_swapped_only_where_that_makes_it_false(observed, false):
    ann = locomo.Observation("Ann", observed, 1)
    known = [("Ann", "Ann says that she bakes."), ("Bob", "Bob says he enjoys mountain hiking.")]
    pair = locomo._Pair.of("Ann", "Bob", [ann, *(locomo.Observation(*each, 1) for each in known)])
    assert pair.falsified(ann) == false


def test_a_download_must_match_its_checksum(cold_cache, monkeypatch):
    member, archive = next(iter(sources.ARCHIVED.items()))
    Path(Path(member).name).write_text('{"paper": 1}')
    with tarfile.open(Path(archive).name, "w:gz") as tar:
        tar.add(Path(member).name)
    with serving(SimpleHTTPRequestHandler) as url:
        monkeypatch.setitem(sources.UPSTREAM, "qasper", url)
        with pytest.raises(BenchError, match="SHA-256"):
            sources.Sources().json(member)
        assert not list(cold_cache.rglob("*.tgz"))
        checksum = hashlib.sha256(Path(Path(archive).name).read_bytes()).hexdigest()
        monkeypatch.setitem(sources.CHECKSUMS, archive, checksum)
        assert sources.Sources().json(member) == {"paper": 1}


def test_missing_or_damaged_sources_are_named(cold_cache):
    command = "data prepare --suite rebuilt --task qmsum --sources ."
    assert "has no qmsum/test.jsonl" in bench(command, code=2).stderr
    write_rows([{"other": 1}], "qmsum/test.jsonl")
    assert "not as its authors publish it" in bench(command, code=2).stderr
