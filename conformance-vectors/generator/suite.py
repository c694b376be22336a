"""Collects the vectors of one section, and spells their fields as JSON."""

import json
import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from duties import duty
from levels import optional_feature
from tensors import CLASSES, DEVICES, SYNC_MODES
from wire import Fields, Sample, descriptor

# 64-bit fields are decimal strings, since many JSON readers would round a number.
WIDE = set(
    "byte_size shape byte_offset strides tile_shape outer_strides inner_strides nnz num_pages"
    " extension_layout_id parent_shape shard_offset".split()
)
NAMES = {"device": DEVICES, "sync_mode": SYNC_MODES, "memory_class": CLASSES}
# A writer is not told the context, so it cannot be asked to refuse for these.
NEEDS_CONTEXT = {"PRIVATE_NOT_AGREED", "SYNC_MODE_NOT_ON_TRANSPORT"}
# The keys that a block of vectors may share. schema.json says what each means.
MARKS = ("ruling", "may_refuse", "optional", "extension")


def spell(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: spell(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [spell(each, key) for each in value]
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if key in NAMES:
        return NAMES[key][value] if value < 0xF0 else f"private(0x{value:02X})"
    return str(value) if key in WIDE and value is not None else value


class Section:
    """A vector that breaks a rule is `near` the last one before it that breaks none."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.clause = ""
        self.vectors: list[Fields] = []
        self.near = ""
        self.scope: Fields = {}

    @contextmanager
    def given(self, **scope: Any) -> Iterator[None]:
        """Sets the context, or one of the MARKS, of the vectors in a block."""
        outer, self.scope = self.scope, self.scope | scope
        yield
        self.scope = outer

    def ruling(self, decision: str, applies: bool = True) -> AbstractContextManager[None]:
        return self.given(ruling=decision) if applies else self.given()

    def add(self, name: str, body: Fields) -> None:
        vector = {"id": f"{self.name}/{name}", "clause": self.clause}
        vector |= {key: self.scope[key] for key in MARKS if key in self.scope}
        if "codes" in body:
            vector |= duty(vector["id"], self.clause)
        if "codes" in body or "warnings" in body:
            vector["near"] = self.near
        else:
            self.near = vector["id"]
        self.vectors.append(vector | body)

    def accept(self, name: str, sample: Sample | Fields, *warnings: str) -> None:
        sample = sample if isinstance(sample, Sample) else descriptor(sample)
        verdict = {"warnings": list(warnings)} if warnings else {}
        body = self.body(sample, sample.encodes and not warnings, verdict)
        self.add(name, body | {"fields": spell(sample.fields)})

    def refuse(self, name: str, sample: Sample | Fields, *codes: str) -> None:
        sample = sample if isinstance(sample, Sample) else descriptor(sample)
        encodes = sample.encodes and codes[0] not in NEEDS_CONTEXT and "deep" not in self.scope
        body = self.body(sample, encodes, {"codes": list(codes)})
        self.add(name, body | ({"fields": spell(sample.fields)} if encodes else {}))

    def tolerate(self, name: str, sample: Sample, warning: str, code: str) -> None:
        """Adds an input that we read with a warning, and that a writer must refuse."""
        body = self.body(sample, True, {"warnings": [warning], "encode_codes": [code]})
        self.add(name, body | {"fields": spell(sample.fields)})

    def check(self, name: str, sample: Sample | Fields, valid: bool, *codes: str) -> None:
        if valid:
            self.accept(name, sample)
        else:
            self.refuse(name, sample, *codes)

    def body(self, sample: Sample, encodes: bool, verdict: Fields) -> Fields:
        context = {"transport": "in-process", "allow_private": False, "deep": False}
        private = self.scope.get("allow_private", False)
        feature = "private tags" if private else optional_feature(sample)
        return {
            **({"optional": feature} if feature else {}),
            "kind": sample.kind,
            "ops": ["decode", "encode"] if encodes else ["decode"],
            "context": {key: self.scope.get(key, default) for key, default in context.items()},
            **verdict,
            **({"free_bytes": sample.free_bytes} if sample.free_bytes else {}),
            "hex": sample.data.hex(),
        }

    def to_json(self) -> str:
        """One vector a line, so that a change shows as the vectors that it touches."""
        lines = ",\n".join(json.dumps(vector, separators=(",", ":")) for vector in self.vectors)
        head = f'"$schema":"../schema.json","section":"{self.name}","count":{len(self.vectors)}'
        return f'{{{head},"vectors":[\n{lines}\n]}}\n'
