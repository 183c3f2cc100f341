"""What a safe prune would remove from one node of the user's cluster."""

import time
from dataclasses import dataclass

from ..clusters.connect import client_of
from ..clusters.existing import node_access
from ..clusters.facts import read_facts
from ..errors import StagingError, UsageError
from ..kube.api import Api, Json
from ..kube.manifests import BUSYBOX, long_name
from ..kube.snapshots import Snapshot
from ..node_ops.pruning import safely_removable, unused_images
from ..node_ops.runtime import Container, Image, RuntimeClient
from ..node_ops.shell import Shell
from ..supply.node_settings import OS_IMAGE


@dataclass
class PrunePlan:
    node: str
    runtime: RuntimeClient
    remove: list[Container]
    spare: list[Container]
    images: list[Image]


def _node_behind(shell: Shell, api: Api, name: str | None) -> Json:
    """Pruning by the pods of another node would spare the wrong containers."""
    script = "cat /proc/sys/kernel/random/boot_id; cat /etc/machine-id 2>/dev/null; true"
    ids = set(shell.run(["sh", "-c", script]).decode().split())
    nodes = [api.get(f"/api/v1/nodes/{name}")] if name else api.get("/api/v1/nodes")["items"]
    infos = [(each, each["status"]["nodeInfo"]) for each in nodes]
    found = [each for each, info in infos if info["bootID"] in ids and info["machineID"] in {"", *ids}]
    if not found:
        raise UsageError(
            f"That machine is not {f'the node {name}' if name else 'a node'} of the cluster at {api.server}.",
            "Run this on the node, or reach it with --node-ssh. Check --kubeconfig and --context.",
        )
    if found[1:]:
        raise UsageError("Several nodes have that machine's ids.", "Name the one with --node.")
    return found[0]


def _pods(api: Api, node: str) -> list[Snapshot]:
    listing = api.get("/api/v1/pods", fieldSelector=f"spec.nodeName={node}")
    if listing.get("kind") != "PodList" or listing["metadata"].get("continue"):
        raise StagingError("The API server gave only a part of the node's pods.")
    return [Snapshot(time.time(), each, "") for each in listing["items"]]


def plan_for(api: Api, shell: Shell, name: str | None, socket: str | None, *, images: bool) -> PrunePlan:
    node = _node_behind(shell, api, name)
    name, kind = node["metadata"]["name"], read_facts(node, None, None).runtime
    runtime = client_of(kind, socket or node_access.runtime_socket(shell, kind, node_access.kubelet_pid(shell)), shell)
    # Oldest information first: whatever appears meanwhile is then not on the lists that things are taken from.
    stored = runtime.images() if images else []
    containers = runtime.containers({})
    sandboxes, pods = runtime.sandboxes({}), _pods(api, name)
    remove = safely_removable(containers, sandboxes, pods)
    staying = [each for each in containers if each not in remove]
    spare = [each for each in staying if each.state == "exited"]
    if node["status"]["nodeInfo"]["osImage"] == OS_IMAGE:  # it has no way out, so it could not pull that image again
        stored = [image for image in stored if long_name(BUSYBOX) not in map(long_name, image.names)]
    return PrunePlan(name, runtime, [*remove, *runtime.strays()], spare, unused_images(stored, staying, pods))
