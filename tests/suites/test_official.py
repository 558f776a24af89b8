"""The official suites' files, at their real sizes, in layouts that their authors may have used."""

import csv
import json
import re
from functools import cache
from pathlib import Path

import official_data
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from layouts_from_specs import DIALONG, PREFEVAL, SEQUENCES

from longturn.core.conversations import Conversation, Fact, Session
from longturn.core.episodes import Turn
from longturn.suites import BenchError
from longturn.suites.cache import answer_key, made_episodes, read_episodes
from longturn.suites.shapes import dialogue
from longturn.suites.suite import load_suite
from support import bench

TALKS = official_data.conversations()


def dialong(extra=""):
    """The shipped suite, pointed at `DiaLong.csv` here."""
    text = re.sub(r"https://raw\S+csv", "DiaLong.csv", load_suite("dialong").path.read_text())
    Path("suite.toml").write_text(text + extra)
    return load_suite("suite.toml").tasks["memory"]


def contents(episodes):
    return [episode.events for episode in episodes]


def loaded(task):
    return contents(made_episodes(task, None, Path("scratch").resolve()).episodes)


@cache
def wanted(has_time, has_lines):
    def session(given):
        facts = [
            Fact(text, label == "true", line if has_lines else None)
            for label in ("true", "false")
            for text, line in given[label]
        ]
        turns = tuple(Turn(*turn) for turn in given["extended"])
        return Session(turns, tuple(facts), given["time"] if has_time else None)

    task = load_suite("dialong").tasks["memory"]
    scripts = dialogue.scripts_of(task, [Conversation(tuple(map(session, t))) for t in TALKS])
    return contents(script.episode(task.id) for script in scripts)


def write_csv(rows):
    with Path("DiaLong.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader(), writer.writerows(rows)


def script(turns):
    return "\n".join(f"{speaker}: {text}" for speaker, text in turns)


def by_session(true="True Facts", false="False Facts", talks=TALKS, text="extended"):
    return [
        {"Conversation ID": at, "Session": number, "Text": script(session[text])}
        | {true: json.dumps([fact for fact, _ in session["true"]])}
        | {false: json.dumps([fact for fact, _ in session["false"]])}
        for at, talk in enumerate(talks)
        for number, session in enumerate(talk, 1)
    ]


@pytest.mark.parametrize("layout", DIALONG)
def test_dialong_gives_the_same_episodes_in_each_layout(layout):
    (write := DIALONG[layout])(TALKS, Path("DiaLong.csv"))
    is_same = loaded(dialong()) == wanted(write.has_time, write.has_lines)
    assert is_same


def test_preparing_prints_what_it_took_and_its_figures_beside_the_authors(caplog):
    write_csv(by_session())
    is_same = loaded(dialong()) == wanted(False, False)
    assert is_same and "dialogue = 'Text'" in caplog.text and "'False Facts'" in caplog.text
    assert "utterances in each: 112, where its authors give 110" in caplog.text


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (lambda: by_session(talks=TALKS[:60]), "conversations: 60, where its authors give 100"),
        (lambda: by_session(text="original"), "utterances in each: 48"),
        (lambda: by_session("Facts A", "Facts B"), "cannot be told apart"),
        (lambda: by_session("True Facts", "More True Facts"), "cannot be told apart"),
        (lambda: [row | {"Text": "Some prose."} for row in by_session()], "no column holds turns"),
    ],
)
def test_a_reading_that_cannot_be_proved_is_an_error_that_shows_the_columns(rows, cause):
    write_csv(rows())
    with pytest.raises(BenchError, match=cause) as error:
        loaded(dialong())
    assert "'Conversation ID': 0" in str(error.value)


def test_fields_override_what_would_be_recognised():
    write_csv(by_session("Facts A", "Facts B"))
    is_same = loaded(
        dialong('fields = { true_facts = "Facts A", false_facts = "Facts B" }')
    ) == wanted(False, False)
    assert is_same


def multi_turn(**rows):
    text = load_suite("multi-turn123").path.read_text()
    local = r'path = "parquet", data_files = "\1.parquet"'
    Path("suite.toml").write_text(re.sub(r'path = "ezh18\S+ name = "(\w+)"', local, text))
    for name, each in rows.items():
        pq.write_table(pa.Table.from_pylist(each), f"{name}.parquet")
    return load_suite("suite.toml").tasks


@pytest.mark.parametrize("layout", SEQUENCES)
def test_sequences_give_the_same_episodes_in_each_layout(layout):
    samples, write = official_data.sequences(), SEQUENCES[layout]
    episodes = list(read_episodes(multi_turn(qasper=write(samples))["qasper"]))
    for sample, episode in zip(samples, episodes, strict=True):
        for given, event in zip(sample, episode.events, strict=True):
            if given["kind"] == "text":
                read = given
                assert event == given["text"]
                continue
            assert (event.text, list(event.answers)) == (given["question"], given["answers"])
            if write.has_source:
                assert event.delayed == (given["about"] < read["number"])
            elif read["number"]:
                assert event.delayed is None


def test_a_question_that_names_an_unread_text_is_an_error_and_the_other_tasks_stay_usable():
    write, samples = (
        next(each for each in SEQUENCES.values() if each.has_source),
        official_data.sequences(),
    )
    good = write(samples)
    samples[3][1]["about"] = 2
    multi_turn(niah=write(samples), qasper=good, qmsum=good)
    said = bench("data prepare --suite suite.toml", code=2).stderr
    assert "has not been read" in said and "'item_type'" in said
    assert bench("data list --suite suite.toml --task qasper --task qmsum").stdout.count("v1:") == 2


@pytest.mark.parametrize("layout", PREFEVAL)
def test_prefeval_loads_in_each_layout(layout):
    samples = official_data.histories()
    key = answer_key(multi_turn(prefeval=PREFEVAL[layout](samples))["prefeval"])
    assert [(q.text, *q.answers) for q in key.questions] == [
        (each["question"], each["preference"]) for each in samples
    ]


def test_a_history_of_another_size_is_an_error():
    rows = next(iter(PREFEVAL.values()))(official_data.histories(preference_at=100))
    with pytest.raises(BenchError, match="the preference at turn: 100, where its authors give 271"):
        answer_key(multi_turn(prefeval=rows)["prefeval"])
