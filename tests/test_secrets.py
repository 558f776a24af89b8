"""No secret reaches a submission, a run's or a rerun's record, a log or the site."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
import yaml

from longturn.baselines.entries import import_entry
from longturn.core.secrets import fields_without_secrets
from longturn.suites.suite import load_suite
from support import (
    CHECKOUT,
    bench,
    commit,
    edit_metadata,
    git,
    own_suite,
    right_rows,
    scored,
    sequence_row,
    submitted,
    write_rows,
)

SECRET = "Xq7swordfish"
MEMORY = """
from longturn.runner import BenchError
class Store:
    def __init__(self, fail="", **options):
        self.fail, self.options = fail, options
        if fail == 1: raise ValueError(f"cannot use {options}")
    def reset(self):
        if self.fail == 2: raise OSError(f"cannot use {self.options}")
        if self.fail == 3: raise BenchError(f"cannot use {self.options}")
    def add(self, text): pass
    def search(self, query, limit): return ["Something."]
"""
RUN = "run --suite demo --task prefeval --system memory --set memory=store:Store"
RECOGNISABLE = [
    f"options.dsn=postgresql://app:{SECRET}@db/mem",
    f"options.dsn=redis://:a/b#{SECRET}@db",
    f"options.dsn=app:{SECRET}@tcp(db)/mem",
    f"options.dsn=host=db user=app password={SECRET}",
    f"options.dsn=Server=db;Pwd={SECRET};",
    f"options.url=https://db.test/mcp?api_key={SECRET}",
    f"options.headers.Authorization=Bearer {SECRET}",
    f"options.headers.X-Api-Key={SECRET}",
    f'options.config={{"db": {{"password": "a {SECRET}"}}}}',
    f"options.config.graph.auth=neo4j/{SECRET}",
    f'options.config.graph.auth=["neo4j", "{SECRET}"]',
    f"options.clientSecret={SECRET}",
    f"options.x=sk-proj-{SECRET}{SECRET}",
]
DISGUISED = [f"options.conn={SECRET}", f"options.hook=https://db.test/{SECRET}/mcp"]
PUBLISHED = f"""
[published.theirs]
address = "https://runs.test/theirs.jsonl?se=2027-01-01&sig={SECRET}%3D"
sha256 = "CHECKSUM"
model = "none"
method = "a test"
date = 2026-01-01
run_by = "A test"
"""
ALL_AT_ONCE = [
    word
    for n, pair in enumerate(RECOGNISABLE + DISGUISED)
    for word in ("--set", pair.replace("options.", f"options.o{n}."))
]


@pytest.fixture(autouse=True)
def _memory(monkeypatch):
    Path("store.py").write_text(MEMORY)
    monkeypatch.syspath_prepend(Path.cwd())


def holding(secret, folder="."):
    files = filter(Path.is_file, Path(folder).rglob("*"))
    return [str(f) for f in files if secret in str(f) or secret.encode() in f.read_bytes()]


def metadata_of(name):
    return yaml.safe_load(Path("submissions/demo", name, "submission.yaml").read_text())


def test_no_file_and_no_output_of_a_run_its_rerun_or_its_site_holds_a_secret():
    pin = "--set options.pin=48214821"
    said = bench(RUN, ALL_AT_ONCE, pin, "-o p.jsonl --submit mine --author A").output
    said += bench("verify submissions/demo/mine").output
    bench(RUN, ALL_AT_ONCE, f"--set options.more={SECRET} -o again.jsonl")
    said += bench("verify submissions/demo/mine again.jsonl --record --by B").output
    said += bench("site build --suite demo").output
    assert "options.o0.dsn" in said and "IS NOT PUBLISHED" in said
    assert SECRET not in said and holding(SECRET) == holding("48214821") == []


@pytest.mark.parametrize(("fail", "code"), [(1, 2), (2, 1), (3, 2)])
def test_an_error_that_quotes_an_option_shows_its_name_instead(fail, code):
    flags = f"--limit 1 -o p.jsonl --set options.fail={fail} --set options.conn={SECRET}"
    assert "cannot use {'conn': '<options.conn>'}" in bench(RUN, flags, code=code).stderr


def test_an_error_does_not_quote_a_key_from_the_environment_or_a_stray_argument(monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", SECRET)
    Path("store.py").write_text("import os\ndef Store(): int(os.environ['VENDOR_API_KEY'])")
    assert "<VENDOR_API_KEY>" in bench(RUN, "-o p.jsonl", code=2).stderr
    assert SECRET not in bench(RUN, "-o p.jsonl", RECOGNISABLE[0], code=2).stderr


def test_a_changed_secret_is_noticed_and_is_not_quoted():
    bench(RUN, f"--limit 1 -o p.jsonl --set options.conn={SECRET}")
    changed = f"-o p.jsonl --set options.conn={SECRET}2"
    assert "option options.conn has changed" in bench(RUN, changed, code=2).stderr
    bench(RUN, changed, "--allow-changes --submit mine --author A")
    assert holding(SECRET) == []


def test_numbers_are_published_and_text_only_where_it_is_known_or_stated():
    bench(RUN, "-o p.jsonl --set options.turns=30 --set options.mode=fast --set options.kind=a")
    said = bench("submit p.jsonl --name mine --author A --set options.mode=fast").stderr
    options = {"turns": 30, "mode": "fast", "kind": "WITHHELD"}
    assert metadata_of("mine")["settings"] == {"memory": "store:Store", "options": options}
    assert metadata_of("mine")["command"].endswith("mode=fast --set options.kind=WITHHELD")
    assert "withheld: options.kind." in said


def test_a_request_publishes_the_fields_that_shape_its_answers(server):
    flags = f"--set request.reasoning_effort=low --set request.user={SECRET} --submit m --author A"
    bench("run --suite demo --task prefeval --system chat -o p.jsonl", flags, server.flags)
    assert metadata_of("m")["settings"]["request"] == {
        "reasoning_effort": "low",
        "user": "WITHHELD",
    }


@pytest.mark.parametrize("name", ["db_pass", "token", "dbPass2", "key", "otp", "pin_code"])
@pytest.mark.parametrize("number", ["481516", "48.1516"])
def test_a_number_is_no_safer_than_its_name(name, number):
    flags = f"--set options.{name}={number} --set options.eos_token=128009 --submit mine --author A"
    said = bench(RUN, "-o p.jsonl", flags).output
    assert metadata_of("mine")["settings"]["options"] == {name: "WITHHELD", "eos_token": 128009}
    assert number not in said and holding(number) == []


def test_a_swept_value_that_is_withheld_is_named_by_its_place():
    sweeps = f"--sweep top_k=3 --sweep options.db={SECRET}A,{SECRET}B"
    said = bench(RUN, "-o p.jsonl --submit s --author A", sweeps).output
    settings = metadata_of("s-top_k-3-options.db-2")["settings"]
    assert (settings["top_k"], settings["options"]) == (3, {"db": "WITHHELD"})
    assert SECRET not in said and holding(SECRET) == []


@pytest.mark.parametrize(
    "field", ["provider.byok", "reasoning.extra", "chat_template_kwargs.user", "thinking.x"]
)
def test_a_table_of_a_request_publishes_only_its_known_fields(server, field):
    flags = f"--set request.{field}={SECRET} --set request.provider.sort=price"
    flags += " --submit m --author A"
    bench("run --suite demo --task prefeval --system chat -o p.jsonl", flags, server.flags)
    assert metadata_of("m")["settings"]["request"]["provider"]["sort"] == "price"
    assert holding(SECRET) == []


def test_a_description_does_not_publish_the_options_that_it_quotes():
    describe = """
    def describe(self):
        return {"description": f"Made with {self.options}", "revisions": {"db": self.options["db"]}}
    """
    Path("store.py").write_text(MEMORY + describe)
    flags = f"--set options.db={SECRET} --set options.turns=30 --set options.kind=store"
    bench(RUN, flags, "-o p.jsonl --limit 1")
    bench(RUN, flags, "-o p.jsonl --submit mine --author A")
    about = metadata_of("mine")
    assert about["description"] == "Made with {'db': 'WITHHELD', 'turns': 30, 'kind': 'store'}"
    assert about["method"] == "store:Store" and holding(SECRET) == []


@pytest.mark.parametrize(
    "spelling",
    [
        "quote(f'app:{word}@db', safe='')",
        "quote_plus(word)",
        "repr('\\n' + word)",
        "repr(word.encode())",
        "json.dumps(word)",
        "'Basic ' + b64encode(f'app:{word}'.encode()).decode()",
    ],
)
def test_an_error_does_not_quote_a_secret_in_another_spelling(spelling):
    Path("store.py").write_text(
        "import json; from base64 import b64encode; from urllib.parse import quote, quote_plus\n"
        f"def Store(word): raise ValueError('Refused: ' + {spelling})"
    )
    said = bench(RUN, "-o p.jsonl", ["--set", f"options.word=a b/é\\'{SECRET}"], code=2).stderr
    assert "Refused: " in said and SECRET not in said and "YXBwO" not in said


@pytest.mark.parametrize(
    "flags", ["--set options.mode=WITHHELD", "--sweep options.mode=a,WITHHELD"]
)
def test_a_run_refuses_the_placeholder_of_a_submissions_command(flags):
    said = bench(RUN, "-o p.jsonl", flags, code=2).stderr
    assert "options.mode holds WITHHELD" in said and "Put your own value there" in said
    assert list(Path().glob("p*.jsonl")) == []


def test_the_signature_in_a_published_runs_address_is_on_no_page():
    suite = own_suite([sequence_row()], folder="submissions/mine", extra=PUBLISHED)
    write_rows([{"id": "mine/t/0/0", "prediction": "4821"}], "sources/theirs.jsonl")
    checksum = hashlib.sha256(Path("sources/theirs.jsonl").read_bytes()).hexdigest()
    suite.write_text(suite.read_text().replace("CHECKSUM", checksum))
    import_entry("theirs", load_suite(suite), Path("made"), Path("sources"))
    bench("site build --suite mine --submissions submissions --submissions made")
    assert holding("runs.test/theirs.jsonl", "_site") and holding(SECRET, "_site") == []


@pytest.mark.parametrize("pair", RECOGNISABLE)
def test_a_secret_that_is_given_to_submit_is_withheld(pair):
    bench("run --suite demo --task prefeval --system floor -o p.jsonl")
    command = ["--command", f"python run.py --set '{pair}' --password {SECRET}"]
    bench("submit p.jsonl --name mine --author A", ["--set", pair, "--description", pair], command)
    assert holding(SECRET) == []


@pytest.mark.parametrize(
    "text",
    [
        "The secret of the method: keys and values, with key_bits=4 and a token budget of 2048.",
        "bench run --set max_tokens=16000 --set api_key_env=MY_KEY --set memory=mine:Class",
        "python run.py --api-key $OPENAI_API_KEY --eos-token '<|im_end|>' --sort-key time",
        "See https://example.org:8080/@ann?tab=1, git@example.org:a/b, or mailto:ann@example.org.",
        "Qwen/Qwen3-4B@a10cc1512eabd3dde888204e902eca88bddb4951, first_pass=bm25, auth=none",
        "Basic GraphRAG, a basic baseline, with eos_token=128009 and bits_per_key=1024",
        "A bearer token is sent to image:1.2@sha256:0123abcd by --system sk-learn:Model",
    ],
)
def test_ordinary_text_is_left_as_it_is(text):
    fields = {"description": text, "command": text, "settings": {"note": text, "max_tokens": 9}}
    assert fields_without_secrets(fields) == fields


def test_a_pull_request_with_a_secret_is_refused_without_quoting_it():
    git("init -b main")
    commit()
    git("switch -c mine")
    edit_metadata(submitted(right_rows("prefeval")), settings={"graph": {"auth": SECRET}})
    commit()
    said = bench("check-pr --base main", code=1).output
    assert "error [secret]" in said and SECRET not in said


def test_a_stored_secret_is_withheld_and_all_else_opens():
    shutil.copytree(CHECKOUT / "tests/released/8fa0329", ".", dirs_exist_ok=True)
    secret, folder = "not-a-real-password", "submissions/meadow/leaked"
    [entry] = scored(folder)["entries"]
    assert entry["metadata"]["settings"]["options"] == {"mode": "plain", "dsn": "WITHHELD"}
    said = bench("validate", folder).output
    assert "warning [secret]" in said
    said += bench("verify", folder).output + bench("site build --suite meadow").output
    assert secret not in said + json.dumps(entry) and holding(secret, "_site") == []

    options = f"--set options.mode=plain --set options.dsn=postgresql://app:{secret}@db/one"
    run = "run --suite meadow --system memory --set memory=store:Store -o stored.jsonl"
    assert "(3 from before)" in bench(run, options, "--submit again --author A").stdout
    assert set(holding(secret)) == {f"{folder}/submission.yaml", f"{folder}/rerun.json"}


def test_a_stored_number_with_a_passwords_name_is_withheld_and_its_run_goes_on():
    shutil.copytree(CHECKOUT / "tests/released/75e0b5c", ".", dirs_exist_ok=True)
    [entry] = scored("submissions/harbour/leaked")["entries"]
    assert entry["metadata"]["settings"]["options"] == {"db_pass": "WITHHELD", "turns": 3}
    options = "--set memory=store:Store --set options.db_pass=481516 --set options.turns=3"
    run = "run --suite harbour --system memory -o stored.jsonl --submit again --author A"
    assert "(3 from before)" in bench(run, options).stdout
    bench("site build")
    assert holding("481516") == ["submissions/harbour/leaked/submission.yaml"]
