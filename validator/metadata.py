"""Reading `submission.yaml`.

YAML would turn the version `1.10` into 1.1 and the author `No` into false, so the schema decides
which scalars are text.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ..core import limits
from ..core.errors import BenchError
from ..core.escaping import quoted
from ..core.jsonl import is_unicode
from ..core.secrets import WITHHELD, fields_without_secrets
from .problems import Findings
from .schema import SUBMISSION


@dataclass(frozen=True)
class Metadata:
    """The fields that passed the schema, and the line of each."""

    fields: dict[str, Any]
    lines: dict[str, int]
    as_written: dict[str, Any] = field(default_factory=dict)
    """The same fields with any secrets that the file holds. They are only ever hashed."""


def read_metadata(path: Path, findings: Findings) -> Metadata:
    root = _composed(path, findings)
    if root is None:
        return Metadata({}, {})
    fields = _value(root, SUBMISSION.document, findings)
    fields = {key: value for key, value in fields.items() if value is not None}
    lines = {str(key.value): key.start_mark.line + 1 for key, _ in root.value}
    for finding in SUBMISSION.findings(fields):
        findings.add([finding], line=lines.get(finding.field or ""))
        fields.pop(finding.field, None)
    public = fields_without_secrets(fields)
    for name in (name for name in fields if public[name] != fields[name]):
        message = (
            f'"{name}" seems to hold a password or a key. Write {WITHHELD} in its place. If the '
            "file was ever pushed, change that secret too."
        )
        findings.warn("secret", message, lines[name])
    return Metadata(public, lines, fields)


def check_fields(fields: Mapping[str, Any], source: str = "") -> None:
    """Refuse a value that `submission.yaml` cannot hold."""
    for finding in SUBMISSION.findings(dict(fields)):
        if finding.code != "missing-field":
            raise BenchError(f"{source}{finding.message} {finding.detail}")


def _composed(path: Path, findings: Findings) -> yaml.MappingNode | None:
    if path.stat().st_size > limits.METADATA_BYTES:
        return findings.error("file-too-large", "The file is over the limit of 64 KiB. Shorten it.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if not _is_plain(text, findings):
            return None
        root = yaml.compose(text, yaml.SafeLoader)
    except UnicodeDecodeError:
        return findings.error("not-utf8", "The file is not UTF-8. Save it as UTF-8.")
    except yaml.MarkedYAMLError as error:
        advice = "Indent with spaces, and quote a value that holds ': ' or starts with a symbol."
        line = error.problem_mark.line + 1 if error.problem_mark else None
        return findings.error("invalid-yaml", f"This is not YAML: {error.problem}. {advice}", line)
    except (yaml.YAMLError, ValueError, OverflowError):
        return findings.error("invalid-yaml", "The file holds an invalid character. Remove it.")
    if not isinstance(root, yaml.MappingNode):
        return findings.error("invalid-yaml", f"Write {SUBMISSION.document['description']}.")
    return root


def _is_plain(text: str, findings: Findings) -> bool:
    """Whether the document can be built in no more time and memory than its length."""
    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            refusal = "yaml-alias", "YAML aliases (*name) are not read. Write the value out."
        elif getattr(event, "tag", None):
            refusal = "yaml-tag", "YAML tags (!name) are not read. Write a plain value."
        elif depth > limits.NESTING:
            refusal = "too-deep", f"The file nests more than {limits.NESTING} deep. Flatten it."
        elif not is_unicode(getattr(event, "value", "")):
            refusal = (
                "lone-surrogate",
                "A string holds a lone surrogate. Write the character itself.",
            )
        else:
            continue
        findings.error(*refusal, event.start_mark.line + 1)
        return False
    return True


def _value(node: yaml.Node, schema: dict[str, Any], findings: Findings) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, schema.get("items", {}), findings) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        return _scalar(node, is_text=schema.get("type") == "string")
    mapping: dict[str, Any] = {}
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            findings.error("invalid-yaml", "A key is not text. Quote a value that has { }.", line)
            continue
        if key.value in mapping:
            findings.error(
                "duplicate-key", "A key stands twice. Keep one:", line, quoted(key.value)
            )
        part = schema.get("properties", {}).get(key.value) or schema.get("additionalProperties")
        mapping[key.value] = _value(value, part or {}, findings)
    return mapping


def _scalar(node: yaml.ScalarNode, *, is_text: bool) -> object:
    text = node.value
    if node.tag.endswith(":null"):
        return None
    if is_text or node.style:
        return text
    if node.tag.endswith(":bool"):
        return yaml.SafeLoader.bool_values[text.lower()]
    if re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,17})", text):
        return int(text)
    is_decimal = re.fullmatch(r"[-+]?([0-9]*\.[0-9]+|[0-9]+(\.[0-9]*)?[eE][-+]?[0-9]+)", text)
    return float(text) if is_decimal and math.isfinite(float(text)) else text
