"""Make a whole pod of what people paste: a status with no spec, or `describe` text, which has no restart policies."""

from dataclasses import replace
from typing import Any

from ..documents.describe_text import SPEC_UNKNOWN
from ..documents.reader import Json
from .findings import Finding

_LEFT_OPEN = (
    "The input lacks the pod's restart policies, so a sidecar can pass for an init container, and a pod that never "
    "restarts for one that does. `kubectl get pod -o yaml` has them."
)
_PROBES = {"startupProbe", "livenessProbe", "readinessProbe"}


def _mappings(value: Any) -> list[Json]:
    """Whatever else it holds is for the model to refuse."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _is(status: Json, *states: str) -> bool:
    return isinstance(status.get("state"), dict) and bool(status["state"].keys() & set(states))


def completed(pod: Json) -> Json:
    """Only a sidecar has probes, or runs on beside a later container. So a healthy pod raises no alarm."""
    if ("spec" in pod and SPEC_UNKNOWN not in pod) or not isinstance(status := pod["status"], dict):
        return pod if "metadata" in pod else pod | {"metadata": {"name": ""}}
    inits, apps = (_mappings(status.get(key)) for key in ("initContainerStatuses", "containerStatuses"))
    spec = pod.get("spec") or {
        key: [{"name": each.get("name"), "image": each.get("image")} for each in statuses]
        for key, statuses in (("initContainers", inits), ("containers", apps))
    }
    for place, (own, reported) in enumerate(zip(spec["initContainers"], inits, strict=False)):
        overtaken = any(_is(each, "running") for each in (*inits[place + 1 :], *apps))
        if own.keys() & _PROBES or (_is(reported, "running") and overtaken):
            own["restartPolicy"] = "Always"
            reported.setdefault("started", _is(reported, "running") and bool(overtaken or reported.get("ready")))
    phase = "Running" if any(_is(each, "running", "terminated") for each in apps) else "Pending"
    return {"metadata": {"name": ""}} | pod | {"spec": spec, "status": {"phase": phase} | status, SPEC_UNKNOWN: True}


def hedged(finding: Finding) -> Finding:
    """A known bug is told by which containers are sidecars, so with a guessed spec it is only possible."""
    fields = {path: value for path, value in finding.fields.items() if not path.startswith("spec.")}
    confidence = "possible" if finding.bug else finding.confidence
    return replace(finding, fields=fields, confidence=confidence, because=f"{finding.because}. {_LEFT_OPEN[:-1]}")
