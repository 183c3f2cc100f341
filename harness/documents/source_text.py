"""What the YAML and the JSON reader share: places in a user's file, limits, and the words of their refusals."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import UsageError

MIB = 2**20
BLOCK = 64 * 1024

# A pod nests about 10 deep, and the largest custom resource definitions about 40.
MAX_NESTING = 100
# A list of real objects that fills the largest file has about 10,000.
MAX_ENTRIES = 100_000

TEMPLATE_MARK = re.compile(r"\{\{|\{%|\$\{")


def shown(text: object) -> str:
    """Users' text on one line, and unable to steer a terminal."""
    return text if isinstance(text, str) and text.isprintable() else repr(text)


@dataclass(frozen=True)
class Place:
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def refusal(self, cause: str, fix: str = "Check that this is the file.") -> UsageError:
        return UsageError(f"{self}: {cause}.", fix)


@dataclass(frozen=True)
class Value:
    """A document, or an item of a list, with the lines of those strings in it that hold a `TEMPLATE_MARK`."""

    place: Place
    content: Any
    marked: Mapping[str, int] = field(default_factory=dict)


def text_of(data: bytes) -> str:
    """To tell the format, and to explain a refusal. What is parsed is decoded strictly."""
    return data.decode(json.detect_encoding(data), errors="replace")


def same(first: Any, second: Any) -> bool:
    """Python's `==` would take `true` for `1`."""
    return json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def too_deep(place: Place) -> UsageError:
    return place.refusal(f"values nest more than {MAX_NESTING} deep, the limit")


def too_many(place: Place, what: str, limit: int = MAX_ENTRIES) -> UsageError:
    return place.refusal(f"there are more than {limit:,} {what}, the limit", "Split the file, or save it as JSON.")


def key_twice(place: Place, key: str, first_line: int) -> UsageError:
    fix = "Keep one of them. If a new object begins between the two, put a line `---` before it."
    return place.refusal(f"the key {key[:80]!r} is given twice with different values, first on line {first_line}", fix)


def no_object(value: Value) -> UsageError:
    """Only a plain key is quoted. Anything else may be a line of a Secret."""
    key = next(iter(value.content), "") if isinstance(value.content, dict) else ""
    start = f". It begins with {key!r}" if re.fullmatch(r"[A-Za-z_]{1,40}", key) else ""
    fix = "Pass manifests, or the whole output of `kubectl get -o yaml` or `-o json`."
    return value.place.refusal(f"this is no Kubernetes object, because it has no `kind`{start}", fix)


def unrendered(place: Place) -> UsageError:
    fix = "Render it first, with `helm template` or `envsubst` for example, and pass the result."
    return place.refusal("this is a template that has not been rendered", fix)
