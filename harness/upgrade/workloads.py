"""Find the pod templates among objects of any kind, by their shape."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from ..documents.reader import Document, Json


class _Spec(BaseModel):
    containers: list[Json]
    initContainers: list[Json] | None = None
    restartPolicy: str | None = None


class _Owner(BaseModel):
    kind: str
    name: str


class _Metadata(BaseModel):
    name: str | None = None
    generateName: str | None = None
    namespace: str | None = None
    annotations: Json | None = None
    ownerReferences: list[_Owner] | None = None


@dataclass(frozen=True)
class Workload:
    name: str  # NAMESPACE/KIND/NAME
    spec: Json
    static: bool


def _specs(value: Any) -> Iterator[Json]:
    if isinstance(value, dict) and isinstance(value.get("containers"), list):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _specs(each)


def workloads(documents: Iterable[Document]) -> list[Workload]:
    """A pod counts for its topmost owner, so that a sidecar which a webhook injected counts too."""
    found, owners = [], dict[str, str]()
    for document in (each for each in documents if each.kind != "CustomResourceDefinition"):
        if not (specs := list(_specs(document.object.get("spec")))):
            continue
        meta = document.shaped(_Metadata, document.object.get("metadata") or {}, "metadata")
        namespace = meta.namespace or "default"
        name = f"{namespace}/{document.kind}/{meta.name or meta.generateName or ''}"
        static = "kubernetes.io/config.mirror" in (meta.annotations or {})
        if meta.ownerReferences and not static:
            owners[name] = f"{namespace}/{meta.ownerReferences[0].kind}/{meta.ownerReferences[0].name}"
        retired = document.kind == "ReplicaSet" and document.object["spec"].get("replicas") == 0
        found += [(name, document.shaped(_Spec, spec, "spec").model_dump(), static) for spec in specs if not retired]

    def topmost(name: str) -> str:
        for _ in range(len(owners)):  # owners may form a circle
            if name not in owners:
                break
            name = owners[name]
        return name

    return [Workload(topmost(name), spec, static) for name, spec, static in found]
