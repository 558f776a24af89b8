"""The published JSON Schemas, and plain messages for the values that break them.

Each `description` in a schema completes the sentence "Write …".
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import jsonschema_rs

from ..core.finding import Finding
from .problems import quoted

FOLDER = Path(__file__).parent / "schemas"
OTHER_NAMES = {
    "prediction": ("pred", "predictions", "answer", "output", "response", "completion", "text"),
    "id": ("_id", "qid", "question_id", "sample_id"),
}


@dataclass(frozen=True)
class Schema:
    name: str

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.name}.schema.json"

    @cached_property
    def document(self) -> dict[str, Any]:
        return json.loads(self.path.read_bytes())

    @cached_property
    def _validator(self) -> Any:
        return jsonschema_rs.validator_for(self.document, validate_formats=True)

    def findings(self, value: dict[str, Any]) -> list[Finding]:
        return [] if self._validator.is_valid(value) else list(dict.fromkeys(self._explain(value)))

    def allows(self, field: str, value: object) -> bool:
        return all(finding.field != field for finding in self.findings({field: value}))

    def _explain(self, value: dict[str, Any]) -> Iterator[Finding]:
        fields = self.document["properties"]
        unknown = [key for key in value if key not in fields]
        for name in (name for name in self.document["required"] if name not in value):
            meant = [key for key in unknown if _stands_for(key, name)]
            if meant:
                unknown.remove(meant[0])
            advice = (
                f"Rename {quoted(meant[0])} to it."
                if meant
                else f"Write {fields[name]['description']}."
            )
            yield Finding("error", "missing-field", f'"{name}" is missing. {advice}')
        if self.document.get("additionalProperties") is False:
            for key in unknown[:20]:
                near = get_close_matches(key.lower(), fields, 1)
                advice = f'Rename it to "{near[0]}".' if near else 'Put options under "settings".'
                yield Finding(
                    "error",
                    "unknown-field",
                    f"There is no field {quoted(key)}. {advice}",
                    field=key,
                )
        for error in islice(self._validator.iter_errors(value), 50):
            if path := error.instance_path:
                name, part = path[0], fields[path[0]]
                if len(path) > 1 and path[1] in part.get("properties", ()):
                    name, part = f"{name}.{path[1]}", part["properties"][path[1]]
                message = f'"{name}" is not valid. Write {part["description"]}. Found:'
                yield Finding("error", "bad-value", message, None, quoted(error.instance), path[0])


def _stands_for(key: str, name: str) -> bool:
    plain = key.strip().lower()
    return plain in (name, name.removesuffix("s"), *OTHER_NAMES.get(name, ()))


PREDICTION = Schema("prediction")
SUBMISSION = Schema("submission")
VERDICT = Schema("verdict")
