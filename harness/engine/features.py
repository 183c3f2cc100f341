"""What a case can ask for with the mark `needs`. Each function says why a target lacks it."""

from ..node_ops.runtime import NO_CRI_PROXY
from ..runtimes import runtime_named
from ..target import Target, release


def _lacks_sidecars(target: Target) -> str | None:
    if target.feature_gates.get("SidecarContainers", min(target.kubelet_release, release(target.version)) >= (1, 29)):
        return None
    return "This target has no sidecar containers. They are on by default from 1.29."


def _lacks_cri_proxy(target: Target) -> str | None:
    return None if target.provider == "local" and runtime_named(target.runtime).speaks_cri else NO_CRI_PROXY


FEATURES = {"sidecars": _lacks_sidecars, "cri-proxy": _lacks_cri_proxy}
