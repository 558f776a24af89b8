import gzip
import json
import random
from pathlib import Path

import pandas as pd
import pytest

from longturn.suites.cache import answer_key
from longturn.suites.suite import load_suite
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


def as_text(name, separator=",", above=""):
    table = pd.DataFrame(records(id="id", pred="said")).to_csv(sep=separator, index=False)
    Path(name).write_text(above + table, encoding="utf-8")
    return Path(name)


def gzipped(file):
    packed = Path(f"{file}.gz")
    packed.write_bytes(gzip.compress(file.read_bytes()))
    return packed


def to_json(orient, index=None):
    frame = pd.DataFrame(records(id="id", pred="said", answers="refs"))
    (frame.set_index(index) if index else frame).to_json("in.json", orient=orient)
    return Path("in.json")


def inspect_log(output):
    samples = [
        {"id": n, "epoch": 1, "input": [{"role": "user", "content": f"Text.\nQuestion: {q.text}"}]}
        | {"target": q.answers[0], "output": {"model": "m"} | output(said(q))}
        | {"events": [{"event": "model", "output": {"completion": "other"}}]}
        for n, q in enumerate(questions())
    ]
    scores = [{"sample_id": 0, "answer": "x", "value": "C"}]
    plan = {"steps": [{"solver": "generate"}]}
    return as_json({"plan": plan, "samples": samples, "reductions": [{"samples": scores}]})


def in_parts(text):
    parts = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": text}]
    return {"choices": [{"message": {"role": "assistant", "content": parts}}]}


def ruler(prompt):
    return write_rows(
        {"index": 7 * n, "pred": said(q), "input": prompt.format(q.text), "outputs": q.answers}
        for n, q in enumerate(questions())
    )


def kvpress(prompt):
    rows = records(question="q", answers="refs", predicted_answer="said")
    asked = [row | {"question": prompt.format(row["question"])} for row in rows]
    return as_frame([row | {"answer_prefix": "Answer:"} for row in asked], "in.csv", index=None)


def several_files():
    rows = records(question="q", pred="said", answers="refs")
    return [write_rows(rows[start : start + 9], f"{start}.jsonl") for start in range(63, -1, -9)]


FILES = {
    "semicolons": lambda: as_text("in.csv", ";"),
    "tabs-in-a-csv": lambda: as_text("in.csv", "\t"),
    "commas-in-a-tsv": lambda: as_text("in.tsv"),
    "sep-line": lambda: as_text("in.csv", ";", "sep=;\n"),
    "title": lambda: as_text("in.csv", ",", "Predictions\nOf 8 May, 2026,\n\n"),
    "jsonl.gz": lambda: gzipped(write_rows(records(id="id", pred="said"))),
    "csv.gz": lambda: gzipped(as_text("in.csv")),
    "id-to-answer": lambda: as_json({q.id: said(q) for q in questions()}),
    "id-to-record": lambda: as_json({q.id: {"response": said(q)} for q in questions()}),
    "frame-by-column": lambda: to_json(None),
    "frame-by-column-of-ids": lambda: to_json(None, "id"),
    "frame-by-index": lambda: to_json("index"),
    "frame-split": lambda: to_json("split", "id"),
    "frame-table": lambda: to_json("table"),
    "columns-as-lists": lambda: as_json(
        pd.DataFrame(records(id="id", pred="said")).to_dict("list")
    ),
    "inspect": lambda: inspect_log(lambda text: {"completion": text} | in_parts(text)),
    "inspect-in-parts": lambda: inspect_log(in_parts),
    "ruler": lambda: ruler("A long text.\n{} The answer is"),
    "ruler-in-other-words": lambda: ruler("A long text. What is hidden in it?"),
    "kvpress": lambda: kvpress("Question: {}\n"),
    "kvpress-with-instruction": lambda: kvpress("Be brief.\n\nQuestion: {}\n\nAnswer:"),
    "several-files": several_files,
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
    assert "column of ids" in bench(*command, code=2).stderr
    assert "No reference confirms" in bench(*command, "--trust-order").stdout
    assert "fingerprint" not in read_rows("out.jsonl")[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.json", b'{"a": ', "must be JSON"),
        ("in.json", b"", "no list of objects"),
        ("in.json", "[]".encode("utf-16"), "not UTF-8"),
        ("in.csv", b"id,prediction,prediction\n1,x,y\n", "two columns are named 'prediction'"),
        ("in.csv", b"id,pred,Pred\n1,x,y\n", "pred or Pred could be"),
        ("in.csv", b"id,pred,pred.1\n1,x,y\n", "pred or pred.1 could be"),
        ("in.jsonl", b'{"pred": "x", "pred": "y"}', 'Keep one: "pred", on line 1'),
        ("in.jsonl", b'{"pred": "x"}\n\n{"pred": }\n', "line 3"),
        ("in.csv", b'id,pred\n1,"x\n2,y\n', "write a quote inside them as"),
        ("in.csv", b"My run\n\nkey;mine\n1;x\n", "The first record has: key, mine."),
        ("in.xlsx", b"PK\x03\x04", "is a workbook"),
        ("in.xls", b"\xd0\xcf\x11\xe0", "is a workbook"),
        ("in.eval", b"PK\x03\x04", "not an Inspect log"),
        ("in.jsonl.gz", gzip.compress(b'{"pred": "x"}', mtime=0)[:-5], "Compressed file ended"),
        ("in.csv", b"id,pred\n1,x, y\n", "Expected 2 fields in line 2"),
        ("in.csv", b"id,pred\n", "holds no rows"),
        ("in.parquet", b"PAR1", "Cannot read"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(name, content, cause):
    Path(name).write_bytes(content)
    assert cause in bench(IMPORT, name, code=2).stderr


@pytest.mark.parametrize("saved", [lambda file: file, gzipped], ids=["plain", "gzip"])
def test_a_file_over_the_limit_is_refused_with_the_limit(saved, monkeypatch):
    file = saved(write_rows([{"pred": "x" * 2**21}]))
    monkeypatch.setattr("longturn.runner.importing.files.MOST_BYTES", 2**20)
    assert "GiB, which is the limit" in bench(IMPORT, file, code=2).stderr


def test_a_space_after_each_separator_is_no_part_of_an_answer():
    rows = "".join(f'{each.id}, "Yes, it is"\n' for each in questions())
    Path("in.csv").write_text(f"id, prediction\n{rows}")
    bench(IMPORT, "in.csv")
    assert {line["prediction"] for line in read_rows("out.jsonl")} == {"Yes, it is"}


def test_a_doubt_names_its_file_when_there_are_several():
    first, second = (write_rows(records(id="id", pred="said"), name) for name in "ab")
    assert "row 1 of b repeats row 1 of a" in bench(IMPORT, first, second, code=2).stderr


@pytest.mark.parametrize("keys", [{"id": "id"}, {"question": "q"}, {"answers": "refs"}], ids=str)
def test_partial_imports_the_episodes_that_a_file_has(keys):
    rows = records(pred="said", **keys)
    file = write_rows(rows[45:54] + rows[9:27])
    assert "--partial" in bench(IMPORT, file, "--task qasper", code=2).stderr
    told = bench(IMPORT, file, "--task qasper --partial")
    assert "45 questions unanswered" in told.stdout
    wanted = questions()[9:27] + questions()[45:54]
    assert answers_in("out.jsonl") == [(each.id, said(each), None) for each in wanted]
    bench(told.stderr.partition("Next: bench ")[2])


def locomo_run(shared):
    """LoCoMo's own file, with a prediction beside each question as its script adds them."""
    samples = json.loads((shared / "sources/locomo/locomo10.json").read_bytes())
    for sample in samples:
        for each in sample["qa"]:
            each["gpt-3.5-turbo-4k_prediction"] = f"{each['category']} {each['question']}"
            each["gpt-3.5-turbo-4k_f1"] = 0.5
    return samples


def test_locomos_own_layout_imports_and_category_5_is_counted(shared, locomo):
    samples = locomo_run(shared)
    files = [as_json(sample, f"{n}.json") for n, sample in enumerate(samples)]
    told = bench("import --suite locomo -o one.jsonl", as_json(samples)).stdout
    assert "1,540 predictions" in told and "Skipped 446 rows of category 5" in told
    lines = read_rows("one.jsonl")
    assert [line["prediction"][2:] for line in lines] == [q.text for q in locomo.questions]
    assert "5" not in {line["prediction"][0] for line in lines}

    bench("import --suite locomo -o ten.jsonl", files[::-1])
    assert read_rows("ten.jsonl") == lines
    assert "--partial" in bench("import --suite locomo -o 3.jsonl", files[:3], code=2).stderr
    bench("import --suite locomo -o 3.jsonl --partial", files[:3])
    assert read_rows("3.jsonl") == [line for line in lines if line["id"].split("/")[2] in "012"]


def test_category_5_of_a_locomo_run_is_known_by_its_text(shared, locomo):
    asked = [each["question"] for sample in locomo_run(shared) for each in sample["qa"]]
    rows = write_rows({"question": question, "pred": "x"} for question in asked)
    bench("import --suite locomo -o out.jsonl", rows)
    assert (len(asked), len(read_rows("out.jsonl"))) == (1986, 1540)


def test_another_file_is_never_overwritten():
    Path("out.jsonl").write_text("paid for")
    assert "exists" in bench(IMPORT, FILES["ids"](), code=2).stderr
    assert Path("out.jsonl").read_text() == "paid for"


def test_a_file_may_have_the_references_from_before_or_after_a_correction():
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
