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
from longturn.site.files import repository_address, with_fork_link
from longturn.site.gather import gather
from longturn.site.pages import write_pages
from longturn.validator.validation import InvalidSubmission

_scratch = tempfile.TemporaryDirectory()
_generated = Path(_scratch.name, "docs")


def on_config(config: MkDocsConfig) -> None:
    shutil.rmtree(_generated, ignore_errors=True)
    try:
        refuse_foreign_files(Path(config.site_dir))
        site = gather([Path(config.config_file_path).parent / "submissions"])
    except (BenchError, InvalidSubmission) as error:
        raise PluginError(str(error)) from None
    config.site_name, config.site_description = names_of(site)
    config.nav = write_pages(site, _generated) + (config.nav or [])


def on_files(files: Files, config: MkDocsConfig) -> None:
    for path in sorted(filter(Path.is_file, _generated.rglob("*"))):
        name = path.relative_to(_generated).as_posix()
        files.append(File(name, str(_generated), config.site_dir, config.use_directory_urls))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    is_submitting = page.file.src_uri == "submitting.md"
    return with_fork_link(markdown, repository_address()) if is_submitting else markdown


def on_post_build(config: MkDocsConfig) -> None:
    write_manifest(Path(config.site_dir))
