"""What the YAML and the JSON reader share: places in a user's file, limits, and the words of their refusals."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import UsageError

MIB = 2**20

# A pod nests about 10 deep, and the largest custom resource definitions about 40.
MAX_NESTING = 100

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


@dataclass(frozen=True)
class Value:
    """A document, or an item of a list, with the lines of those strings in it that hold a `TEMPLATE_MARK`."""

    place: Place
    content: Any
    marked: Mapping[str, int] = field(default_factory=dict)


def nesting(value: Any) -> int:
    depth, level = 0, [value] if isinstance(value, dict | list) else []
    while level:
        depth += 1
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return depth


def same(first: Any, second: Any) -> bool:
    """Python's `==` would take `true` for `1`."""
    return json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def too_deep(place: Place) -> UsageError:
    return UsageError(f"{place}: values nest more than {MAX_NESTING} deep, the limit.", "Check that this is the file.")


def key_twice(place: Place, key: str, first_line: int) -> UsageError:
    return UsageError(
        f"{place}: the key {key[:80]!r} is given twice with different values, first on line {first_line}.",
        "Keep one of them. If a new object begins between the two, put a line `---` before it.",
    )


def unrendered(place: Place) -> UsageError:
    return UsageError(
        f"{place}: this is a template that has not been rendered.",
        "Render it first, with `helm template` or `envsubst` for example, and pass the result.",
    )
