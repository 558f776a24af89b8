import json
import re
import shutil
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
import yaml

from longturn.cli import check_pr as summary
from longturn.suites.suite import load_suite
from support import (
    CHECKOUT,
    HOSTILE,
    bench,
    commit,
    edit_metadata,
    free_port,
    git,
    own_suite,
    read_rows,
    right_rows,
    sequence_row,
    serving,
    submitted,
    suite_file,
    write_rows,
)


@pytest.fixture
def check(submissions, tmp_path_factory, monkeypatch):
    """Commits the working tree to a branch, and returns the check's log and its summary."""
    Path("code.py").write_text("")
    git("init -b main")
    commit()
    git("switch -c proposal")
    page = tmp_path_factory.mktemp("job") / "summary.md"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(page))

    def run(code=0, *flags):
        commit()
        page.write_text("")
        return bench("check-pr --base main", *flags, code=code).output, page.read_text()

    return run


def on_main(change):
    git("switch main")
    change()
    commit()
    git("switch proposal")


def test_flawed_answers_are_counted_for_the_participant_the_reviewer_and_the_reader(check):
    notes = ["refused", *["failed"] * 2, *["cut"] * 3, *["unreadable"] * 4, *["reasoning-only"] * 5]
    rows = right_rows("niah")
    folder = submitted([row | {"note": n} for row, n in zip(rows, notes, strict=False)] + rows[15:])
    _, page = check()
    bench("site build --suite demo")
    site = Path("_site/boards/demo/submissions/mine/index.html").read_text()
    counts = ["were refused", "failed", "were cut", "could not be read", "hold reasoning"]
    for shown in (bench("validate", folder).stdout, page, site):
        assert all(f"{n} of 72 replies {what}" in shown for n, what in enumerate(counts, 1))


def test_a_submission_can_neither_pass_for_an_import_nor_take_ones_name(check):
    suite = (
        load_suite("demo").path.read_text()
        + "[published.zep]"
        + (load_suite("locomo").path.read_text().split("[published.zep]")[1].partition("\n[")[0])
    )
    on_main(lambda: Path("submissions/demo/suite.toml").write_text(suite))
    submitted(right_rows("niah"), "Zep")
    origin = {"source": "https://example.org", "by_competitor": False}
    origin |= dict.fromkeys(["run_by", "prompt", "licence"], "x")
    submitted(right_rows("niah"), imported=origin)
    said, _ = check(1)
    assert "keeps the name Zep" in said and 'Take "imported" out' in said


def test_the_summary_gives_the_controls_scores_and_marks_what_is_not_above_them(check):
    on_main(lambda: submitted(right_rows("niah"), "shortcut"))
    submitted(right_rows())
    _, page = check()
    niah, qasper = (
        next(r for r in page.splitlines() if r.startswith(f"| {t}")) for t in ("niah", "qasper")
    )
    assert "‡" in niah and "| 100.0 |" in niah and "‡" not in qasper
    assert "Not significantly above the control" in page


def test_a_good_submission_learns_where_it_would_rank(check):
    rows = read_rows("submissions/demo/bm25-window/predictions.jsonl")
    on_main(lambda: submitted(rows, "kv-ivf"))
    submitted(right_rows())
    log, page = check()
    assert "mine on demo: provisional rank 1 of 5" in log
    assert "| minus the best baseline, bm25 | minus the reference, kv-ivf |" in page
    assert re.search(r"\| overall \| 100.0 \[.*\] \| 1 \| – \| \+\d+\.\d \[.*\] \| \+\d", page)
    assert "copied-references" in page and "::warning file=submissions/demo/mine/" in log


def test_rows_made_by_the_workflow_are_ranked_among(check, tmp_path_factory):
    extra = tmp_path_factory.mktemp("extra") / "rows"
    submitted(right_rows(), "made", extra)
    submitted(right_rows("niah"))
    assert "minus the leader, made" in check(0, "--baselines", extra)[1]


def test_a_pull_request_without_a_submission_is_told_so(check):
    Path("code.py").write_text("print()")
    assert all("nothing to check" in text for text in check())


def test_the_summary_names_the_published_rows_that_it_lacks(check, tmp_path_factory):
    on_main(lambda: own_suite([sequence_row()] * 2, folder="submissions/mine"))
    git("merge main")
    rows = [{"id": f"mine/t/{n}/0", "prediction": "4821"} for n in range(2)]
    submitted(rows)
    assert all("board: shortcut, bm25, floor, text-ivf." in text for text in check())
    made = tmp_path_factory.mktemp("extra") / "rows"
    for name in ("floor", "bm25", "shortcut", "text-ivf"):
        assert name in check(0, "--baselines", made)[1].partition("leaves out")[2][:80]
        submitted(rows, name, made)
    assert "leaves out" not in check(0, "--baselines", made)[1]


DEMO = load_suite("demo").path.read_text()


@pytest.mark.parametrize("path", ["submissions/demo/suite.toml", "suites/shipped/demo.toml"])
def test_a_changed_suite_lists_what_it_may_affect_and_fetches_nothing(check, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    asked = []
    with serving(
        type("Data", (BaseHTTPRequestHandler,), {"handle": lambda _: asked.append(1)})
    ) as url:
        added = f'[tasks.qa]\nload = {{ path = "csv", data_files = "{url}/x.csv" }}\n[tasks.other]'
        Path(path).write_text(DEMO.replace("[tasks.niah]", f'{added}\ntype = "niah"'))
        log, page = check()
    assert "may affect bm25-window, bm25, floor" in log and "`changed-suite`" in page
    assert "overall score, since it adds other, qa" in log and "since it removes niah" in log
    assert not asked


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name = ", "not valid TOML"),
        (DEMO.replace('"demo"', '"other"'), "the name of its folder"),
        (DEMO + 'headline = "rouge"', "no metric 'rouge'"),
        (DEMO + 'corrections = "fixes.jsonl"', "is not committed"),
        (DEMO + '[tasks.qa]\nload = { path = "csv", data_files = "/x/*.csv" }', "is not committed"),
        (DEMO + "#" * 2**20, "up to 1 MiB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_broken_suite_fails_the_check(check, text, cause):
    Path("submissions/demo/suite.toml").write_text(text)
    log, page = check(1)
    assert cause in log and "`invalid-suite`" in page


def test_a_suites_data_and_its_removal_are_pointed_out(check):
    suite = own_suite([sequence_row()], folder="submissions/mine")
    assert "adds the suite mine. It has no submissions" in check()[0]
    submitted([{"id": "mine/t/0/0", "prediction": "4821"}], "theirs")
    commit()
    git("branch -f main")
    own_suite([sequence_row()] * 2, folder="submissions/mine")
    assert "changes the suite mine. It may affect theirs" in check()[0]
    suite.with_name("rows.jsonl").unlink()
    assert "not committed" in check(1)[0]
    suite.unlink()
    assert "have no suite: theirs" in check(1)[0]


def fix(id="mine/t/0/0", **fields):
    return json.dumps({"id": id, "answers": ["4822"], "reason": "A test."} | fields)


@pytest.fixture
def board(check):
    """Put the suite `mine`, which has a file of corrections, on main."""
    folder = Path("submissions/mine")
    own_suite([sequence_row()], extra='corrections = "fixes.jsonl"', folder=folder)
    (folder / "fixes.jsonl").write_text("")
    commit()
    git("branch -f main")
    return folder


def test_corrections_that_are_broken_or_name_no_question_fail_the_check(check, board):
    for text, cause in [
        ("{", "submissions/mine/fixes.jsonl, line 1"),
        (fix("mine/t/7/0"), "has no question 'mine/t/7/0'"),
        (fix(answers=[]), '"answers" takes'),
        (fix(answers=None, drop=True), "drops every question"),
    ]:
        (board / "fixes.jsonl").write_text(text)
        log, page = check(1)
        assert cause in log and "`invalid-suite`" in page
    (board / "fixes.jsonl").write_text(fix())
    assert "not loaded" not in check()[0]


def test_committed_rows_that_cannot_be_loaded_fail_the_check(check, board):
    (board / "rows.jsonl").write_text("{")
    assert "cannot load submissions/mine/rows.jsonl" in check(1)[0]


def test_corrections_to_a_recipes_questions_are_checked(check):
    Path("submissions/demo/suite.toml").write_text(DEMO + 'corrections = "fixes.jsonl"')
    Path("submissions/demo/fixes.jsonl").write_text(fix("demo/dialong/99/0"))
    assert "has no question 'demo/dialong/99/0'" in check(1)[0]
    Path("submissions/demo/suite.toml").write_text(DEMO + 'corrections = "shipped:none.jsonl"')
    assert "not committed" in check(1)[0]


def test_corrections_to_data_at_a_new_address_are_checked_without_fetching_it(check, board):
    load = f'{{ path = "csv", data_files = "http://127.0.0.1:{free_port()}/x.csv" }}'
    suite_file(load, "qa", 'corrections = "fixes.jsonl"', board)
    (board / "rows.jsonl").unlink()
    (board / "fixes.jsonl").write_text(fix())
    assert "The data of t was not loaded" in check()[0]
    (board / "fixes.jsonl").write_text(fix("mine/other/0/0"))
    assert "has no question" in check(1)[0]


def test_a_misnamed_submission_does_not_pass_for_a_suites_data(check, board):
    (board / "README.md").write_text("Our notes.")
    check()
    names = ["theirs/preds.jsonl", "theirs/submission.yml", "preds.jsonl"]
    for name in names:
        write_rows([], board / name)
    log, _ = check(1)
    assert all(f"file={board}/{name},title=stray-file" in log for name in names)


def test_a_problem_is_annotated_on_its_line(check):
    rows = right_rows("niah")
    write_rows([*rows, rows[0]], submitted(rows) / "predictions.jsonl")
    log, page = check(1)
    assert (
        "::error file=submissions/demo/mine/predictions.jsonl,line=73,title=duplicate-id::" in log
    )
    assert "failed" in page


def link(folder):
    (folder / "predictions.jsonl").unlink()
    (folder / "predictions.jsonl").symlink_to("../bm25/predictions.jsonl")


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (link, "link"),
        (lambda f: (f.parent / "alias").symlink_to("bm25"), "link"),
        (lambda f: (f / "notes.txt").write_text("x"), "stray-file"),
        (lambda f: write_rows([], f / "deep/submission.yaml"), "stray-file"),
        (lambda f: (f.parent / "preds.jsonl").write_text("x"), "stray-file"),
        (lambda f: (f / "verdicts.jsonl").write_text("{}"), "verdicts"),
        (lambda f: (f / "submission.yaml").write_text("#" * 70_000), "file-too-large"),
        (lambda f: (f / "predictions.jsonl").write_bytes(bytes(2**26 + 1)), "file-too-large"),
        (lambda f: (f / "submission.yaml").unlink(), "missing-file"),
        (lambda f: f.rename(f.with_name("BM25")), "name-taken"),
        (lambda f: f.rename(f.with_name(".hidden")), "bad-name"),
        (lambda f: f.rename(f.with_name("con")), "bad-name"),
        (lambda f: f.rename(f.with_name("Aux.v2")), "bad-name"),
        (lambda f: f.rename(f.with_name("mine.")), "bad-name"),
        (lambda f: edit_metadata(f, name="bm25"), "name-mismatch"),
        (lambda f: shutil.copytree(f, "submissions/rebuilt/mine"), "wrong-suite"),
        (lambda f: shutil.copytree(f, "submissions/other/mine"), "unknown-suite"),
        (lambda f: Path("code.py").write_text("x"), "mixed-change"),
        (lambda f: (f.parent / "suite.toml").write_text("x"), "mixed-change"),
        (lambda f: [shutil.copytree(f, f"{f}{n}") for n in range(20)], "too-many-submissions"),
    ],
)
def test_each_forbidden_change_fails_the_check_with_its_code(check, change, code):
    change(submitted(right_rows("niah")))
    log, page = check(1)
    assert f"title={code}::" in log and f"`{code}`" in page


def test_changes_to_existing_submissions_are_pointed_out(check, submissions):
    on_main(lambda: submitted(right_rows(), "theirs"))
    git("merge main")
    edit_metadata(submissions / "demo/theirs", method="other")
    shutil.rmtree(submissions / "demo/floor")
    _, page = check()
    assert "`changed-submission`" in page and "`removed-submission`" in page
    assert "of 3" in page


@pytest.mark.parametrize("name", ["text-ivf", "Shortcut", "kv-ivf", "bm25"])
def test_a_pull_request_may_not_take_a_name_that_the_board_keeps(check, name):
    submitted(right_rows("niah"), name)
    assert "for a row of its own" in check(1)[1]


@pytest.mark.parametrize(
    "options",
    [
        "tokens = 8000, episodes = 1_000_000_000",
        "tokens = 8000, questions = 1_000_000_000",
        "tokens = 2_000_000, episodes = 1000",
    ],
)
def test_a_suite_that_publish_could_not_get_through_is_refused(check, options):
    Path("submissions/huge").mkdir()
    Path("submissions/huge/suite.toml").write_text(
        f'name = "huge"\n[tasks.values]\nrecipe = "errands"\noptions = {{ {options} }}'
    )
    assert "limit" in check(1)[1]


def test_the_boards_file_must_name_suites_that_exist_and_a_submission_one_that_it_names(check):
    own_suite([sequence_row()], folder="submissions/mine")
    Path("submissions/board.toml").write_text('suites = ["mine", "mien"]')
    assert "names no suite with 'mien'" in check(1)[1]
    Path("submissions/board.toml").write_text('suites = ["mine"]')
    check()
    on_main(lambda: git("merge proposal"))
    git("merge main")
    submitted(right_rows("niah"))
    assert "does not show the suite demo" in check(1)[1]


def test_a_near_copy_is_pointed_out(check):
    submitted(read_rows("submissions/demo/bm25/predictions.jsonl"))
    assert "and bm25 make nearly the same mistakes" in check()[1]


def test_the_base_decides_the_suite_and_the_working_tree_is_not_read(check):
    on_main(lambda: own_suite([sequence_row()] * 2, folder="submissions/mine"))
    git("merge main")
    submitted([{"id": f"mine/t/{n}/0", "prediction": "4821"} for n in range(2)])
    assert "| t strict\\_recall | 100.0" in check()[1]
    own_suite([sequence_row(answers=["other"])], folder="submissions/mine")
    assert "provisional rank 1" in bench("check-pr --base main").stdout


def test_later_changes_on_main_do_not_count_as_the_pull_requests(check):
    on_main(lambda: (Path("code.py").write_text("new"), submitted(right_rows("niah"), "Taken")))
    submitted(right_rows("niah"))
    check()
    submitted(right_rows("niah"), "taken")
    assert "name-taken" in check(1)[1]


def test_hostile_names_and_text_cannot_issue_workflow_commands(check):
    folder = submitted(right_rows("niah"))
    write_rows(
        [{"id": text, "prediction": ""} for text in HOSTILE.split()], folder / "predictions.jsonl"
    )
    edit_metadata(folder, url="##[error]x\n::stop-commands::x \x1b[2J 100%")
    write_rows([], "submissions/demo/a,b:c%\n::error::##[x]<img>\udcff/predictions.jsonl")
    log, page = check(1)
    assert "file=submissions/demo/a%2Cb%3Ac%25%0A%3A%3Aerror" in log and "100%25" in log
    assert "##[" not in log and "\x1b" not in log + page
    commands = [line for line in log.splitlines() if line.lstrip().startswith("::")]
    assert all(re.match(r"::(error|warning) file=submissions/[^:]*::", line) for line in commands)
    assert not re.search(r"(?<!\\)[<\[]", page)


def test_the_log_and_the_summary_stay_within_githubs_limits(check, monkeypatch):
    folder = submitted(right_rows("niah"))
    for number in range(40):
        (folder / f"extra-{number}").write_text("x")
    assert summary.LIMIT_BYTES + 100 < 2**20
    monkeypatch.setattr(summary, "LIMIT_BYTES", 2000)
    log, page = check(1)
    assert (log.count("::error "), log.count("stray-file")) == (10, 40)
    assert len(page.encode()) < 2100 and page.endswith("log.\n")


def test_an_unknown_base_is_bad_usage(check):
    assert "No commit" in bench("check-pr --base=--output=x", code=2).stderr


def test_the_workflows_keep_a_pull_request_as_data():
    texts = {path.stem: path.read_text() for path in (CHECKOUT / ".github/workflows").iterdir()}
    flows = {name: yaml.safe_load(text) for name, text in texts.items()}
    jobs = [job for flow in flows.values() for job in flow["jobs"].values()]
    steps = [step for job in jobs for step in job.get("steps", ())]
    assert not any("${{" in step.get("run", "") for step in steps)
    assert not any("pull_request_target" in text or "secrets." in text for text in texts.values())
    assert flows["check"]["permissions"] == {"contents": "read"}
    assert (
        flows["check"]["jobs"]["check"]["steps"][1]["run"]
        == 'git checkout --force --detach "$BASE"'
    )


def test_a_name_cannot_collide_with_a_row_that_the_workflow_makes(check, tmp_path_factory):
    extra = tmp_path_factory.mktemp("extra") / "rows"
    submitted(right_rows("niah"), "made", extra)
    submitted(right_rows("niah"), "MADE")
    assert "name-taken" in check(1, "--baselines", extra)[1]


def test_an_uncommitted_submission_is_pointed_out(check):
    submitted(right_rows("niah"))
    said = bench("check-pr --base main").stderr
    assert "Changes to submissions/" in said and "not committed" in said


@pytest.mark.parametrize("suite", ["longmemeval", "mine"])
def test_a_pull_request_may_not_bring_verdicts_for_the_rows_that_the_board_makes(check, suite):
    own_suite([sequence_row()], folder=Path("submissions/mine"))
    write_rows([{"id": "x"}], f"submissions/{suite}/.verdicts/bm25.jsonl")
    assert "Only a maintainer commits" in "".join(check(1))
