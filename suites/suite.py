"""Suite files: a named set of tasks, in TOML."""

from __future__ import annotations

import datetime
import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from ..core.errors import BenchError
from ..core.options import Count
from .task import SHIPPED, WINDOW_TOKENS, Task, read_task

Address = Annotated[str, msgspec.Meta(pattern=r"^https?://")]


SHIPPED_SUITES = (
    "multi-turn123",
    "dialong",
    "longmemeval",
    "locomo",
    "errands",
    "errands-1m",
    "retention",
    "rebuilt",
    "demo",
)
CONTROLS = ("shortcut",)
MADE_BASELINES = ("shortcut", "bm25", "floor", "text-ivf")
"""The systems that `bench baselines` runs on every suite. The last is far slower than the rest."""
NO_LICENCE = "No licence stated"
SUBMISSIONS = Path("submissions")
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")
ROW_NAME = r"[A-Za-z0-9]([A-Za-z0-9._+-]{0,62}[A-Za-z0-9])?"
T = TypeVar("T")


class PublishedFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    address: Address
    sha256: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}$")]
    file: str | None = None


class Published(PublishedFile, frozen=True, kw_only=True):
    """`docs/formats.md` describes each key."""

    labels: PublishedFile | None = None
    verdict: str | None = None
    task: str | None = None
    records: str | None = None
    prediction: str | None = None
    question: str | None = None
    reference: str | None = None
    trust_order: bool = False

    model: str
    method: str
    date: datetime.date
    url: Address | None = None
    description: str | None = None
    context_window: int | None = None
    budget: float | None = None
    query_aware: bool | None = None

    run_by: str
    by_competitor: bool = False
    by_makers: bool = False
    prompt: str = "Not stated."
    licence: str = NO_LICENCE
    reported: str | None = None
    judge: str | None = None
    caveat: Annotated[str, msgspec.Meta(max_length=300)] | None = None


class _SuiteFile(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    tasks: Annotated[dict[str, dict[str, Any]], msgspec.Meta(min_length=1)]
    window_tokens: Count = WINDOW_TOKENS
    baselines: tuple[str, ...] = ()
    description: str = ""
    audience: str = ""
    categories: dict[str, str] = {}
    continues: str | None = None
    published: dict[str, Any] = {}
    controls: tuple[str, ...] = CONTROLS
    drawn_from: Annotated[str, msgspec.Meta(pattern=f"^{NAME.pattern}$")] | None = None
    show_references: bool = True


@dataclass(frozen=True, kw_only=True)
class Suite:
    name: str
    path: Path
    tasks: dict[str, Task]
    baselines: tuple[str, ...]
    """The names of the submissions that are baselines. The first is the reference baseline."""
    description: str
    audience: str
    """Whom the suite is for, in a line of the first page."""
    categories: dict[str, str]
    """What each category of questions, or other named slice, asks for."""
    continues: str | None
    """The suite whose tasks these are, at other lengths. The two share their length curves."""
    published: dict[str, Published]
    controls: tuple[str, ...]
    """The names of the submissions that show what needs no memory. They are never ranked."""
    drawn_from: str | None
    """The name of the suite that `bench data draw` made this one from."""
    show_references: bool
    """Whether the site may show questions, references, answers and each question's score."""

    @property
    def reference(self) -> str | None:
        return self.baselines[0] if self.baselines else None

    @property
    def made_rows(self) -> list[str]:
        """The rows that `bench baselines` makes. Those of `demo` are committed."""
        return [] if self.name == "demo" else [*dict.fromkeys([*self.published, *MADE_BASELINES])]

    def keeps(self, name: str) -> bool:
        """Whether the board keeps this name for a row of its own."""
        kept = (*self.baselines, *self.controls, *self.published, *MADE_BASELINES)
        return name.lower() in map(str.lower, kept)

    def select(self, names: Sequence[str] = ()) -> list[Task]:
        """The named tasks, in the suite's order. With no names, all of its tasks."""
        for name in names:
            if name not in self.tasks:
                known = ", ".join(self.tasks)
                raise BenchError(f"Suite {self.name} has no task {name!r}. It has: {known}.")
        return [task for task in self.tasks.values() if not names or task.name in names]


def find_suite(name: str, submissions: Iterable[Path] = (SUBMISSIONS,)) -> Suite | None:
    """Find a suite by name. `<submissions>/<name>/suite.toml` comes before a shipped suite."""
    if not NAME.fullmatch(name):
        return None
    boards = tuple(root / name for root in submissions)
    for path in [*(board / "suite.toml" for board in boards), SHIPPED / f"{name}.toml"]:
        if path.is_file():
            suite = _read(path, boards)
            if suite.name != name:
                raise BenchError(f'{path}: set name = "{name}", the name of its folder.')
            return suite
    return None


def load_suite(suite: str | Path | Suite, submissions: Iterable[Path] = (SUBMISSIONS,)) -> Suite:
    """Load a suite, given its name or the path of its file."""
    if isinstance(suite, Suite):
        return suite
    if isinstance(suite, str) and (found := find_suite(suite, submissions)):
        return found
    path = Path(suite)
    path = path / "suite.toml" if path.is_dir() else path
    if not path.is_file():
        raise BenchError(
            f"No suite {str(suite)!r}. Give the path of a suite file, or one of: "
            f"{', '.join(suite_names(submissions))}."
        )
    return _read(path, (path.parent,))


def suite_names(submissions: Iterable[Path] = (SUBMISSIONS,)) -> list[str]:
    """The names of the shipped suites and of those in `submissions`, with `demo` last."""
    own = sorted(path.parent.name for root in submissions for path in root.glob("*/suite.toml"))
    names = dict.fromkeys([*SHIPPED_SUITES, *filter(NAME.fullmatch, own)])
    return sorted(names, key=lambda name: name == "demo")


def document_of(path: Path) -> dict[str, Any]:
    """A suite file's keys and tables, unchecked."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise BenchError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise BenchError(f"{path} is not valid TOML: {error}") from None


def _read(path: Path, boards: tuple[Path, ...]) -> Suite:
    file = converted(document_of(path), _SuiteFile, str(path))
    for name in [file.name, *file.tasks]:
        if not NAME.fullmatch(name):
            raise BenchError(
                f"{path}: the name {name!r} must be lower-case letters, digits, '-' and '_'."
            )
    shared = {"suite": file.name, "suite_file": path, "boards": boards}
    tasks = {
        name: read_task({"window_tokens": file.window_tokens} | table, name=name, **shared)
        for name, table in file.tasks.items()
    }
    published = {
        name: converted(table, Published, f"{path}, [published.{name}]")
        for name, table in file.published.items()
    }
    if odd := [name for name in published if not re.fullmatch(ROW_NAME, name)]:
        raise BenchError(f"{path}: name the published run {odd[0]!r} as a submission is named.")
    keys = msgspec.structs.asdict(file) | {"tasks": tasks, "published": published, "path": path}
    del keys["window_tokens"]  # Each task has it.
    return Suite(**keys)


def converted(table: object, kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise BenchError(f"{where}: {error}") from None
