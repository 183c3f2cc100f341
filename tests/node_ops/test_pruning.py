"""What a safe prune spares, in the states that are hard to catch on a real node."""

import pytest

from initlab.kube.snapshots import Snapshot
from initlab.node_ops.pruning import safely_removable, unused_images
from initlab.node_ops.runtime import Container, Image, Sandbox

CONTAINERS = [
    Container(id, name, "uid", "pod", "space", "box", "exited", 0)
    for id, name in (("init", "init"), ("old app", "app"), ("last app", "app"))
]


def pod(phase="Running", policy="Always", **metadata):
    """Its status names no container, as when the API has not heard of them yet."""
    spec = {"restartPolicy": policy, "initContainers": [{"name": "init", "image": "setup"}]}
    spec["containers"] = [{"name": "app", "image": "shop/app:1"}]
    return Snapshot(0, {"metadata": {"uid": "uid"} | metadata, "spec": spec, "status": {"phase": phase}}, "")


@pytest.mark.parametrize(
    ("pods", "sandbox_ready", "removed"),
    [
        ([pod()], True, ["old app", "last app"]),
        ([pod("Pending")], False, ["old app", "last app"]),
        ([pod(policy="OnFailure")], True, ["old app"]),
        ([pod(uid="mirror", annotations={"kubernetes.io/config.mirror": "uid"})], True, ["old app", "last app"]),
        ([pod("Succeeded", "Never")], False, ["init", "old app", "last app"]),
        ([], True, []),
        ([], False, ["init", "old app", "last app"]),
    ],
    ids=["running", "unreported", "job", "static", "finished", "unknown and alive", "deleted"],
)
def test_containers(pods, sandbox_ready, removed):
    assert [each.id for each in safely_removable(CONTAINERS, [Sandbox("box", "uid", sandbox_ready)], pods)] == removed


def test_images():
    names = ["docker.io/library/setup:latest", "shop/app:1", "shop/app:0", "k8s/pause:3", "reserved", "by-id"]
    images = [Image(f"sha256:{number}", (name,), 0, name == "reserved") for number, name in enumerate(names)]
    staying = [Container("id", "other", "", "", "", "", "running", 0, "sha256:5")]

    assert [each.names for each in unused_images(images, staying, [pod()])] == [("shop/app:0",)]
