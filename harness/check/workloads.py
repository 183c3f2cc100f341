"""A pod template of the input in its two forms: the pod that is checked, and what runs beside another's."""

import copy
from dataclasses import dataclass, field

from ..documents.reader import Json
from ..documents.source_text import shown
from ..kube.manifests import containers_of, pod_spec, volumes_of
from ..kube.snapshots import roles
from ..pod.fields import Scale, StatefulSetSpec, Template, without_nulls
from ..pod.objects import Entry, Objects
from . import pods, storage
from .hooks import Phase, Turn, turn_of
from .support import gather

# Tells whose a pod is, whatever its own labels.
LABEL = "initlab/workload"

_MOST_REPLICAS = 3  # enough for a quorum
_JOB_FIELDS = ("completions", "parallelism", "completionMode", "backoffLimit")


@dataclass(eq=False)
class Workload:
    id: str
    source: str  # such as app.yaml:12
    kind: str
    name: str
    namespace: str
    turn: Turn
    pod: Json  # for when it is checked
    beside: Json | None  # for when another is
    support: list[Json]  # the ConfigMaps, Secrets and ServiceAccount to create before either
    notes: list[str]  # each change that could matter
    obstacles: list[str] = field(default_factory=list)  # why it cannot run
    # Init containers that were taken out, each with why it leaves the answer open, or `None` if the user asked for it.
    without: dict[str, str | None] = field(default_factory=dict)
    skipped: bool = False  # by --skip-workload
    owner: tuple[str, str] | None = None  # kind and name. It has other init containers, and does not run beside this

    def __str__(self) -> str:
        return f"{shown(self.kind)} {shown(self.name)}"

    def named(self, role: str) -> list[str]:
        return [name for name, its_role in roles(self.pod["spec"]).items() if its_role == role]

    @property
    def is_checked(self) -> bool:
        return bool(self.pod["spec"].get("initContainers") or self.without) and not self.skipped

    @property
    def unchecked(self) -> dict[str, str]:
        """Init containers that were taken out although the user did not ask for it, each with why."""
        return {name: why for name, why in self.without.items() if why}

    @property
    def runs_to_completion(self) -> bool:
        return bool(self.pod["spec"].get("restartPolicy", "Always") != "Always")

    @property
    def is_meant_to_end(self) -> bool:
        """A bare pod that does not restart may well be a server."""
        return self.kind in ("Job", "CronJob") or (self.runs_to_completion and self.turn.phase != Phase.INSTALL)

    @property
    def init_containers(self) -> list[Json]:
        """Without the sidecars."""
        return [each for each in self.pod["spec"].get("initContainers", []) if each["name"] in self.named("init")]

    @property
    def specs(self) -> list[Json]:
        """Of both forms."""
        return [spec for manifest in (self.pod, self.beside) if manifest and (spec := pod_spec(manifest))]

    @property
    def containers(self) -> list[Json]:
        return [container for spec in self.specs for container in containers_of(spec)]

    def leave_out(self, init: str, why: str | None) -> None:
        """With it goes any hostPath that no other container mounts."""
        self.without[init] = why
        for spec in self.specs:
            spec["initContainers"] = [each for each in spec["initContainers"] if each["name"] != init]
            mounted = volumes_of(*containers_of(spec))
            spec["volumes"] = [v for v in spec.get("volumes", []) if v["name"] in mounted or "hostPath" not in v]


def _controlled(entry: Entry, pod: Json) -> Json:
    """Kubernetes' own controllers are kept, since an init container may ask the API about them."""
    given, labels = without_nulls(entry.document.object["spec"]), {LABEL: pod["metadata"]["labels"][LABEL]}
    metadata = {key: value for key, value in pod["metadata"].items() if key != "name"}
    spec: Json = {"template": {"metadata": metadata, "spec": pod["spec"]}}
    head = {"apiVersion": "apps/v1", "kind": entry.kind, "metadata": entry.bare_metadata, "spec": spec}
    if entry.kind == "Job":
        spec |= {name: given[name] for name in _JOB_FIELDS if name in given}
        return head | {"apiVersion": "batch/v1"}
    spec["selector"] = {"matchLabels": labels}
    if entry.kind != "DaemonSet":
        most = _MOST_REPLICAS if entry.kind == "StatefulSet" else 1
        spec["replicas"] = min(entry.document.shaped(Scale, given, "spec").replicas, most)
    if entry.kind == "StatefulSet":
        own = entry.document.shaped(StatefulSetSpec, given, "spec")
        spec["volumeClaimTemplates"] = [storage.claim(each.metadata.name) for each in own.volume_claim_templates]
        spec |= {"serviceName": own.service_name, "podManagementPolicy": given.get("podManagementPolicy", "")}
    return head


def without_requests(pod: Json) -> Json:
    """A copy that asks for no CPU or memory, so that it never keeps the checked pod off the node."""
    pod = copy.deepcopy(pod)
    pod["spec"].pop("resources", None)
    for container in containers_of(pod["spec"]):
        container.setdefault("resources", {})["requests"] = {"cpu": "0", "memory": "0"}
    return pod


def _beside(entry: Entry, pod: Json) -> Json | None:
    if entry.kind == "CronJob":  # it would run at a time of its own
        return None
    pod = without_requests(pod)
    pod["spec"]["terminationGracePeriodSeconds"] = 1
    return _controlled(entry, pod) if entry.built_in and entry.kind != "Pod" else pod


def workload_of(objects: Objects, entry: Entry, path: str, workload_id: str, creatable: set[str]) -> Workload:
    template = entry.templates[path]
    entry.document.shaped(Template, without_nulls(template), path)
    number = f"-{list(entry.templates).index(path) + 1}" if len(entry.templates) > 1 else ""
    pod, notes = pods.pod_of(entry, entry.name + number, template)
    pod["metadata"].setdefault("labels", {})[LABEL] = workload_id
    notes += storage.replace_foreign(entry, pod)
    namespace = entry.metadata.namespace
    for name in storage.claim_names(without_nulls(template["spec"])).values():
        if not objects.find("PersistentVolumeClaim", name, namespace):
            notes.append(f"The claim {shown(name)} is not in the input, so an empty one stands in.")
    gathered = gather(objects, entry, pod["spec"], creatable)
    beside = _beside(entry, pod)
    notes += [*pods.make_first(entry, pod), *gathered.notes]
    notes += filter(None, [pods.injection_note(entry, template, objects.find("Namespace", namespace, ""))])
    lacking = [f"It needs {what}, which is not in the input." for what in gathered.missing]
    identity = workload_id, str(entry.document.place), entry.kind, entry.name + number, namespace
    return Workload(*identity, turn_of(entry), pod, beside, gathered.objects, notes, lacking)
