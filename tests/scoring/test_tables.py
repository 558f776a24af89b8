"""Boards for a paper, a spreadsheet and a notebook."""

import csv
import re
from pathlib import Path

import pytest

from crowd import write_crowd
from longturn.scoring import score
from longturn.scoring.report import numbers as figures
from support import (
    CHECKOUT,
    bench,
    compiled,
    own_suite,
    right_rows,
    scored,
    submitted,
    write_rows,
)


@pytest.fixture
def family():
    for budget, wrong in ((0.1, 30), (0.5, 5)):
        usage = {"latency_s": 2 * budget, "memory_bytes": 1e6 * budget}
        rows = [row | {"usage": usage} for row in right_rows("niah")]
        rows[:wrong] = [row | {"prediction": ""} for row in rows[:wrong]]
        submitted(rows, f"m-{budget}", family="m", budget=budget)
    return Path("submissions")


def test_a_frame_has_a_row_for_each_entry_task_slice_and_metric_with_the_costs(family):
    [board] = score(family)
    frame = board.to_frame()
    assert not frame.duplicated(["name", "task", "slice", "metric"]).any()
    curve = frame.query("slice == 'all' and headline").set_index("budget")
    assert curve.value.to_dict() == pytest.approx({0.1: 100 * 42 / 72, 0.5: 100 * 67 / 72})
    assert curve.memory.to_dict() == {0.1: 1e5, 0.5: 5e5} and set(curve.family) == {"m"}
    assert set(frame.slice) == {"all", *board.tasks["niah"].slices} and frame.tokens.isna().all()


@pytest.mark.parametrize("form", ["markdown", "latex"])
def test_a_table_has_the_budget_and_the_costs(family, form):
    printed = bench("score --format", form, family).stdout
    assert all(cell in printed.replace("\\", "") for cell in ("10%", "100 kB", "200 ms"))


@pytest.mark.parametrize("form", ["markdown", "latex"])
def test_a_row_with_one_task_has_its_rank_cost_and_provenance_as_on_the_page(family, form):
    submitted([row | {"usage": {"memory_bytes": 7}} for row in right_rows()], "whole")
    whole, part = bench("score --format", form, family).stdout.split("Rows that have only niah")
    [row] = (line for line in part.splitlines() if "m-0.1" in line.replace("\\", ""))
    assert "7 B" in whole and "m-0" not in whole
    assert re.match(r"\W*1(–|--)3 ", row) and "100 kB" in row and "self-reported" in row


def test_the_latex_explains_only_the_styles_that_it_uses():
    part = write_rows(right_rows("niah")[:9])
    printed = bench("score --format latex --partial", part).stdout
    assert "textbf" not in printed and "Bold" not in printed and "underlined" not in printed
    assert "submitted" not in printed


def test_entries_that_lack_a_task_follow_the_whole_ones_with_the_best_first(family):
    submitted([row | {"prediction": "?"} for row in right_rows("niah")], "a-wrong")
    submitted(right_rows("niah"), "z-right")
    submitted(right_rows(), "whole")
    names = [entry.name for part in score(family)[0].parts for entry in part.entries]
    assert (names[0], names[1], names[-1]) == ("whole", "z-right", "a-wrong")


def test_the_csv_and_the_json_have_costs_task_ranks_and_warnings(family):
    row = next(csv.DictReader(bench("score --format csv", family).stdout.splitlines()))
    wanted = {"budget": "0.1", "family": "m", "niah_memory": "100000.0", "warnings": "empty-answer"}
    assert wanted.items() <= row.items() and row["niah_rank_best"]
    assert scored(family)["entries"][0]["warnings"][0]["code"] == "empty-answer"


@pytest.mark.parametrize("board", ["demo", "crowd"])
def test_the_latex_fits_an_article_page_with_no_package(board):
    if board == "crowd":
        write_crowd("crowd")
    folder = "crowd" if board == "crowd" else CHECKOUT / "submissions/demo"
    table = bench("score --format latex", [folder]).stdout
    log = compiled(table)
    assert "Overfull" not in log and "Output written" in log


def with_a_category(name):
    rows = [
        {"context": f"Text {n}.", "question": "Code?", "answer": f"c{n}", "category": name}
        for n in range(4)
    ]
    own_suite(rows, folder=Path("submissions/mine"))
    return submitted([row | {"usage": {"latency_s": 2}} for row in right_rows(suite="mine")])


def test_the_latex_prints_its_legend_and_compiles_with_accents():
    table = bench("score --format latex", with_a_category("début ñ ß “x”")).stdout
    printed = re.sub("(?m)^%.*", "", table)
    assert "Bold is the best" in printed and "intervals from resampling" in printed
    assert "Output written" in compiled(table)


def test_latex_that_pdflatex_cannot_set_names_the_engine():
    done = bench("score --format latex", with_a_category("время"))
    assert "XeLaTeX" in done.stderr and "XeLaTeX" in compiled(done.stdout).replace("\n", "")


@pytest.mark.parametrize("form", ["latex", "markdown"])
def test_one_table_can_be_asked_for(form):
    folder, heads = with_a_category("when"), {"scores": "t strict", "costs": "latency", "t": "when"}
    for name, head in heads.items():
        table = bench("score --format", form, "--table", name, folder).stdout
        shown = [line for line in table.splitlines() if re.match(r"\| |rank &", line)]
        assert [each for each in heads.values() if each in shown[0]] == [head]
    assert "scores, costs, t" in bench("score --format", form, "--table x", folder, code=2).stderr


def test_a_file_named_for_its_suite_is_called_by_its_path():
    assert "demo.jsonl on demo" in bench("score", write_rows(right_rows(), "demo.jsonl")).stdout


def test_the_latex_marks_the_best_and_those_not_separated_from_it(submissions):
    rows = right_rows()
    submitted(rows, "best")
    submitted([rows[0] | {"prediction": "?"}, *rows[1:]], "close")
    lines = bench("score --format latex submissions").stdout.splitlines()
    overall = [line.split(" & ")[2] for line in lines if re.match(r"\d", line)][:3]
    assert [re.findall("textbf|underline", cell) for cell in overall] == [
        ["textbf"],
        ["underline"],
        [],
    ]


@pytest.mark.parametrize(
    ("written", "value", "text"),
    [
        (figures.seconds, 0.9996, "1 s"),
        (figures.seconds, 4321, "4,320 s"),
        (figures.size, 1_536_000, "1.54 MB"),
        (figures.dollars, 0.000412, "$0.00041"),
        (figures.dollars, 0, "$0"),
        (figures.share, 1, "100%"),
    ],
)
def test_a_cost_is_written_in_its_unit(written, value, text):
    assert written(value) == text
