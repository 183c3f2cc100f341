"""Find out from a cluster whether it has a feature gate. No table of versions could keep up with upstream."""

import re
from collections.abc import Mapping

from ..errors import StagingError
from ..kube.api import Api, ApiError

_REFUSAL = re.compile(r"unrecognized feature gate: (\w+)|cannot set feature gate (\w+) to \w+, feature is locked")


class GateRefused(StagingError):
    """A component would not start with a feature gate, because it does not know it or has it locked."""

    def __init__(self, component: str, gate: str, words: str) -> None:
        self.gate = gate
        super().__init__(f"{component} does not take the feature gate {gate}: {words}.")


def as_flag(gates: Mapping[str, bool]) -> list[str]:
    return [f"--feature-gates={','.join(f'{name}={str(on).lower()}' for name, on in gates.items())}"] if gates else []


def raise_if_refused(component: str, output: str) -> None:
    if found := _REFUSAL.search(output):
        raise GateRefused(component, found[1] or found[2], found[0])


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
