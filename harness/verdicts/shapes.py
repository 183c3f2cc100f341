"""The shape that a pod must have for a known bug to touch it. Shapes are data in the known-bug list."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Json = dict[str, Any]
Trait = Literal[
    "startupProbe", "livenessProbe", "memoryLimit", "storageLimit", "device", "wholeCpus", "subPath", "restartPolicy"
]


def _amounts(container: Json, kind: str) -> Json:
    amounts = container["resources"].get(kind) if isinstance(container.get("resources"), dict) else None
    return amounts if isinstance(amounts, dict) else {}


def _has_whole_cpus(container: Json) -> bool:
    cpu = str(_amounts(container, "limits").get("cpu", "")).removesuffix(".0")
    return cpu.isdigit() or cpu.endswith("000m")


def _has_sub_path(container: Json) -> bool:
    mounts = container.get("volumeMounts")
    return isinstance(mounts, list) and any(isinstance(each, dict) and each.get("subPath") for each in mounts)


_TRAITS: dict[str, Callable[[Json], object]] = {
    "memoryLimit": lambda container: "memory" in _amounts(container, "limits"),
    "storageLimit": lambda container: "ephemeral-storage" in _amounts(container, "limits"),
    "device": lambda container: any("/" in name for name in _amounts(container, "limits")),
    "wholeCpus": _has_whole_cpus,
    "subPath": _has_sub_path,
}


def _has(container: Json, trait: str) -> bool:
    return bool(_TRAITS[trait](container) if trait in _TRAITS else container.get(trait))


class Shape(BaseModel):
    """A pod has it if all of these hold. `init`, `sidecar` and `app` ask for one such container with all the traits."""

    model_config = ConfigDict(extra="forbid", strict=True)

    init: list[Trait] | None = None
    sidecar: list[Trait] | None = None
    app: list[Trait] | None = None
    inits: int = 0  # at least this many, sidecars included
    sidecars: int = 0
    init_after_sidecar: bool = False
    restart_policy: list[Literal["Always", "OnFailure", "Never"]] | None = None
    static: bool = False

    def fits(self, spec: Json, *, static: bool) -> bool:
        inits = spec.get("initContainers") or []
        sidecars = [each for each in inits if each.get("restartPolicy") == "Always"]
        plain = [each for each in inits if each.get("restartPolicy") != "Always"]
        asked = ((self.init, plain), (self.sidecar, sidecars), (self.app, spec["containers"]))
        return (
            all(
                traits is None or any(all(_has(each, trait) for trait in traits) for each in containers)
                for traits, containers in asked
            )
            and len(inits) >= self.inits
            and len(sidecars) >= self.sidecars
            and (not self.init_after_sidecar or inits[: len(plain)] != plain)
            and (self.restart_policy is None or (spec.get("restartPolicy") or "Always") in self.restart_policy)
            and (static or not self.static)
        )
