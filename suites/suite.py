"""Suite files: a named set of tasks, in TOML."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from .errors import BenchError
from .published import Published
from .types import TASK_TYPES
from .types.task_type import TaskType

SHIPPED = Path(__file__).parent / "shipped"
SHIPPED_SUITES = ("locomo", "retention", "multi-turn123", "dialong", "rebuilt", "demo")
CONTROLS = ("shortcut",)
SUBMISSIONS = Path("submissions")
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")
ROW_NAME = r"[A-Za-z0-9]([A-Za-z0-9._+-]{0,62}[A-Za-z0-9])?"

T = TypeVar("T")
Positive = Annotated[int, msgspec.Meta(gt=0)]


class Citation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    url: Annotated[str, msgspec.Meta(pattern=r"^https?://")] | None = None


class _TaskTable(msgspec.Struct, forbid_unknown_fields=True):
    type: str | None = None
    load: dict[str, Any] | None = None
    recipe: str | None = None
    fields: dict[str, str] = {}
    fingerprint: str | None = None
    window_tokens: Positive | None = None
    max_new_tokens: Positive | None = None
    probe: Literal["all", "first"] = "all"
    credit: Citation | None = None
    human_accuracy: Annotated[float, msgspec.Meta(ge=0, le=100)] | None = None
    instruction: str = ""
    headline: str = ""
    about: str = ""
    corrections: str | None = None
    extra_metrics: tuple[str, ...] = ()
    alike_at_every_distance: bool = False


class _SuiteFile(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    tasks: Annotated[dict[str, Any], msgspec.Meta(min_length=1)]
    window_tokens: Positive = 8000
    baselines: tuple[str, ...] = ()
    description: str = ""
    published: dict[str, Any] = {}
    controls: tuple[str, ...] = CONTROLS


@dataclass(frozen=True)
class Task:
    """How to get one task's episodes. `docs/formats.md` describes each key."""

    suite: str
    name: str
    type: str
    suite_file: Path
    load: dict[str, Any] | None
    recipe: str | None
    fields: dict[str, str]
    fingerprint: str | None
    window_tokens: int
    max_new_tokens: int
    probe: str
    credit: Citation | None
    human_accuracy: float | None
    instruction: str = ""
    headline: str = ""
    about: str = ""
    corrections: Path | None = None
    extra_metrics: tuple[str, ...] = ()
    alike_at_every_distance: bool = False
    boards: tuple[Path, ...] = field(default=(), compare=False)
    """The folders of its suite's submissions."""

    def __post_init__(self) -> None:
        """What is left empty is the type's."""
        object.__setattr__(self, "instruction", self.instruction or self.kind.instruction)
        object.__setattr__(self, "headline", self.headline or self.kind.headlines[0])
        object.__setattr__(self, "about", self.about or self.kind.about)

    @property
    def about_slices(self) -> str:
        """Which of its slices can be set against each other."""
        if self.alike_at_every_distance or self.kind.asks_again:
            return (
                "Near and far questions are alike by design, so a fall with distance is forgetting."
            )
        return (
            "Each slice holds different questions, so part of a gap may be their difficulty. "
            "Compare the systems’ slopes, rather than read one alone."
        )

    @property
    def kind(self) -> TaskType:
        return TASK_TYPES[self.type]

    @property
    def id(self) -> str:
        return f"{self.suite}/{self.name}"


@dataclass(frozen=True)
class Suite:
    name: str
    path: Path
    tasks: dict[str, Task]
    baselines: tuple[str, ...]
    """Names of the submissions marked as baselines; the first is the reference."""
    description: str
    published: dict[str, Published] = field(default_factory=dict)
    controls: tuple[str, ...] = CONTROLS
    """Names of the submissions that mark what needs no memory. They are never ranked."""

    @property
    def reference(self) -> str | None:
        return self.baselines[0] if self.baselines else None

    def select(self, names: Sequence[str] = ()) -> list[Task]:
        """The named tasks in the suite's order, or all of them."""
        for name in names:
            if name not in self.tasks:
                known = ", ".join(self.tasks)
                raise BenchError(f"Suite {self.name} has no task {name!r}. It has: {known}.")
        return [task for task in self.tasks.values() if not names or task.name in names]


def find_suite(name: str, submissions: Iterable[Path] = (SUBMISSIONS,)) -> Suite | None:
    """`<submissions>/<name>/suite.toml` where there is one, else the shipped suite of that name."""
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
    """A suite by its name or by the path of its file."""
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
    """Every suite that has a name here, with `demo` last."""
    own = sorted(path.parent.name for root in submissions for path in root.glob("*/suite.toml"))
    names = dict.fromkeys([*SHIPPED_SUITES, *filter(NAME.fullmatch, own)])
    return sorted(names, key=lambda name: name == "demo")


def _read(path: Path, boards: tuple[Path, ...]) -> Suite:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise BenchError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise BenchError(f"{path} is not valid TOML: {error}") from None
    file = _convert(document, _SuiteFile, str(path))
    for name in [file.name, *file.tasks]:
        if not NAME.fullmatch(name):
            raise BenchError(
                f"{path}: the name {name!r} must be lower-case letters, digits, '-' and '_'."
            )
    tasks = {name: _task(name, file, path, boards) for name in file.tasks}
    published = {
        name: _convert(table, Published, f"{path}, [published.{name}]")
        for name, table in file.published.items()
    }
    if odd := [name for name in published if not re.fullmatch(ROW_NAME, name)]:
        raise BenchError(f"{path}: name the published run {odd[0]!r} as a submission is named.")
    return Suite(file.name, path, tasks, file.baselines, file.description, published, file.controls)


def _task(name: str, file: _SuiteFile, path: Path, boards: tuple[Path, ...]) -> Task:
    where = f"{path}, [tasks.{name}]"
    table = _convert(file.tasks[name], _TaskTable, where)
    table.type = table.type or name
    if table.type not in TASK_TYPES:
        raise BenchError(f"{where}: set type to one of {', '.join(TASK_TYPES)}.")
    if (table.load is None) == (table.recipe is None):
        raise BenchError(f"{where}: give either load or recipe.")
    if table.load is not None and not isinstance(table.load.get("path"), str):
        raise BenchError(f'{where}: load needs a path, such as path = "json".')
    table.window_tokens = table.window_tokens or file.window_tokens
    kind = TASK_TYPES[table.type]
    table.max_new_tokens = table.max_new_tokens or kind.max_new_tokens
    _check_metrics(table, kind, where)
    keys = msgspec.structs.asdict(table)
    keys["corrections"] = _located(table.corrections, path) if table.corrections else None
    return Task(file.name, name, suite_file=path, boards=boards, **keys)


def _check_metrics(table: _TaskTable, kind: TaskType, where: str) -> None:
    if unknown := [name for name in table.extra_metrics if name not in kind.extra_metrics]:
        known = ", ".join(kind.extra_metrics) or "none"
        raise BenchError(
            f"{where}: type {table.type} has no extra metric {unknown[0]!r}. It has: {known}."
        )
    rankable = [*kind.headlines, *table.extra_metrics]
    if table.headline and table.headline not in rankable:
        raise BenchError(
            f"{where}: type {table.type} has no metric {table.headline!r} to rank by. "
            f"Set headline to one of: {', '.join(rankable)}."
        )


def _located(name: str, suite_file: Path) -> Path:
    """`shipped:NAME` is a file of this package, which a copy of a shipped suite finds too."""
    folder = SHIPPED if name.startswith("shipped:") else suite_file.parent
    return folder / name.removeprefix("shipped:")


def _convert(table: object, kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise BenchError(f"{where}: {error}") from None
