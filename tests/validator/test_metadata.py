from pathlib import Path

import pytest

from longturn.validator import validate
from support import bench, edit_metadata, right_rows, submitted

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.fixture
def folder():
    return submitted(right_rows("niah"), date="2026-01-02")


def rewritten(folder, change, **options):
    path = folder / "submission.yaml"
    path.write_text(change(path.read_text()), **options)
    return validate(folder)


def test_a_file_from_windows_with_an_unquoted_date_reads_as_the_clean_file(folder):
    clean = validate(folder).metadata
    unquoted = lambda text: "---\n# Notiz\n" + text.replace("'", "") + "\nurl:\n"  # noqa: E731
    report = rewritten(folder, unquoted, encoding="utf-8-sig", newline="\r\n")
    assert (report.problems, report.metadata) == ([], clean)


def test_text_stays_as_it_was_typed(folder):
    typed = (
        "revisions: {vllm: 1.10, git: 0123}\nsettings: {at: 12:30, rate: 1e-3, day: 2026-01-02}\n"
    )
    fields = rewritten(
        folder,
        lambda text: text.replace("none", "3.10").replace("- Longturn", "- No\n- 王芳") + typed,
        encoding="utf-8",
    ).metadata
    assert (fields["model"], fields["authors"]) == ("3.10", ["No", "王芳"])
    assert fields["revisions"] == {"vllm": "1.10", "git": "0123"}
    assert fields["settings"] == {"at": "12:30", "rate": 0.001, "day": "2026-01-02"}


@pytest.mark.parametrize(
    ("old", "new", "code", "hint"),
    [
        ("model:", "Model:", "missing-field", 'Rename "Model"'),
        ("model:", "organisation: x\nmodel:", "unknown-field", '"organization"'),
        ("model:", "model: a\nmodel:", "duplicate-key", "model"),
        ("model:", "url: javascript:alert(1)\nmodel:", "bad-value", "https://"),
        ("model:", "budget: 10%\nmodel:", "bad-value", "such as 0.1"),
        ("model:", "budget: .nan\nmodel:", "bad-value", "such as 0.1"),
        ("model:", BOMB + "model:", "yaml-alias", "aliases"),
        ("model:", "x: " + "[" * 30_000 + "\nmodel:", "too-deep", "32"),
        ("model:", "#" * 70_000 + "\nmodel:", "file-too-large", "64 KiB"),
        ("none", "!!python/name:os.system", "yaml-tag", "tags"),
        ("none", '"\\ud800"', "lone-surrogate", "surrogate"),
        ("none", "a: b", "invalid-yaml", "quote"),
        ("2026-01-02", "01/02/2026", "bad-value", "YYYY-MM-DD"),
        ("2026-01-02", "2026-02-30", "bad-value", "YYYY-MM-DD"),
        ("format: 1", "format: 2", "bad-value", "1, the format"),
        ("name: mine", "name: ../up", "bad-value", "ASCII letters"),
        ("name: mine", "name: other", "name-mismatch", "its folder"),
        ("suite: demo", "suite: nowhere", "unknown-suite", "rebuilt"),
        ("niah: v1:", "niah: v1:0", "stale-data", "niah"),
        ("niah: v1:", "qmsum: v1:", "missing-fingerprint", "niah: v1:"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_one_error_that_says_how_to_fix_it(folder, old, new, code, hint):
    [error] = rewritten(folder, lambda text: text.replace(old, new)).errors
    assert error.code == code
    assert hint in error.message


def test_a_problem_has_its_file_and_line(folder):
    edit_metadata(folder, budget=7)
    assert (
        f"{folder}/submission.yaml:3: error [bad-value]" in bench("validate", folder, code=1).stdout
    )


def test_a_missing_or_linked_file_is_an_error(folder):
    (folder / "predictions.jsonl").rename("outside.jsonl")
    assert [error.code for error in validate(folder).errors] == ["missing-file"]
    (folder / "predictions.jsonl").symlink_to(Path("outside.jsonl").resolve())
    assert [error.code for error in validate(folder).errors] == ["link"]


def test_each_submission_of_a_folder_is_judged_alone(submissions):
    (submissions / "demo/floor/predictions.jsonl").write_text("")
    said = bench("validate submissions", code=1).stdout
    assert "bm25: valid" in said and "floor: invalid" in said
