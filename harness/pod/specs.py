"""Find the pod specs in an object of any kind, and the slips that would hide an init container."""

import difflib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..documents.reader import Document, Json
from ..documents.source_text import shown
from ..errors import UsageError

_LISTS = ("initContainers", "containers")
# The API server would drop a misspelt field, or refuse it. These decide whether and how init containers run.
_OF_A_POD = (*_LISTS, "restartPolicy")
_OF_A_CONTAINER = ("restartPolicy", "startupProbe", "livenessProbe", "readinessProbe", "volumeMounts", "resources")
_MENTION = re.compile(r"init[_-]?containers?", re.IGNORECASE)


class Found(NamedTuple):
    path: str  # of the template, or of a spec that is in none
    spec: Json
    template: Json | None  # a custom resource may hold only a part of a spec, for its operator to complete


def _has_containers(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), list) for key in keys)


def _by_shape(value: Any, path: str) -> Iterator[Found]:
    if isinstance(value, list):
        for number, item in enumerate(value):
            yield from _by_shape(item, f"{path}[{number}]")
    elif _has_containers(value, *_LISTS):
        yield Found(path, value, None)
    elif isinstance(value, dict) and _has_containers(value.get("spec"), "containers"):
        yield Found(path, value["spec"], value)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _by_shape(item, f"{path}.{key}")


def specs_in(thing: Json) -> list[Found]:
    parts = ((key, value) for key, value in thing.items() if key not in ("metadata", "status"))
    return [found for key, value in parts for found in _by_shape(value, key)]


def mentions_init_containers(text: str) -> bool:
    return bool(_MENTION.search(text))


def _misspelt(holder: Json, fields: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each such key, with the field that was meant."""
    lower = {field.lower(): field for field in fields}
    for key in (key for key in holder if key not in fields):
        yield from ((key, lower[close]) for close in difflib.get_close_matches(key[:50].lower(), lower, 1, 0.92))


def _places_of_init_containers(value: Any, path: str = "") -> Iterator[str]:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        place = f"{path}[{key}]" if isinstance(key, int) else f"{path}.{key}".lstrip(".")
        if isinstance(key, str) and item and isinstance(item, list) and _MENTION.fullmatch(key):
            yield place
        elif place != "status":
            yield from _places_of_init_containers(item, place)


def has_init_containers_anywhere(value: Any) -> bool:
    return any(_places_of_init_containers(value))


def refuse_slips(document: Document, spec: Json, only_place: str | None) -> None:
    """`only_place` is the path of the spec, in a kind that has just one."""
    where = f"{document.place}: this {shown(document.kind)} has"
    containers = [each for key in _LISTS if isinstance(spec.get(key), list) for each in spec[key]]
    holders = [(spec, _OF_A_POD), *((each, _OF_A_CONTAINER) for each in containers if isinstance(each, dict))]
    for key, field in (pair for holder, fields in holders for pair in _misspelt(holder, fields)):
        raise UsageError(f"{where} the field {shown(key)}, which Kubernetes does not know.", f"Write it as {field}.")
    for place in _places_of_init_containers(document.object) if only_place else ():
        if place != f"{only_place}.initContainers":
            raise UsageError(f"{where} {shown(place)}.", f"Move it to {only_place}.initContainers.")
