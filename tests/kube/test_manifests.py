import pytest

from initlab.files import bundled
from initlab.kube import manifests


@pytest.mark.parametrize(
    ("image", "long"),
    [
        ("busybox", "docker.io/library/busybox:latest"),
        ("docker.io/busybox:1", "docker.io/library/busybox:1"),
        ("index.docker.io/shop/app:1", "docker.io/shop/app:1"),
        ("localhost/app", "localhost/app:latest"),
        ("host:5000/a/b:2@sha256:ab", "host:5000/a/b@sha256:ab"),
    ],
)
def test_long_names(image, long):
    assert manifests.long_name(image) == long


def test_another_name_is_the_long_form_or_the_digest():
    assert manifests.other_name("busybox:1", "sha256:ab") == "docker.io/library/busybox:1"
    assert manifests.other_name("r.example/b:1", "docker-pullable://r.example/b@sha256:ab") == "r.example/b@sha256:ab"
    assert manifests.other_name("r.example/b:1", "sha256:ab") is None


@pytest.mark.parametrize("name", ["count-file-init", "statefulset-two-inits", "cronjob-failing-init"])
def test_fitting_reaches_the_pod_in_any_workload_and_leaves_the_original(name):
    (original,) = manifests.load(f"{name}.yaml", [bundled("manifests")])[-1:]

    spec = manifests.pod_spec(manifests.fitted(original, "space", image="mirror/busybox", node="worker"))

    assert spec["nodeName"] == "worker"
    for container in manifests.containers_of(spec):
        assert (container["image"], container["volumeMounts"][-1]["mountPath"]) == ("mirror/busybox", "/.initlab")
    assert "nodeName" not in manifests.pod_spec(original)
