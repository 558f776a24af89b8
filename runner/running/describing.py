"""Making the record of a run that is about to start."""

from __future__ import annotations

import json
import re
from importlib.metadata import version
from typing import Any

from ...core.episodes import BareQuestion
from ...core.errors import BenchError
from ...core.storage import digest
from ...suites.cache import outline
from ...suites.suite import Suite, find_suite
from ...suites.task import Task
from ...validator.metadata import check_fields
from ..models.connection import is_address
from ..models.endpoint import CONNECTION, Endpoint
from ..options import Settings, describe
from ..prompts import context_of
from .hosted import Hosted
from .identity import storable
from .record import RunRecord


def record_of(suite: Suite, tasks: list[Task], system: Hosted, settings: Settings) -> RunRecord:
    about, outlines = _described(system), {task.name: outline(task) for task in tasks}
    if revisions := {f"data/{name}": o.revision for name, o in outlines.items() if o.revision}:
        about["revisions"] = about.get("revisions", {}) | revisions
    # An address may hold a password, so `base_url` is never kept. The other connection options
    # are left out only for an Endpoint, since another class may give their names any meaning.
    unkept = CONNECTION if isinstance(system.system, Endpoint) else ("base_url",)
    addresses = _addresses(system, settings)
    settings = {**settings, **dict.fromkeys(addresses, "URL")}
    by_name, sample = find_suite(suite.name), BareQuestion("", "{question}", ("{fact}",))
    is_found = by_name and by_name.path.samefile(suite.path)
    return RunRecord(
        format=1,
        suite=suite.name,
        system=system.name,
        settings={key: storable(value) for key, value in settings.items() if key not in unkept},
        fingerprints={name: each.fingerprint for name, each in outlines.items()},
        former_fingerprints={
            name: former for name, each in outlines.items() if (former := each.former_fingerprint)
        },
        max_new_tokens={task.name: task.max_new_tokens for task in tasks},
        suite_file=None if is_found else str(suite.path.resolve()),
        connection=tuple(key for key in settings if key in unkept),
        about=about,
        hashes={f"the address in option {key}": [hash] for key, hash in addresses.items()},
        longturn=version("longturn"),
        instructions={t.name: t.instruction for t in tasks if t.instruction != t.kind.instruction},
        prompts={
            t.name: context_of(["{text}"]) + t.kind.form.prompt(t.kind.instruction, sample)
            for t in tasks
        },
    )


def _addresses(system: Hosted, settings: Settings) -> dict[str, str]:
    """A hash of each address among the options, without the password that it may hold."""
    keys = system.system.address_options if isinstance(system.system, Endpoint) else ()
    return {
        key: digest(re.sub(r"//[^/]*@", "//", settings[key]).rstrip("/"))
        for key in keys
        if is_address(settings.get(key))
    }


def _described(system: Hosted) -> dict[str, Any]:
    try:
        given = json.loads(json.dumps(dict(system.call("describe") or {}), default=str))
    except Exception as error:  # A system may raise anything.
        raise BenchError(f"{system.name}.describe() failed: {describe(error)}") from error
    about = {key: value for key, value in given.items() if value is not None}
    check_fields(about, f"{system.name}.describe(): ")
    return about
