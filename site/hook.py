"""Adds the boards to `mkdocs build` and `mkdocs serve` in the checkout.

MkDocs loads this file by its path, so its imports are absolute.
"""

# pyright: reportMissingImports=false
from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from longturn.core.errors import BenchError
from longturn.site.building import names_of, refuse_foreign_files, write_manifest
from longturn.site.gather import gather
from longturn.site.guide import for_this_board
from longturn.site.pages import write_pages
from longturn.suites.board_file import read_board_file
from longturn.validator.validation import InvalidSubmission

_scratch = tempfile.TemporaryDirectory()
_generated = Path(_scratch.name, "docs")


def on_config(config: MkDocsConfig) -> None:
    shutil.rmtree(_generated, ignore_errors=True)
    try:
        refuse_foreign_files(Path(config.site_dir))
        site = gather([_submissions(config)])
    except (BenchError, InvalidSubmission) as error:
        raise PluginError(str(error)) from None
    config.site_name, config.site_description = names_of(site)
    config.nav = write_pages(site, _generated) + (config.nav or [])


def on_files(files: Files, config: MkDocsConfig) -> None:
    for path in sorted(filter(Path.is_file, _generated.rglob("*"))):
        name = path.relative_to(_generated).as_posix()
        files.append(File(name, str(_generated), config.site_dir, config.use_directory_urls))


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, **_: object) -> str:
    return for_this_board(page.file.src_uri, markdown, read_board_file([_submissions(config)]))


def on_post_build(config: MkDocsConfig) -> None:
    write_manifest(Path(config.site_dir))


def _submissions(config: MkDocsConfig) -> Path:
    return Path(config.config_file_path).parent / "submissions"
