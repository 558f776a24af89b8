"""Building the site with MkDocs Material."""

from __future__ import annotations

import logging
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import BenchError
from ..suites.suite import SUBMISSIONS, Suite
from .gather import Site, gather
from .output import refuse_foreign_files, replacing_folder
from .pages import write_pages
from .repository import repository_address, with_fork_link

PROJECT = Path(__file__).parent.parent


def build(
    submissions: Path | str | Sequence[Path | str] = SUBMISSIONS,
    out: Path | str = "_site",
    *,
    suites: Sequence[Suite | Path | str] = (),
    keep_going: bool = False,
) -> Site:
    """Recompute every board from one or more folders of submissions, and write the site.

    An invalid submission raises `InvalidSubmission`, and a suite that cannot be loaded raises
    `BenchError`; `out` then stays as it was. With `keep_going` they are left out, and listed in
    what is returned.
    """
    roots = [submissions] if isinstance(submissions, Path | str) else submissions
    refuse_foreign_files(Path(out))
    site = gather([Path(root) for root in roots], suites, keep_going=keep_going)
    if not site.boards:
        raise BenchError("\n".join(each.reason for each in site.left_out))
    with replacing_folder(Path(out)) as scratch:
        docs = shutil.copytree(PROJECT / "docs", scratch / "docs", copy_function=shutil.copyfile)
        _link_to_the_repository(docs / "submitting.md")
        _run_mkdocs(docs, write_pages(site, docs), scratch / "new")
    return site


def _link_to_the_repository(doc: Path) -> None:
    doc.write_text(with_fork_link(doc.read_text("utf-8"), repository_address()), "utf-8")


def _run_mkdocs(docs: Path, boards: list[dict[str, object]], out: Path) -> None:
    os.environ.setdefault("NO_MKDOCS_2_WARNING", "1")  # We pin mkdocs<2.
    from mkdocs.commands.build import build as build_pages
    from mkdocs.config import load_config
    from mkdocs.exceptions import MkDocsException

    logging.getLogger("mkdocs").addHandler(logging.lastResort or logging.NullHandler())
    try:
        config = load_config(
            str(PROJECT / "mkdocs.yml"), docs_dir=str(docs), site_dir=str(out), hooks=[], watch=[]
        )
        config.nav = boards + (config.nav or [])
        config.plugins.on_startup(command="build", dirty=False)
        build_pages(config)
    except MkDocsException as error:
        raise BenchError(f"MkDocs could not build the site: {error.message}") from None
