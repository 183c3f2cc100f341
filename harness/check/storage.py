"""What stands in for a workload's storage. All of it starts empty."""

from collections.abc import Iterator

from ..documents.reader import Json
from ..documents.source_text import shown
from ..errors import UsageError
from ..kube.manifests import pod_spec
from ..pod.objects import Entry

CLAIM = "persistentVolumeClaim"

# Any node can provide these. Every other type needs storage or a driver.
_LOCAL = {"name", "emptyDir", "configMap", "secret", "projected", "downwardAPI", "hostPath", "image"}


def claim(name: str) -> Json:
    """Whatever the user's asks for: one node needs no other mode, and a class, volume or source is their cluster's."""
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}


def claim_names(spec: Json) -> dict[str, str]:
    """By volume."""
    return {volume["name"]: volume[CLAIM]["claimName"] for volume in spec.get("volumes", []) if CLAIM in volume}


def replace_foreign(entry: Entry, pod: Json) -> Iterator[str]:
    """A disk or a share outlives its pod, as a claim does. Yields notes."""
    for volume in pod["spec"].get("volumes", []):
        name = volume["name"]
        if "hostPath" in volume:
            yield f"The volume {shown(name)} is a hostPath: it shows the test node's files, not those of your nodes."
        if not (foreign := sorted(volume.keys() - _LOCAL - {CLAIM})):
            continue
        if misspelt := next((each for each in (*_LOCAL, CLAIM) if each.lower() == foreign[0].lower()), None):
            raise UsageError(
                f"{entry.document.place}: the volume {shown(name)} has the unknown type {foreign[0]}.",
                f"Write it as {misspelt}.",
            )
        lasting = foreign[0] not in ("csi", "ephemeral", "gitRepo")
        yield f"The volume {shown(name)}, of type {shown(foreign[0])}, is replaced by an empty " + (
            "claim." if lasting else "emptyDir."
        )
        volume.clear()
        volume["name"] = name
        volume |= {CLAIM: {"claimName": f"{name}-{pod['metadata']['name']}"}} if lasting else {"emptyDir": {}}


def replace_claims(manifest: Json) -> None:
    """With emptyDirs, on a cluster whose volumes would lie outside initlab's namespaces."""
    if spec := pod_spec(manifest):
        names = [*claim_names(spec), *(t["metadata"]["name"] for t in manifest["spec"].pop("volumeClaimTemplates", []))]
        kept = [volume for volume in spec.get("volumes", []) if volume["name"] not in names]
        spec["volumes"] = [*kept, *({"name": name, "emptyDir": {}} for name in dict.fromkeys(names))]
