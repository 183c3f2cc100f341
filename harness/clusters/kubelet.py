"""The kubelet settings that every provider which starts a kubelet applies."""

from typing import Any

from ..target import Target


def kubelet_config(target: Target) -> dict[str, Any]:
    """Nothing here changes how pods are synced: periods, back-off and garbage collection stay stock."""
    config: dict[str, Any] = {
        # Many cases share one kubelet. At the stock 5 requests a second, statuses would queue up.
        "kubeAPIQPS": 200,
        "kubeAPIBurst": 400,
        "eventRecordQPS": 200,
        "eventBurst": 400,
        # Older kubelets report Ready only at their second look at the node, 10 s after the first.
        # It is also the time-out of that call. Kubelets before 1.23 drop every watch when it passes, and a busy
        # node may not recover from making them all again.
        "nodeStatusUpdateFrequency": "1s" if target.kubelet_release >= (1, 23) else "5s",
        "nodeStatusReportFrequency": "1m",
    }
    if target.kubelet_release >= (1, 35):
        config["failCgroupV1"] = False
    if target.feature_gates:
        config["featureGates"] = target.feature_gates
    return config | target.settings.config


def too_old_for_cgroup_v2(target: Target) -> str | None:
    if target.kubelet_release >= (1, 19):
        return None
    return (
        "This machine has cgroup v2, on which kubelets before 1.19 do not start. "
        "Use 1.19 or later, or a machine booted with systemd.unified_cgroup_hierarchy=0."
    )
