"""Read the Kubernetes objects in a user's YAML or JSON, strictly and within limits. docs/reference.md states both."""

import io
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..errors import UsageError
from . import cluster_dump, describe_text, json_values, yaml_values
from .source_text import BLOCK, MAX_ENTRIES, MIB, Place, Value, no_object, shown, text_of

Json = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)

STANDARD_INPUT = "-"

# A large Helm chart renders to about 5 MiB, and YAML is read at a few MiB a second.
MAX_FILE = 32 * MIB

# A quoted first key tells JSON from YAML's flow style, and from a template's {{.
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_TABLE = re.compile(r"^(NAMESPACE +)?NAME +READY +", re.MULTILINE)
_HELM_PULL = {"Pulled", "Digest"}  # what Helm prints before a chart from an OCI registry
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


def _whole(file: str, head: bytes, rest: Iterable[bytes], dump: bool) -> bytes:
    data = bytearray(head)
    for block in rest:
        data += block
        if len(data) > MAX_FILE:
            fix = "Save it with `kubectl get -o json`, which has no such limit." if dump else "Split it."
            raise UsageError(f"{file} is larger than {MAX_FILE // MIB} MiB, the limit for one file.", fix)
    return bytes(data)


def _values(file: str, blocks: Iterator[bytes], dump: bool) -> Iterator[Value]:
    head = next(blocks, b"")
    if _JSON.match(text_of(head)):
        return json_values.values(file, head, blocks if dump else [_whole(file, head, blocks, dump)[len(head) :]])
    text = text_of(data := _whole(file, head, blocks, dump))
    described = describe_text.LOOKS_LIKE.search(text)
    if described and dump and not _HAS_KIND.search(text, 0, described.start()):
        return describe_text.values(file, text)
    if (described or _TABLE.search(text)) and not _HAS_KIND.search(text):
        what = "the output of `kubectl describe`" if described else "the table of `kubectl get`"
        raise UsageError(
            f"{file} is {what}, which leaves out fields that initlab needs.",
            "Pass the output of `kubectl get pod NAME -n NAMESPACE -o yaml` instead.",
        )
    return yaml_values.values(file, data)


def _as_part_of_a_pod(value: Value, dump: bool) -> Document:
    """People paste a pod without its first lines, or its status alone."""
    whole = value.content if "status" in value.content else {"status": value.content}
    status = whole["status"]
    if not (dump and isinstance(status, dict) and status.keys() & {"initContainerStatuses", "containerStatuses"}):
        raise no_object(value)
    return Document(value.place, whole | {"kind": "Pod"}, value.marked)


def _documents(values: Iterable[Value], dump: bool) -> Iterator[Document]:
    # The items of the API's own lists have no kind. That of the list, such as PodList, comes after them.
    kindless: list[Value] = []
    for value in values:
        content = value.content
        if content is None or content == [] or (isinstance(content, dict) and content.keys() == _HELM_PULL):
            continue
        if not isinstance(content, dict):
            raise no_object(value)
        kind = content.get("kind")
        if isinstance(kind, str) and kind.endswith("List") and isinstance(content.get("items", 0), list | None):
            if kind != "List":
                inherited = {"apiVersion": content.get("apiVersion"), "kind": kind.removesuffix("List")}
                yield from (Document(item.place, item.content | inherited, item.marked) for item in kindless)
                kindless.clear()
            yield from _documents((Value(value.place, item, value.marked) for item in content["items"] or []), dump)
        elif isinstance(kind, str) and kind:
            yield Document(value.place, content, value.marked)
        elif content:
            if len(kindless) > MAX_ENTRIES and "metadata" not in content:  # no such item: refuse it now, if ever
                _as_part_of_a_pod(value, dump)
            kindless.append(value)
            continue
        yield from (_as_part_of_a_pod(each, dump) for each in kindless)
        kindless.clear()
    yield from (_as_part_of_a_pod(each, dump) for each in kindless)


def _not_empty(file: str, values: Iterable[Value]) -> Iterator[Value]:
    empty = True
    for value in values:
        empty = empty and value.content in (None, {})
        yield value
    if empty:
        raise UsageError(f"{file} is empty.", "Check that the command that wrote it succeeded.")


def read_stream(file: str, stream: io.BufferedReader, *, dump: bool) -> Iterator[Document]:
    """A `dump` is what kubectl printed, in any of its forms. It may not be empty, and as JSON it may be of any size."""
    blocks = cluster_dump.without_logs(stream) if dump else iter(partial(stream.read, BLOCK), b"")
    return _read_blocks(file, blocks, dump)


def read_dump_if(file: str, stream: io.BufferedReader, sign: re.Pattern[bytes]) -> Iterator[Document]:
    """Nothing is parsed unless `sign` is somewhere in the file."""
    blocks, before, size = cluster_dump.without_logs(stream), list[bytes](), 0
    with suppress(UnicodeError):  # it is no text
        for block in blocks:
            if size <= MAX_FILE:
                before.append(block)
            if not sign.search(block):
                size += len(block)
            elif size > MAX_FILE:
                raise UsageError(f"{file} has other things in its first {MAX_FILE // MIB} MiB. Name that file itself.")
            else:
                return _read_blocks(file, chain(before, blocks), True)
    return iter(())


def _read_blocks(file: str, blocks: Iterator[bytes], dump: bool) -> Iterator[Document]:
    try:
        values = _values(file, blocks, dump)
        yield from _documents(_not_empty(file, values) if dump else values, dump)
    except UnicodeError as error:
        raise UsageError(f"{file} is not UTF-8 or UTF-16 text.", "Save it as UTF-8.") from error


def read(path: str, *, dump: bool = False) -> Iterator[Document]:
    """The objects in a file or on standard input, with lists unpacked."""
    file = name_of(path)
    piped = path == STANDARD_INPUT
    try:
        with open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as stream:
            yield from read_stream(file, stream, dump=dump)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.", "Name a file, or - for standard input.") from error
