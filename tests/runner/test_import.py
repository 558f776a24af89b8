import json
import random
from pathlib import Path

import pandas as pd
import pytest

from longturn.suites import answer_key, load_suite
from support import answers_in, bench, own_suite, read_rows, right_rows, write_rows

IMPORT = "import --suite demo -o out.jsonl"


def questions(task="qasper"):
    return answer_key(load_suite("demo").tasks[task]).questions


def said(question):
    return {"0": "007", "1": "None", "2": ""}.get(question.id[-1], f"Élan, {question.id}")


def records(**keys):
    """A record for each qasper question, with each key holding the named thing."""
    return [
        {
            key: {"id": q.id, "q": q.text, "refs": q.answers, "ref": q.answers[0], "said": said(q)}[
                v
            ]
            for key, v in keys.items()
        }
        for q in questions()
    ]


def shuffled(rows):
    return random.Random(0).sample(rows, len(rows))


def as_json(document, name="in.json", **options):
    Path(name).write_text(json.dumps(document, indent=1), **options)
    return Path(name)


def as_frame(rows, name, index=None, **options):
    frame = pd.DataFrame(rows).set_index(index) if index else pd.DataFrame(rows)
    (frame.to_parquet if name.endswith("parquet") else frame.to_csv)(name, **options)
    return Path(name)


def lm_eval():
    return [
        {"doc_id": n, "doc": {"x": 1}, "target": str(list(q.answers)), "resps": [["raw"]]}
        | {"filtered_resps": [said(q)]}
        for n, q in enumerate(questions())
    ]


FILES = {
    "longbench": lambda: write_rows(records(pred="said", answers="refs")),
    "longbench-as-json": lambda: write_rows(records(pred="said", answers="refs"), "in.json"),
    "lm-eval": lambda: write_rows(shuffled(lm_eval())),
    "ids": lambda: write_rows(shuffled(records(id="id", output="said"))),
    "in-order": lambda: write_rows(records(question="q", response="said")),
    "answer-is-said": lambda: as_json(records(question="q", answer="said", gold_answer="ref")),
    "answer-is-right": lambda: as_json(records(question="q", answer="ref", response="said")),
    "nested": lambda: as_json(
        {"scores": [1, 2], "by_user": {"a": (r := records(id="id", pred="said"))[:9], "b": r[9:]}},
        encoding="utf-8-sig",
        newline="\r\n",
    ),
    "csv": lambda: as_frame(records(Question="q", Prediction="said", Answers="refs"), "in.csv"),
    "excel": lambda: as_frame(records(id="id", pred="said"), "in.CSV", "id", encoding="utf-8-sig"),
    "capitals": lambda: as_frame(shuffled(records(ID="id", Pred="said")), "in.csv"),
    "tsv": lambda: as_frame(records(id="id", pred="said"), "in.tsv", sep="\t"),
    "parquet": lambda: as_frame(records(id="id", pred="said", answers="refs"), "in.parquet", "id"),
}


@pytest.mark.parametrize("kind", FILES)
def test_outputs_as_people_have_them_need_no_option(kind):
    assert "72 predictions" in bench(IMPORT, FILES[kind]()).stdout
    assert answers_in("out.jsonl") == [
        (question.id, said(question), None) for question in questions()
    ]
    assert ": valid" in bench("validate out.jsonl").stdout


def test_records_and_dotted_keys_can_be_named():
    rows = [{"meta": {"asked": q.text}, "out": [{"text": said(q)}]} for q in questions()]
    file = as_json({"runs": [{"rows": rows}], "log": [{"at": 1}]})
    assert "--records" in bench(IMPORT, file, code=2).stderr
    bench(IMPORT, file, "--records runs[0].rows --prediction out[0].text --question meta.asked")
    assert read_rows("out.jsonl")[3]["prediction"] == said(questions()[3])


def test_lists_of_facts_are_read_from_a_csv():
    rows = [
        {"id": q.id, "pred": list(q.answers), "answers": q.answers} for q in questions("dialong")
    ]
    bench(IMPORT, as_frame(rows, "in.csv"))
    assert read_rows("out.jsonl") == right_rows("dialong")


def shifted(**keys):
    rows = records(pred="said", answers="refs")
    return [own | row for own, row in zip(records(**keys), rows[1:] + rows[:1], strict=True)]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (lambda: shifted(), "row 1 has the reference"),
        (lambda: shifted(id="id"), "row 1 has the reference"),
        (lambda: shifted(question="q"), "has the reference"),
        (lambda: records(pred="said", answers="refs")[:-1], "71 rows for 72 questions"),
        (lambda: records(id="id", pred="said")[1:], "no row answers demo/qasper/0/0"),
        (lambda: records(id="id", pred="said") * 2, "row 73 repeats row 1"),
        (lambda: records(question="q", pred="said") * 2, "row 73 repeats"),
        (lambda: [{"question": "Why?", "pred": "x"}], 'row 1: there is no question "Why?"'),
        (lambda: [{"id": "other/qa/0/0", "pred": "x"}], "there is no question"),
        (lambda: shuffled(records(question="q", pred="said")), "only its place tells"),
        (lambda: records(pred="said"), "--task"),
        (lambda: records(id="id", pred="said", response="said"), "pred or response could be"),
        (lambda: records(question="q", answer="ref"), "Name its key with --prediction"),
        (lambda: [*(r := records(id="id", pred="said"))[1:], r[0] | {"pred": None}], "row 72: its"),
        (
            lambda: [r | {"fingerprint": "v1:0"} for r in records(id="id", pred="said")],
            "other data",
        ),
    ],
)
def test_any_doubt_shows_its_first_rows_and_writes_nothing(rows, cause):
    told = bench(IMPORT, write_rows(rows()), code=2).stderr
    assert cause in told and len(told.splitlines()) < 9
    assert not Path("out.jsonl").exists()


def test_order_alone_needs_trust_and_proves_no_fingerprint():
    command = IMPORT, write_rows(records(pred="said")), "--task qasper"
    assert "--trust-order" in bench(*command, code=2).stderr
    assert "No reference confirms" in bench(*command, "--trust-order").stdout
    assert "fingerprint" not in read_rows("out.jsonl")[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.json", b'{"a": ', "must be JSON"),
        ("in.json", b"", "no list of objects"),
        ("in.json", "[]".encode("utf-16"), "not UTF-8"),
        ("in.csv", b"id;pred\n1;x\n", "commas do not separate"),
        ("in.csv", b"id;pred\n1;x, y\n", "commas do not separate"),
        ("in.tsv", b"id,pred\n1,x\n", "tabs do not separate"),
        ("in.csv", b"id,pred\n1,x, y\n", "more cells than its first line has names"),
        ("in.csv", b"id,pred\n", "holds no rows"),
        ("in.parquet", b"PAR1", "Cannot read"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(name, content, cause):
    Path(name).write_bytes(content)
    assert cause in bench(IMPORT, name, code=2).stderr


def test_another_file_is_never_overwritten():
    Path("out.jsonl").write_text("paid for")
    assert "exists" in bench(IMPORT, FILES["ids"](), code=2).stderr
    assert Path("out.jsonl").read_text() == "paid for"


def test_a_reference_may_be_the_corrected_one_or_the_old_and_a_dropped_row_may_stay():
    rows = [{"context": "c", "question": f"{n}?", "answer": f"old {n}"} for n in range(3)]
    suite = own_suite(rows, "qa", 'corrections = "fixes.jsonl"')
    fixes = [{"id": "mine/t/0/0", "answers": "new"}, {"id": "mine/t/0/1", "drop": True}]
    write_rows([fix | {"reason": "A test."} for fix in fixes], "fixes.jsonl")
    for references in (["old 0", "old 1", "old 2"], ["new", "old 2"]):
        file = write_rows({"pred": "x", "answers": [each]} for each in references)
        bench(f"import -o {len(references)}.jsonl --suite", suite, file)
        bench(f"validate {len(references)}.jsonl --suite", suite)


def test_validate_warns_of_a_shift_that_a_files_own_references_show():
    rows = records(id="id", prediction="said", answers="refs")
    assert "other-references" not in bench("validate", write_rows(rows)).stdout
    rows = [row | {"prediction": row["pred"]} for row in shifted(id="id")]
    assert "lines have a reference of their own" in bench("validate", write_rows(rows)).stdout
