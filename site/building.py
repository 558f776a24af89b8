"""Building the site with MkDocs Material.

The output folder is replaced whole, and only if a build wrote all that it holds.
"""

from __future__ import annotations

import glob
import html
import json
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import BenchError
from ..core.storage import sole_writer
from ..scoring.results import Entry
from ..suites.suite import SUBMISSIONS, Suite
from .gather import Site, gather
from .guide import for_this_board, left_out_docs, without_links_to
from .pages import write_pages
from .published import refuse_a_worse_site

PROJECT = Path(__file__).parent.parent
MANIFEST = ".longturn-site.json"
NOT_CONTENT = (MANIFEST, ".DS_Store", "Thumbs.db")


def build(
    submissions: Path | str | Sequence[Path | str] = SUBMISSIONS,
    out: Path | str = "_site",
    *,
    suites: Sequence[Suite | Path | str] = (),
    keep_going: bool = False,
    published: str | None = None,
    previews: Sequence[Entry] = (),
) -> Site:
    """Recompute every board from one or more folders of submissions, and write the site.

    An invalid submission raises `InvalidSubmission`, and a suite that cannot be loaded raises
    `BenchError`; `out` then stays as it was. With `keep_going` they are left out, and listed in
    what is returned, unless the site at `published` has them.
    """
    roots = [submissions] if isinstance(submissions, Path | str) else submissions
    refuse_foreign_files(Path(out))
    site = gather([Path(root) for root in roots], suites, keep_going=keep_going, previews=previews)
    if not site.boards:
        raise BenchError("\n".join(each.reason for each in site.left_out))
    if published:
        refuse_a_worse_site(site, published)
    with replacing_folder(Path(out)) as scratch:
        _write_docs(scratch / "docs", site)
        _run_mkdocs(scratch / "docs", site, scratch / "new")
    return site


def _write_docs(docs: Path, site: Site) -> None:
    left_out = left_out_docs(site.file)
    ignored = shutil.ignore_patterns(*left_out)
    shutil.copytree(PROJECT / "docs", docs, ignore=ignored, copy_function=shutil.copyfile)
    for page in docs.glob("*.md"):
        text = without_links_to(left_out, page.read_text("utf-8"))
        page.write_text(for_this_board(page.name, text, site.file), "utf-8")


def _run_mkdocs(docs: Path, site: Site, out: Path) -> None:
    os.environ.setdefault("NO_MKDOCS_2_WARNING", "1")  # We pin mkdocs<2.
    from mkdocs.commands.build import build as build_pages
    from mkdocs.config import load_config
    from mkdocs.exceptions import MkDocsException

    logging.getLogger("mkdocs").addHandler(logging.lastResort or logging.NullHandler())
    boards = write_pages(site, docs)
    try:
        config = load_config(
            str(PROJECT / "mkdocs.yml"), docs_dir=str(docs), site_dir=str(out), hooks=[], watch=[]
        )
        config.site_name, config.site_description = names_of(site)
        config.nav = boards + [
            {title: [page for page in pages if page not in left_out_docs(site.file)]}
            for section in config.nav or []
            for title, pages in section.items()
        ]
        config.plugins.on_startup(command="build", dirty=False)
        build_pages(config)
    except MkDocsException as error:
        raise BenchError(f"MkDocs could not build the site: {error.message}") from None


def names_of(site: Site) -> tuple[str, str]:
    """The site's name and description. The theme prints them as they are."""
    return html.escape(site.file.title), html.escape(site.file.tagline)


def refuse_foreign_files(out: Path) -> None:
    try:
        written = set(json.loads((out / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        written = set()
    if foreign := next((name for name in _files(out) if name not in written), None):
        raise BenchError(
            f"{out} holds {foreign}, which no build wrote, and a build replaces its whole folder. "
            "Move the file, or give another --out."
        )
    if Path.cwd().is_relative_to(out.resolve()):
        raise BenchError(f"A build replaces {out}, so it cannot run in it. Give another --out.")


def write_manifest(out: Path) -> None:
    (out / MANIFEST).write_text(json.dumps(sorted(_files(out))))


@contextmanager
def replacing_folder(out: Path) -> Iterator[Path]:
    """Gives a scratch folder. If the block ends well, the folder `new` in it replaces `out`."""
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with sole_writer(out):
        for left in filter(_is_scratch, out.parent.glob(f".{glob.escape(out.name)}-????????")):
            shutil.rmtree(left)  # A build that was killed left it.
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}-") as name:
            scratch = Path(name)
            yield scratch
            write_manifest(scratch / "new")
            refuse_foreign_files(out)
            if out.exists():
                out.rename(scratch / "old")
            (scratch / "new").rename(out)


def _is_scratch(path: Path) -> bool:
    return path.is_dir() and {each.name for each in path.iterdir()} <= {"docs", "new", "old"}


def _files(folder: Path) -> Iterator[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return (path.relative_to(folder).as_posix() for path in found if path.name not in NOT_CONTENT)
