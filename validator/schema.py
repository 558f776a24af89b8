"""The published JSON Schemas, and plain messages for the values that break them.

Each `description` in a schema completes the sentence "Write …".
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ..core.errors import Finding
from ..core.escaping import quoted

FOLDER = Path(__file__).parent / "schemas"
OTHER_NAMES = {
    "prediction": ("pred", "predictions", "answer", "output", "response", "completion", "text"),
    "id": ("_id", "qid", "question_id", "sample_id"),
}


@dataclass(frozen=True)
class Schema:
    name: str
    ordinary: Any = None
    """A msgspec type that only valid values have. `jsonschema` is slow, so it gets the others."""

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.name}.schema.json"

    @cached_property
    def document(self) -> dict[str, Any]:
        return json.loads(self.path.read_bytes())

    @cached_property
    def _validator(self) -> Any:
        from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators

        def pattern(_validator: Any, wanted: str, value: object, _schema: Any) -> Iterator[Any]:
            """In Python, `$` would also match before a line break at the end."""
            if isinstance(value, str) and not re.search(re.sub(r"\$$", r"\\Z", wanted), value):
                yield ValidationError("It does not match.")

        extended = validators.extend(Draft202012Validator, {"pattern": pattern})
        return extended(self.document, format_checker=FormatChecker(["date"]))

    def findings(self, value: dict[str, Any]) -> list[Finding]:
        if self.ordinary:
            with suppress(msgspec.ValidationError):
                msgspec.convert(value, self.ordinary)
                return []
        return list(dict.fromkeys(self._explain(value)))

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
                f"Rename {quoted(meant[0])} to {quoted(name)}."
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
        for key in (key for key in value if key in fields):
            yield from self._bad_values(key, value[key])

    def _bad_values(self, key: str, value: object) -> Iterator[Finding]:
        """A list gets only its first error, since finding repeats among mixed items is slow."""
        schema = self.document["properties"][key]
        errors = self._validator.evolve(schema=schema).iter_errors(value)
        for error in islice(errors, 1 if isinstance(value, list) else 50):
            name, part = key, schema
            if error.path and error.path[0] in schema.get("properties", ()):
                name, part = f"{key}.{error.path[0]}", schema["properties"][error.path[0]]
            message = f'"{name}" is not valid. Write {part["description"]}. Found:'
            yield Finding("error", "bad-value", message, None, quoted(error.instance), key)


def _stands_for(key: str, name: str) -> bool:
    plain = key.strip().lower()
    return plain in (name, name.removesuffix("s"), *OTHER_NAMES.get(name, ()))


_Amount = Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None
_Tokens = Annotated[float, msgspec.Meta(ge=0, le=1e12, multiple_of=1)] | None
_Facts = list[Annotated[float, msgspec.Meta(ge=1, multiple_of=1)]]


class _Usage(msgspec.Struct):
    latency_s: _Amount = None
    read_s: _Amount = None
    input_tokens: _Tokens = None
    output_tokens: _Tokens = None
    attended_share: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    memory_bytes: Annotated[float, msgspec.Meta(ge=0, lt=1e18)] | None = None
    cost_usd: _Amount = None


class _PredictionLine(msgspec.Struct):
    id: str
    prediction: str | _Facts
    unsure: _Facts | None = None
    fingerprint: str | None = None
    usage: _Usage | None = None

    def __post_init__(self) -> None:
        for facts in (self.prediction, self.unsure):
            if isinstance(facts, list) and len(set(facts)) < len(facts):
                raise ValueError("a fact stands twice")


PREDICTION = Schema("prediction", _PredictionLine)
SUBMISSION = Schema("submission")
VERDICT = Schema("verdict")
