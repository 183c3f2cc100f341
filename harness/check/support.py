"""Gather the ConfigMaps, Secrets and ServiceAccount without which a pod would wait for ever."""

from collections.abc import Iterator
from typing import NamedTuple

from ..documents.reader import Json
from ..documents.source_text import shown
from ..pod.fields import KeySource, PodSpec, Source, Support, without_nulls
from ..pod.objects import Entry, Objects, with_empty_text

# Every namespace is given these, so creating them would be refused.
_DEFAULT_ACCOUNT = "default"
_ROOT_CA = ("ConfigMap", "kube-root-ca.crt")

_DATA = ("data", "binaryData", "stringData")
_KEPT = ("type", "immutable", "automountServiceAccountToken", "imagePullSecrets")

_TOKEN = "kubernetes.io/service-account-token"

# It holds a second copy of the object, and so of a Secret's values.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def _references(spec: PodSpec) -> Iterator[tuple[str, Source]]:
    pairs: list[tuple[Source | None, Source | None]] = []
    for container in (*spec.init_containers, *spec.containers):
        pairs += ((each.config_map_ref, each.secret_ref) for each in container.env_from)
        pairs += ((each.value_from.config_map_key_ref, each.value_from.secret_key_ref) for each in container.env)
    for volume in spec.volumes:
        pairs.append((volume.config_map, volume.secret))
        pairs += ((each.config_map, each.secret) for each in volume.projected.sources)
    for pair in pairs:
        yield from ((kind, source) for kind, source in zip(("ConfigMap", "Secret"), pair, strict=True) if source)


def cleaned(entry: Entry) -> Json:
    """A ConfigMap, Secret or ServiceAccount, without what its cluster gave it."""
    original = entry.document.object
    whole = without_nulls(original)
    entry.document.shaped(Support, whole)
    made: Json = {"apiVersion": "v1", "kind": entry.kind, "metadata": entry.bare_metadata}
    made |= {part: whole[part] for part in _KEPT if part in whole}
    made |= {part: with_empty_text(original[part]) for part in _DATA if part in whole}
    made["metadata"].get("annotations", {}).pop(_LAST_APPLIED, None)
    if made.get("type") == _TOKEN:  # a controller would delete it as stale
        made["type"] = "Opaque"
    return made


def is_provided(kind: str, name: str) -> bool:
    return (kind, name) in (_ROOT_CA, ("ServiceAccount", _DEFAULT_ACCOUNT))


class Gathered(NamedTuple):
    objects: list[Json]
    notes: list[str]
    missing: list[str]  # such as "the Secret db"


class _Gatherer:
    def __init__(self, objects: Objects, workload: Entry, creatable: set[str]) -> None:
        self._objects, self._workload, self._creatable = objects, workload, creatable
        self.missing: list[str] = []
        self.found: dict[tuple[str, str], Json] = {}
        self.notes: list[str] = []

    def _take(self, kind: str, name: str) -> Json | None:
        if (kind, name) in self.found:
            return self.found[kind, name]
        namespace = self._workload.metadata.namespace
        if (entry := self._objects.find(kind, name, namespace)) is None:
            return None
        if not namespace and entry.metadata.namespace not in ("", "default"):
            self.notes.append(f"The {entry} is taken from the namespace {shown(entry.metadata.namespace)}.")
        if entry.document.object.get("type") == _TOKEN:
            self.notes.append(f"The {entry} is copied as an ordinary one: the test cluster will not accept its token.")
        return self.found.setdefault((kind, name), cleaned(entry))

    def _lacks(self, kind: str, name: str) -> None:
        what = f"{kind} {shown(name)}"
        if f"{kind.lower()}s" in self._creatable or "*" in self._creatable:
            self.notes.append(f"The {what} is not in the input, but a role in it may create one.")
            return
        elsewhere = ", ".join(map(shown, self._objects.namespaces_of(kind, name)))
        self.missing.append(f"the {what}" + (f" (there is one in the namespace {elsewhere})" if elsewhere else ""))

    def require(self, kind: str, source: Source) -> None:
        if (kind, source.name) == _ROOT_CA:
            return
        if (found := self._take(kind, source.name)) is None:
            if not source.optional:
                self._lacks(kind, source.name)
                return
            self.notes.append(f"The optional {kind} {shown(source.name)} is not in the input, so the pod goes without.")
            return
        # A variable cannot be set from binaryData.
        parts = ("data", "stringData") if isinstance(source, KeySource) else _DATA
        for key in [source.key] if isinstance(source, KeySource) else [each.key for each in source.items]:
            if any(key in found.get(part, {}) for part in parts):
                continue
            what = f"key {shown(key)} of the {kind} {shown(source.name)}"
            if source.optional:
                self.notes.append(f"The pod goes without the optional keys that the {kind} {shown(source.name)} lacks.")
            else:
                self.missing.append(f"the {what}")

    def pull_secrets(self, owner: Json) -> None:
        for name in (each.get("name") for each in owner.pop("imagePullSecrets", [])):
            if name and self._take("Secret", name):
                owner.setdefault("imagePullSecrets", []).append({"name": name})
            elif name:
                self.notes.append(f"The image pull secret {shown(name)} is not in the input, and is left out.")

    def account(self, name: str, spec: Json) -> None:
        account = self._take("ServiceAccount", name)
        if name == _DEFAULT_ACCOUNT:
            for setting, value in self.found.pop(("ServiceAccount", name), {}).items():
                if setting in ("automountServiceAccountToken", "imagePullSecrets"):
                    spec.setdefault(setting, value)
            return
        if account is None:
            self.found["ServiceAccount", name] = {
                "apiVersion": "v1",
                "kind": "ServiceAccount",
                "metadata": {"name": name},
            }
            self.notes.append(f"The ServiceAccount {shown(name)} is not in the input, so an empty one stands in.")
        else:
            self.pull_secrets(account)


def gather(objects: Objects, workload: Entry, spec: Json, creatable: set[str]) -> Gathered:
    """What the pod refers to. Takes pull secrets that are not available out of `spec`.

    `creatable` are the resources that the application may create for itself, and so need not be in the input.
    """
    gatherer, shape = _Gatherer(objects, workload, creatable), PodSpec.model_validate(spec)
    gatherer.account(shape.service_account_name or shape.service_account or _DEFAULT_ACCOUNT, spec)
    gatherer.pull_secrets(spec)
    for kind, source in _references(shape):
        gatherer.require(kind, source)
    notes, missing = (list(dict.fromkeys(texts)) for texts in (gatherer.notes, gatherer.missing))
    return Gathered(list(gatherer.found.values()), notes, missing)
