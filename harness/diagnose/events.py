"""What a pod's warning events add to its status: why nothing has started, and what killed a container."""

from collections.abc import Sequence
from dataclasses import replace

from .findings import Finding
from .messages import clipped
from .pods import Event
from .sidecars import PROBE_KILLS

_MOST = 4
# These leave a pod at Init:0/1, with nothing wrong in its status.
_BLOCKERS = {
    "FailedMount": "A volume cannot be mounted",
    "FailedAttachVolume": "A volume cannot be attached",
    "FailedCreatePodSandBox": "The pod's sandbox cannot be created",
}


def about_pod(warnings: Sequence[Event], uid: str) -> list[Event]:
    """The last of each reason. A StatefulSet's earlier pod had the same name, and a back-off is in the status."""
    own = (each for each in warnings if each.about.kind == "Pod" and (not uid or each.about.uid in ("", uid)))
    return list({each.reason: each for each in own if each.reason != "BackOff"}.values())[-_MOST:]


def line(event: Event) -> str:
    return f"{event.reason}: {clipped(event.message)}"


def applied(finding: Finding, warnings: Sequence[Event]) -> Finding:
    for event in warnings:
        if finding.id == "init-not-started" and event.reason in _BLOCKERS:
            return replace(
                finding,
                id="init-blocked",
                happened=f"{_BLOCKERS[event.reason]}, so no init container can start.",
                confidence="likely",
                because="an event says so, although the kubelet may have got past it since",
                advice=f"Correct this: {clipped(event.message)}",
                alarm=True,
            )
        own = not event.about.field_path or any(f"{{{name}}}" in event.about.field_path for name in finding.containers)
        if finding.id == PROBE_KILLS and own and event.message.startswith(("Startup probe", "Liveness probe")):
            return replace(finding, confidence="certain", because="an event says that the probe failed")
    return finding
