"""The pods that a user's objects stand for."""

from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import BaseModel

from ..documents.reader import Json
from ..pod.objects import Entry


class _Spec(BaseModel):
    containers: list[Json]
    initContainers: list[Json] | None = None
    restartPolicy: str | None = None


@dataclass(frozen=True)
class Workload:
    name: str  # NAMESPACE/KIND/NAME
    spec: Json
    static: bool


def workloads(entries: Iterable[Entry]) -> list[Workload]:
    """A pod counts for its topmost owner, so that a sidecar which a webhook injected counts too."""
    found, owners = [], dict[str, str]()
    for entry in entries:
        metadata = entry.metadata
        namespace = metadata.namespace or "default"
        name = f"{namespace}/{entry.kind}/{metadata.name or metadata.generate_name}"
        static = "kubernetes.io/config.mirror" in metadata.annotations
        if metadata.owner_references and not static:
            owners[name] = f"{namespace}/{metadata.owner_references[0].kind}/{metadata.owner_references[0].name}"
        for each in () if entry.is_retired else entry.specs:
            spec = each.spec if each.template else {"containers": [{}]} | each.spec  # an operator adds the app
            found.append(
                (name, entry.document.shaped(_Spec, spec, f"{each.path}.spec".lstrip(".")).model_dump(), static)
            )

    def topmost(name: str) -> str:
        for _ in range(len(owners)):  # owners may form a circle
            if name not in owners:
                break
            name = owners[name]
        return name

    return [Workload(topmost(name), spec, static) for name, spec, static in found]
