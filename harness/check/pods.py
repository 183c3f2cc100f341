"""Make of a workload the one pod that a fresh namespace on a single node can run."""

import re
from collections.abc import Iterator
from typing import Any

from ..documents.reader import Json
from ..documents.source_text import TEMPLATE_MARK, shown, unrendered
from ..kube.manifests import containers_of
from ..pod.fields import StatefulSetSpec, without_nulls
from ..pod.objects import Entry, bare_metadata

# Fields that rest on the user's own cluster, by what to call them in a note. The API server fills in the unnamed.
_DROPPED = {
    "nodeName": "node name",
    "nodeSelector": "node selector",
    "affinity": "affinity",
    "topologySpreadConstraints": "topology spread",
    "schedulingGates": "scheduling gates",
    "priorityClassName": "priority class",
    "runtimeClassName": "runtime class",
    "readinessGates": "readiness gates",
    "resourceClaims": "resource claims",
    "ephemeralContainers": "ephemeral containers",
    "priority": None,
    "preemptionPolicy": None,
    "overhead": None,
}

_TOKEN_DIRECTORY = "/var/run/secrets/kubernetes.io/serviceaccount"
_INJECTED_TOKEN = re.compile(r"(kube-api-access|.+-token)-[a-z0-9]{5}")

# A pod that claims to mirror a static one is refused without a node, and deleted with one.
_MIRROR_ANNOTATION = "kubernetes.io/config.mirror"

# How Istio, Linkerd, Vault, Consul, Kuma, Dapr and OpenTelemetry are asked to add containers.
_INJECTION = re.compile(r"[/-]inject(ion)?$|^instrumentation\..*/inject-|^dapr\.io/enabled$|^istio\.io/rev$")
_OFF = ("false", "disabled", "", None)

# Scripts and annotations may hold other tools' templates on purpose, but hardly Helm's.
_HELM = re.compile(r"\{\{[^{}]{0,200}\.(Values|Release|Chart)\.")


def _strings(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, each in value.items():
            yield from _strings(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _strings(each, key)


def _refuse_placeholders(entry: Entry, spec: Json) -> None:
    for key, text in _strings(spec):
        if (TEMPLATE_MARK if key in ("name", "image") or key.endswith("Name") else _HELM).search(text):
            raise unrendered(entry.document.place_of(text))


def _drop_cluster_fields(spec: Json) -> Iterator[str]:
    dropped = [words for field, words in _DROPPED.items() if spec.pop(field, None) and words]
    if spec.pop("schedulerName", "default-scheduler") != "default-scheduler":
        dropped.append("scheduler name")
    for container in containers_of(spec):
        container.get("resources", {}).pop("claims", None)
    if dropped:
        yield f"Left out, because the test cluster is not yours: {', '.join(dropped)}."


def _drop_from_containers(spec: Json, field: str, volumes: set[str]) -> None:
    for container in containers_of(spec):
        if kept := [each for each in container.pop(field, []) if each["name"] not in volumes]:
            container[field] = kept


def _drop_injected_token(spec: Json) -> None:
    """The test cluster injects its own."""
    injected = {
        mount["name"]
        for container in containers_of(spec)
        for mount in container.get("volumeMounts", [])
        if mount["mountPath"] == _TOKEN_DIRECTORY and _INJECTED_TOKEN.fullmatch(mount["name"])
    }
    _drop_from_containers(spec, "volumeMounts", injected)
    if kept := [each for each in spec.pop("volumes", []) if each["name"] not in injected]:
        spec["volumes"] = kept


def _drop_block_devices(spec: Json) -> Iterator[str]:
    if devices := {each["name"] for container in containers_of(spec) for each in container.get("volumeDevices", [])}:
        _drop_from_containers(spec, "volumeDevices", devices)
        yield f"Block devices are left out: {', '.join(map(shown, sorted(devices)))}."


def _as_first_of_set(entry: Entry, pod: Json) -> None:
    """Do what the StatefulSet controller does, since init containers often read their ordinal."""
    own = entry.document.shaped(StatefulSetSpec, without_nulls(entry.document.object["spec"]), "spec")
    metadata, spec = pod["metadata"], pod["spec"]
    name = metadata["name"] = spec["hostname"] = f"{entry.name}-0"
    metadata.setdefault("labels", {}).update(
        {"statefulset.kubernetes.io/pod-name": name, "apps.kubernetes.io/pod-index": "0"}
    )
    if own.service_name:
        spec["subdomain"] = own.service_name
    for claim in (each.metadata.name for each in own.volume_claim_templates):
        others = [each for each in spec.get("volumes", []) if each["name"] != claim]
        spec["volumes"] = [*others, {"name": claim, "persistentVolumeClaim": {"claimName": f"{claim}-{name}"}}]


def _as_first_index(entry: Entry, pod: Json) -> Iterator[str]:
    job = entry.document.object["spec"]
    if (job["jobTemplate"]["spec"] if entry.kind == "CronJob" else job).get("completionMode") != "Indexed":
        return
    pod["metadata"].setdefault("annotations", {})["batch.kubernetes.io/job-completion-index"] = "0"
    for container in containers_of(pod["spec"]):
        if all(each["name"] != "JOB_COMPLETION_INDEX" for each in container.setdefault("env", [])):
            container["env"].append({"name": "JOB_COMPLETION_INDEX", "value": "0"})
    yield "The Job is indexed, and only index 0 runs."


def _kept_risks(spec: Json) -> Iterator[str]:
    if "activeDeadlineSeconds" in spec:
        yield f"The pod ends after its activeDeadlineSeconds of {shown(spec['activeDeadlineSeconds'])}."
    for container in containers_of(spec):
        for resource in container.get("resources", {}).get("limits", {}):
            if "/" in resource:
                yield f"The container {shown(container['name'])} needs {shown(resource)}, which the test node may lack."


def injection_note(entry: Entry, template: Json, namespace: Entry | None) -> str | None:
    own = without_nulls(template).get("metadata")
    places = [
        own if isinstance(own, dict) else {},
        *(each.metadata.model_dump() for each in (entry, namespace) if each),
    ]
    texts = [
        texts for place in places for part in ("labels", "annotations") if isinstance(texts := place.get(part), dict)
    ]
    asking = [key for each in texts for key, value in each.items() if _INJECTION.search(key) and value not in _OFF]
    if not asking:
        return None
    return f"Containers that a webhook would inject are not tested: {', '.join(map(shown, dict.fromkeys(asking)))}."


def pod_of(entry: Entry, name: str, template: Json) -> tuple[Json, list[str]]:
    """Any of the workload's pods, and notes on what was changed. `template` has the shape of a `shapes.Template`."""
    spec = without_nulls(template["spec"])
    _refuse_placeholders(entry, spec)
    pod: Json = {"apiVersion": "v1", "kind": "Pod", "metadata": bare_metadata(name, template), "spec": spec}
    notes = list(_drop_cluster_fields(spec))
    if pod["metadata"].get("annotations", {}).pop(_MIRROR_ANNOTATION, None):
        notes.append("This static pod runs as an ordinary one.")
    _drop_injected_token(spec)
    return pod, [*notes, *_drop_block_devices(spec), *_kept_risks(spec)]


def make_first(entry: Entry, pod: Json) -> list[str]:
    """Give the pod what its controller gives the first of its pods. Returns notes."""
    if entry.built_in and entry.kind == "StatefulSet":
        _as_first_of_set(entry, pod)
    return list(_as_first_index(entry, pod)) if entry.built_in and entry.kind in ("Job", "CronJob") else []
