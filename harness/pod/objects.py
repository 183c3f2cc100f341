"""The objects in a user's input, each once, and how one is found by another's reference."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..documents.reader import Document, Json
from ..documents.source_text import TEMPLATE_MARK, same, shown, unrendered
from ..errors import UsageError
from .fields import Metadata, Spec, without_nulls
from .specs import Found, has_init_containers_anywhere, refuse_slips, specs_in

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
    def is_retired(self) -> bool:
        """A Deployment keeps its earlier ReplicaSets, with no pods."""
        return self.built_in and self.kind == "ReplicaSet" and self.document.object["spec"].get("replicas") == 0

    @cached_property
    def specs(self) -> list[Found]:
        if not self.built_in:
            return specs_in(self.document.object)
        template, path = self.document.object, ".".join(TEMPLATE_PATHS[self.kind])
        for step in TEMPLATE_PATHS[self.kind]:
            if not isinstance(template := template.get(step, 0), dict):
                raise UsageError(
                    f"{self.document.place}: {self} has no {path}.",
                    "Check the indentation. If this is a patch, pass the output of `kubectl kustomize`.",
                )
        return [Found(path, self.document.shaped(Spec, template, path).spec, template)]

    @property
    def templates(self) -> dict[str, Json]:
        """By their paths."""
        return {found.path: found.template for found in self.specs if found.template}

    @property
    def bare_metadata(self) -> Json:
        return bare_metadata(self.name, self.document.object)


def entry_of(document: Document) -> Entry:
    return Entry(document, document.shaped(Metadata, without_nulls(document.object.get("metadata") or {}), "metadata"))


def _group(document: Document) -> str:
    return str(document.object.get("apiVersion")).rpartition("/")[0]


def bare_metadata(name: str, manifest: Json) -> Json:
    """Labels and annotations, and nothing that a cluster or a namespace gave the object."""
    metadata = manifest.get("metadata") or {}
    return {"name": name} | {
        part: with_empty_text(metadata[part]) for part in ("labels", "annotations") if metadata.get(part)
    }


def with_empty_text(texts: Json) -> Json:
    """In a mapping of strings, Kubernetes takes null for the empty one."""
    return {key: "" if value is None else value for key, value in texts.items()}


class LeftOut(NamedTuple):
    name: str  # such as Prometheus/main, or a directory
    text: str
    has_init_containers: bool  # or may have. Then no answer is whole without it


class Objects:
    def __init__(self, documents: Iterable[Document]) -> None:
        self.workloads: list[Entry] = []
        self.others: list[Entry] = []
        self.left_out: list[LeftOut] = []
        self._named: dict[tuple[str, str], dict[str, Entry]] = defaultdict(dict)
        for document in documents:
            self._add(document)

    def leave_out(self, document: Document, why: str, *, has_init_containers: bool | None = None) -> None:
        metadata = document.object.get("metadata")
        name = shown(metadata["name"]) if isinstance(metadata, dict) and "name" in metadata else ""
        if has_init_containers is None:
            body = {key: part for key, part in document.object.items() if key not in ("metadata", "status")}
            has_init_containers = document.kind not in _GROUPS and has_init_containers_anywhere(body)
        text = f"{document.place}: {f'{shown(document.kind)} {name}'.strip()} is left out: {why}."
        self.left_out.append(LeftOut(f"{document.kind}/{name}", text, has_init_containers))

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
        if not (kind or applied or specs_in(document.object)):
            self.leave_out(document, "initlab does not use this kind")
            return
        with nullcontext() if kind else self.optional(document):
            self._register(document, self.others if applied else self.workloads)

    def _register(self, document: Document, among: list[Entry]) -> None:
        entry = entry_of(document)
        if not entry.name:
            raise UsageError(
                f"{document.place}: this {shown(entry.kind)} has no name.", "Give it one in metadata.name."
            )
        if TEMPLATE_MARK.search(entry.name):
            raise unrendered(document.place_of(entry.name))
        first = self._named[entry.kind, entry.name].setdefault(entry.metadata.namespace, entry)
        if first is entry or not entry.metadata.name or _group(first.document) != _group(document):
            for found in entry.specs if among is self.workloads else ():
                refuse_slips(document, found.spec, f"{found.path}.spec".lstrip(".") if entry.built_in else None)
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
