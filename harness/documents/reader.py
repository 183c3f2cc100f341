"""Read the Kubernetes objects in a user's YAML or JSON, strictly and within limits. docs/manifests.md states both."""

import io
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO, TypeVar

from pydantic import BaseModel, ValidationError

from ..errors import UsageError
from . import json_values, yaml_values
from .source_text import MIB, Place, Value, no_object, shown, text_of

Json = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)

STANDARD_INPUT = "-"

# A large Helm chart renders to about 5 MiB, and YAML is read at a few MiB a second.
MAX_FILE = 32 * MIB

_BLOCK = 64 * 1024

# A quoted first key tells JSON from YAML's flow style, and from a template's {{.
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_DESCRIBED = re.compile(r"^ *Name:[ \t]+\S+ *\r?\n *(Namespace|Priority|Node):[ \t]", re.MULTILINE)
_TABLE = re.compile(r"^(NAMESPACE +)?NAME +READY +", re.MULTILINE)
_HAS_KIND = re.compile(r"""^[ -]*["']?(kind|apiVersion)["']? *:""", re.MULTILINE)

_EXPECTED = {
    "string_type": "text",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "a mapping",
    "model_type": "a mapping",
}


@dataclass(frozen=True)
class Document:
    """One object. It has a kind, is JSON-serialisable, and shares no part with another."""

    place: Place
    object: Json
    marked: Mapping[str, int]

    @property
    def kind(self) -> str:
        return str(self.object["kind"])

    def place_of(self, text: str) -> Place:
        """Where a string that looks like a template stands, or else where the object begins."""
        line = self.marked.get(text, 0)
        return Place(self.place.file, max(line, self.place.line))

    def shaped(self, model: type[Model], part: Any, path: str = "") -> Model:
        """`part` of the object, which stands at `path`, as a `model`."""
        try:
            return model.model_validate(part)
        except ValidationError as error:
            first = error.errors()[0]
            steps = "".join(f"[{step}]" if isinstance(step, int) else f".{shown(step)}" for step in first["loc"])
            where = f"{self.place}: in this {shown(self.kind)}, {(path + steps).lstrip('.')}"
            if first["type"] == "missing":
                raise UsageError(f"{where} is missing.", "Check the spelling and the indentation there.") from error
            expected = _EXPECTED.get(first["type"])
            cause = f"must be {expected}" if expected else f"is wrong: {shown(first['msg'])}"
            quote = expected == "text" and isinstance(first["input"], int | float)
            fix = "Put the value in quotes." if quote else "Check the value and its indentation."
            raise UsageError(f"{where} {cause}.", fix) from error


def name_of(path: str) -> str:
    return "<stdin>" if path == STANDARD_INPUT else shown(path)


def _refuse_kubectl_prose(file: str, head: str) -> None:
    if _HAS_KIND.search(head):
        return
    for pattern, what in ((_DESCRIBED, "the output of `kubectl describe`"), (_TABLE, "the table of `kubectl get`")):
        if pattern.search(head):
            raise UsageError(
                f"{file} is {what}, which leaves out fields that initlab needs.",
                "Pass the output of `kubectl get pod NAME -n NAMESPACE -o yaml` instead.",
            )


def _values(file: str, stream: BinaryIO, dump: bool) -> Iterator[Value]:
    head = stream.read(_BLOCK)
    is_json = _JSON.match(text_of(head))
    if not is_json:
        _refuse_kubectl_prose(file, text_of(head))
    if not (is_json and dump):
        rest = stream.read(MAX_FILE + 1 - len(head))
        if len(head) + len(rest) > MAX_FILE:
            fix = "Save it with `kubectl get -o json`, which has no such limit." if dump else "Split it."
            raise UsageError(f"{file} is larger than {MAX_FILE // MIB} MiB, the limit for one file.", fix)
        if not is_json:
            return yaml_values.values(file, head + rest)
        stream = io.BytesIO(rest)
    return json_values.values(file, head, iter(partial(stream.read, _BLOCK), b""))


def _documents(values: Iterable[Value]) -> Iterator[Document]:
    # The items of the API's own lists have no kind. That of the list, such as PodList, comes after them.
    kindless: list[Value] = []
    for value in values:
        content = value.content
        if content is None or content == []:
            continue
        if not isinstance(content, dict):
            raise no_object(value)
        kind = content.get("kind")
        if isinstance(kind, str) and kind.endswith("List") and isinstance(content.get("items", 0), list | None):
            if kind != "List":
                inherited = {"apiVersion": content.get("apiVersion"), "kind": kind.removesuffix("List")}
                yield from (Document(item.place, item.content | inherited, item.marked) for item in kindless)
                kindless.clear()
            yield from _documents(Value(value.place, item, value.marked) for item in content["items"] or [])
        elif isinstance(kind, str) and kind:
            yield Document(value.place, content, value.marked)
        elif content:
            kindless.append(value)
            continue
        if kindless:
            break
    if kindless:
        raise no_object(kindless[0])


def _not_empty(file: str, values: Iterable[Value]) -> Iterator[Value]:
    empty = True
    for value in values:
        empty = empty and value.content in (None, {})
        yield value
    if empty:
        raise UsageError(f"{file} is empty.", "Check that the command that wrote it succeeded.")


def read(path: str, *, dump: bool = False) -> Iterator[Document]:
    """The objects in a file or on standard input, with lists unpacked.

    A `dump` is what kubectl printed: it may not be empty, and as JSON it may be of any size.
    """
    file = name_of(path)
    piped = path == STANDARD_INPUT
    try:
        with open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as stream:
            values = _values(file, stream, dump)
            yield from _documents(_not_empty(file, values) if dump else values)
    except UnicodeError as error:
        raise UsageError(f"{file} is not UTF-8 or UTF-16 text.", "Save it as UTF-8.") from error
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.", "Name a file, or - for standard input.") from error
