"""The objects of the input that have no pods, made fit for a namespace of initlab's."""

from dataclasses import dataclass

from ..documents.reader import Json
from ..pod.fields import Rbac, ServiceSpec, without_nulls
from ..pod.objects import Entry, Objects
from . import support
from .hooks import Turn, turn_of

CLUSTER_WIDE = ("CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding")

# A Service's addresses and node ports are its cluster's, and a load balancer would lie outside the namespace.
_SERVICE_FIELDS = ("selector", "ports", "publishNotReadyAddresses", "sessionAffinity", "externalName")


@dataclass(frozen=True)
class Resource:
    source: str
    namespace: str
    turn: Turn
    manifest: Json

    @property
    def kind(self) -> str:
        return str(self.manifest["kind"])

    @property
    def name(self) -> str:
        return str(self.manifest["metadata"]["name"])


def _service(entry: Entry, whole: Json) -> Json:
    entry.document.shaped(ServiceSpec, given := whole.get("spec", {}), "spec")
    spec = {field: given[field] for field in _SERVICE_FIELDS if field in given}
    for port in spec.get("ports", []):
        port.pop("nodePort", None)
    spec |= {
        field: value for field, value in (("clusterIP", "None"), ("type", "ExternalName")) if given.get(field) == value
    }
    return {"apiVersion": "v1", "spec": spec}


def _rbac(entry: Entry, whole: Json) -> Json:
    """Only the application's own accounts are given anything."""
    shape = entry.document.shaped(Rbac, whole)
    made: Json = {field: whole[field] for field in ("rules", "roleRef") if field in whole}
    if shape.role_ref:
        made["subjects"] = [each.model_dump() for each in shape.subjects if each.kind == "ServiceAccount"]
    return made | {"apiVersion": "rbac.authorization.k8s.io/v1"}


def _manifest(entry: Entry) -> Json:
    if entry.kind in ("ConfigMap", "Secret", "ServiceAccount"):
        return support.cleaned(entry)
    whole, head = without_nulls(entry.document.object), {"kind": entry.kind, "metadata": entry.bare_metadata}
    if entry.kind == "CustomResourceDefinition":
        return head | {"apiVersion": whole["apiVersion"], "spec": whole.get("spec")}
    return head | (_service if entry.kind == "Service" else _rbac)(entry, whole)


def resources_of(objects: Objects) -> list[Resource]:
    """Claims are not among them: a workload brings those that it uses."""
    found = []
    for entry in objects.others:
        if entry.kind not in ("Namespace", "PersistentVolumeClaim") and not support.is_provided(entry.kind, entry.name):
            with objects.optional(entry.document):
                place = str(entry.document.place)
                found.append(Resource(place, entry.metadata.namespace, turn_of(entry), _manifest(entry)))
    return found


def creatable(resources: list[Resource]) -> set[str]:
    """The kinds of resource that a role in the input may create."""
    rules = [rule for resource in resources for rule in resource.manifest.get("rules", [])]
    return {name for rule in rules if {"create", "*"} & {*rule.get("verbs", [])} for name in rule.get("resources", [])}
