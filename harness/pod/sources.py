"""The objects in the files, directories and archives that a user names."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..documents import bundles, reader
from ..documents.reader import Document
from ..documents.source_text import shown, text_of
from ..errors import UsageError
from .specs import mentions_init_containers

_SUFFIXES = (".yaml", ".yml", ".json")
# With any of these, the files beside a Kustomization are not what would be applied.
_KUSTOMIZE_CHANGES = ("patches", "patchesStrategicMerge", "patchesJson6902", "components", "transformers", "helmCharts")
_PARAMETER = re.compile(r'"\$\{\{(\w+)\}\}"|\$\{(\w+)\}')


def _is_manifest(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def _of_template(template: Document) -> Iterator[Document]:
    """The objects of an OpenShift Template, with those parameters filled in that have a value."""
    parameters = template.object.get("parameters")
    given = (each for each in parameters if isinstance(each, dict)) if isinstance(parameters, list) else ()
    values = {str(each.get("name")): str(each["value"]) for each in given if "value" in each}

    def filled(found: re.Match[str]) -> str:
        if (value := values.get(found[1] or found[2])) is None:
            return found[0]
        bare = found[1] and re.fullmatch(r"0|[1-9]\d{0,18}|true|false", value)
        return value if bare else json.dumps(value) if found[1] else json.dumps(value)[1:-1]

    text = json.dumps(template.object["objects"])
    if sum(len(filled(found)) for found in _PARAMETER.finditer(text)) > reader.MAX_FILE:
        raise template.place.refusal("this Template's parameters expand to more than the limit for one file")
    for thing in json.loads(_PARAMETER.sub(filled, text)):
        if not (isinstance(thing, dict) and isinstance(thing.get("kind"), str)):
            raise template.place.refusal("an object of this Template has no `kind`", "Check its indentation.")
        yield replace(template, object=thing)


def _unpacked(documents: Iterator[Document]) -> Iterator[Document]:
    for document in documents:
        thing = document.object
        if document.kind == "Kustomization" and "spec" not in thing and thing.keys() & set(_KUSTOMIZE_CHANGES):
            cause = "this Kustomization changes the objects that it lists"
            raise document.place.refusal(cause, "Pass the output of `kubectl kustomize`.")
        if document.kind == "Template" and isinstance(thing.get("objects"), list):
            yield from _of_template(document)
        else:
            yield document


def documents_in_all_of(path: str) -> Iterator[Document]:
    """Of a directory or an archive, every manifest at any depth."""
    if not bundles.is_bundle(path):
        yield from _unpacked(reader.read(path))
        return
    for name, stream in bundles.files(path):
        if _is_manifest(name):
            yield from _unpacked(reader.read_stream(name, stream, dump=False))


def _children(path: str) -> list[Path]:
    try:
        return sorted(each for each in Path(path).iterdir() if not each.name.startswith("."))
    except OSError as error:
        raise UsageError(f"Cannot read {shown(path)}: {error.strerror}.", "Check its permissions.") from error


def _is_directory(path: str) -> bool:
    return path not in (reader.STANDARD_INPUT, "") and Path(path).is_dir()


def documents_in(path: str) -> Iterator[Document]:
    """As `kubectl apply -f` takes a directory: those below it may hold other versions of the same objects."""
    if not _is_directory(path):
        yield from _unpacked(reader.read(path))
        return
    for child in _children(path):
        if _is_manifest(child.name) and not child.is_dir():
            yield from _unpacked(reader.read(str(child)))


def subdirectories(paths: list[str]) -> Iterator[tuple[Path, bool]]:
    """Those that `documents_in` passes over, each with whether a manifest in it may have init containers."""
    named = {Path(path).resolve() for path in paths}
    for child in (child for path in paths if _is_directory(path) for child in _children(path) if child.is_dir()):
        if child.resolve() not in named:
            unread = (
                stream
                for name, stream in bundles.files(str(child))
                if _is_manifest(name) and not named & {Path(name).resolve(), Path(name).resolve().parent}
            )
            yield child, any(mentions_init_containers(text_of(each.read(reader.MAX_FILE))) for each in unread)
