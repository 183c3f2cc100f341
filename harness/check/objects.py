"""The objects in a user's input, each once, and how one is found by another's reference."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..documents import reader
from ..documents.reader import Document, Json
from ..documents.source_text import TEMPLATE_MARK, same, shown, unrendered
from ..errors import UsageError
from .shapes import Metadata, without_nulls

# Where Kubernetes' own workloads keep their pod. Those of other kinds are found by their shape.
TEMPLATE_PATHS: dict[str, tuple[str, ...]] = {
    "Pod": (),
    **dict.fromkeys(("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"), ("spec", "template")),
    "CronJob": ("spec", "jobTemplate", "spec", "template"),
}
_KINDS = {kind.lower(): kind for kind in (*TEMPLATE_PATHS, "ConfigMap", "Secret", "ServiceAccount")}
_RBAC = "rbac.authorization.k8s.io"
# The other kinds that are applied, or that stand behind what is, with their groups.
_GROUPS = {
    **dict.fromkeys(("ConfigMap", "Secret", "ServiceAccount", "Service", "PersistentVolumeClaim", "Namespace"), ""),
    **dict.fromkeys(("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"), _RBAC),
    "CustomResourceDefinition": "apiextensions.k8s.io",
}
_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Entry:
    document: Document
    metadata: Metadata

    @property
    def kind(self) -> str:
        return self.document.kind

    @property
    def name(self) -> str:
        return self.metadata.name or self.metadata.generate_name.rstrip("-.")

    def __str__(self) -> str:
        return f"{shown(self.kind)} {shown(self.name)}"

    @property
    def built_in(self) -> bool:
        """Whether it is one of Kubernetes' own workloads, and not merely of the same kind in another group."""
        return self.kind in TEMPLATE_PATHS and "." not in _group(self.document)

    @property
    def templates(self) -> dict[str, Json]:
        """By their paths."""
        if not self.built_in:
            return dict(_by_shape({key: self.document.object.get(key) for key in ("spec", "template")}))
        found = self.document.object
        for step in TEMPLATE_PATHS[self.kind]:
            if not isinstance(found := found.get(step, 0), dict):
                return {}
        return {".".join(TEMPLATE_PATHS[self.kind]): found}

    @property
    def bare_metadata(self) -> Json:
        return bare_metadata(self.name, self.document.object)


def _group(document: Document) -> str:
    return str(document.object.get("apiVersion")).rpartition("/")[0]


def _by_shape(value: Any, path: str = "") -> Iterator[tuple[str, Json]]:
    if isinstance(value, list):
        for number, item in enumerate(value):
            yield from _by_shape(item, f"{path}[{number}]")
    elif isinstance(value, dict):
        if path and isinstance(value.get("spec"), dict) and isinstance(value["spec"].get("containers"), list):
            yield path, value
            return
        for key, item in value.items():
            yield from _by_shape(item, f"{path}.{key}".lstrip("."))


def bare_metadata(name: str, manifest: Json) -> Json:
    """Labels and annotations, and nothing that a cluster or a namespace gave the object."""
    metadata = manifest.get("metadata") or {}
    return {"name": name} | {
        part: with_empty_text(metadata[part]) for part in ("labels", "annotations") if metadata.get(part)
    }


def with_empty_text(texts: Json) -> Json:
    """In a mapping of strings, Kubernetes takes null for the empty one."""
    return {key: "" if value is None else value for key, value in texts.items()}


class Objects:
    def __init__(self, paths: Sequence[str]) -> None:
        self.workloads: list[Entry] = []
        self.others: list[Entry] = []
        self.left_out: list[str] = []
        self._named: dict[tuple[str, str], dict[str, Entry]] = defaultdict(dict)
        for path in dict.fromkeys(paths):
            for file in self._files(path):
                for document in reader.read(file):
                    self._add(document)

    def _files(self, path: str) -> Iterator[str]:
        """As `kubectl apply -f` takes a directory: those below it may hold other versions of the same objects."""
        if path == reader.STANDARD_INPUT or not path or not Path(path).is_dir():
            yield path
            return
        try:
            children = sorted(each for each in Path(path).iterdir() if not each.name.startswith("."))
        except OSError as error:
            raise UsageError(f"Cannot read {shown(path)}: {error.strerror}.", "Check its permissions.") from error
        for child in children:
            if child.is_dir():
                self.left_out.append(f"{shown(str(child))}: left out, as subdirectories are. Name it too.")
            elif child.suffix.lower() in _SUFFIXES:
                yield str(child)

    def leave_out(self, document: Document, why: str) -> None:
        metadata = document.object.get("metadata")
        name = f" {shown(metadata['name'])}" if isinstance(metadata, dict) and "name" in metadata else ""
        self.left_out.append(f"{document.place}: {shown(document.kind)}{name} is left out: {why}.")

    @contextmanager
    def optional(self, document: Document) -> Iterator[None]:
        """A mistake in an object that is not itself being checked only leaves that object out."""
        try:
            yield
        except UsageError as error:
            cause = str(error).splitlines()[0].removeprefix(f"{document.place}: ")
            self.leave_out(document, cause.rstrip("."))

    def _add(self, document: Document) -> None:
        kind = _KINDS.get(document.kind.strip().lower()) if "." not in _group(document) else None
        if kind and kind != document.kind:
            raise UsageError(f"{document.place}: Kubernetes has no kind {document.kind!r}.", f"Write it as {kind}.")
        applied = _GROUPS.get(document.kind) == _group(document) or (kind and kind not in TEMPLATE_PATHS)
        if not (kind or applied or Entry(document, Metadata()).templates):
            self.leave_out(document, "initlab does not use this kind")
            return
        with nullcontext() if kind else self.optional(document):
            self._register(document, self.others if applied else self.workloads)

    def _register(self, document: Document, among: list[Entry]) -> None:
        entry = Entry(document, document.shaped(Metadata, without_nulls(document.object.get("metadata")), "metadata"))
        if not entry.name:
            raise UsageError(
                f"{document.place}: this {shown(entry.kind)} has no name.", "Give it one in metadata.name."
            )
        if TEMPLATE_MARK.search(entry.name):
            raise unrendered(document.place_of(entry.name))
        first = self._named[entry.kind, entry.name].setdefault(entry.metadata.namespace, entry)
        if first is entry or not entry.metadata.name or _group(first.document) != _group(document):
            among.append(entry)
        elif not same(first.document.object, document.object):
            raise UsageError(
                f"{document.place}: {entry} is given twice with different contents, first at {first.document.place}.",
                "Pass only one. If one is a patch, pass the output of `kubectl kustomize`.",
            )

    def find(self, kind: str, name: str, namespace: str) -> Entry | None:
        """An object that names no namespace goes to whichever it is applied to, and so may share the other's."""
        by_namespace = self._named[kind, name]
        if found := by_namespace.get(namespace) or by_namespace.get("" if namespace else "default"):
            return found
        return next(iter(by_namespace.values())) if not namespace and len(by_namespace) == 1 else None

    def namespaces_of(self, kind: str, name: str) -> list[str]:
        return list(self._named[kind, name])
