"""Find out from a cluster whether it has a feature gate. No table of versions could keep up with upstream."""

import re
from collections.abc import Mapping

from ..errors import StagingError
from ..kube.api import Api, ApiError

_REFUSAL = re.compile(r"unrecognized feature gate: (\w+)|cannot set feature gate (\w+) to \w+, feature is locked")
_DEMAND = re.compile(r"invalid configuration: (.* requires feature gate (\w+))")


class GateRefused(StagingError):
    """A component would not start because of a feature gate: it does not know it, has it locked, or needs it on."""

    def __init__(self, gate: str, cause: str) -> None:
        self.gate = gate
        super().__init__(cause)


def as_flag(gates: Mapping[str, bool]) -> list[str]:
    return [f"--feature-gates={','.join(f'{name}={str(on).lower()}' for name, on in gates.items())}"] if gates else []


def raise_if_refused(component: str, output: str) -> None:
    if found := _REFUSAL.search(output):
        gate = found[1] or found[2]
        raise GateRefused(gate, f"{component} does not take the feature gate {gate}: {found[0]}.")
    if found := _DEMAND.search(output):
        raise GateRefused(found[2], f"{component} does not take its settings: {found[1]}.")


def not_as_needed(api: Api, node: str, gates: Mapping[str, bool]) -> str | None:
    """For a cluster whose gates are not ours to set. Components list theirs in their metrics from 1.26."""
    places = {"API server": "/metrics", "kubelet": f"/api/v1/nodes/{node}/proxy/metrics"}
    for component, path in places.items() if gates else ():
        try:
            listed = dict(
                re.findall(r'^kubernetes_feature_enabled\{name="(\w+)".* (\d)$', api.text(path), re.MULTILINE)
            )
        except ApiError as error:
            return f"The case needs the feature gate {min(gates)}, and the gates cannot be read. {error}"
        for name, on in gates.items():
            if listed.get(name) != str(int(on)):
                seen = "does not list it" if name not in listed else f"has it {'off' if on else 'on'}"
                return f"The case needs the feature gate {name}={str(on).lower()}, and the {component} {seen}."
    return None
