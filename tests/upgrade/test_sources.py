"""`initlab bugs --strict` exits with 0 only if it has read every workload."""

import json
from collections import Counter

import pytest

from support.api_server import api_server, listing
from support.command import initlab
from support.manifests import controller, thing

APP = {"name": "app", "image": "app"}
SIDECAR = {"name": "proxy", "image": "proxy", "restartPolicy": "Always", "startupProbe": {"tcpSocket": {"port": 80}}}
SPEC = {"initContainers": [SIDECAR], "containers": [APP]}
EXPOSED, PLAIN = controller("Deployment", "shop", SPEC), controller("Deployment", "plain", {"containers": [APP]})
STRICT = ["bugs", "--kube=1.34.3", "--to=1.35.2", "--strict"]
KINDS = {
    f"{kind.lower()}s": kind
    for kind in ("Pod", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob")
}


def template(**parameter):
    named = controller("Deployment", "${NAME}", SPEC)
    return thing("Template", "t", apiVersion="template.openshift.io/v1", objects=[named], parameters=[parameter])


def with_spec(**spec):
    return controller("Deployment", "shop", {"containers": [APP], **spec})


FORMS = {
    "a capital suffix": ({"shop.YAML": EXPOSED}, 1, "1 of 2"),
    "a subdirectory": ({"charts/shop.yml": EXPOSED}, 1, "1 of 2"),
    "a Template": ({"t.yaml": template(name="NAME", value="shop")}, 1, "default/Deployment/shop"),
    "a Template with no value": ({"t.yaml": template(name="NAME")}, 2, "not been rendered"),
    "only initContainers": ({"p.yaml": thing("Prometheus", "p", spec={"initContainers": [SIDECAR]})}, 1, "1 of 2"),
    "a patch": (
        {"patch.yaml": controller("Deployment", "plain", {"initContainers": [SIDECAR]})},
        2,
        "kubectl kustomize",
    ),
    "an inline patch": ({"kustomization.yaml": {"kind": "Kustomization", "patches": [{}]}}, 2, "kubectl kustomize"),
    "a misspelt list": ({"a.yaml": with_spec(initcontainers=[SIDECAR])}, 2, "initcontainers"),
    "a misspelt policy": (
        {"a.yaml": with_spec(initContainers=[APP | {"restart_policy": "Always"}])},
        2,
        "restartPolicy",
    ),
    "a misplaced list": ({"a.yaml": with_spec() | {"initContainers": [SIDECAR]}}, 2, "Move it to spec.template.spec."),
    "an unknown form": ({"h.yaml": thing("Release", "h", spec={"init_containers": [SIDECAR]})}, 3, "is incomplete"),
}


@pytest.mark.parametrize(("files", "status", "phrase"), FORMS.values(), ids=FORMS)
def test_a_sidecar_in_any_form_is_found_or_refused(tmp_path, files, status, phrase):
    for name, content in (files | {"plain.yaml": PLAIN}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))

    initlab(*STRICT, tmp_path).expect(status, phrase)


@pytest.mark.parametrize(
    ("refusal", "times", "status"), [(429, 2, 1), (429, 99, 3), (403, 1, 3), (410, 1, 1), (410, 99, 3)]
)
def test_a_refused_listing_is_asked_for_again_and_never_dropped(tmp_path, refusal, times, status):
    refused = Counter()

    def answer(path, query, _):
        kind = KINDS[path.rpartition("/")[2]]
        if kind != "Deployment":
            return listing(kind)
        if "continue" not in query:
            return listing(kind, PLAIN, **{"continue": "more"})
        refused[path] += 1
        return (refusal, {"message": "not now"}) if refused[path] <= times else listing(kind, EXPOSED)

    with api_server(tmp_path, answer) as kubeconfig:
        ran = initlab(*STRICT, "--kubeconfig", kubeconfig)

    ran.expect(status, "1 of 2 workloads" if status == 1 else "The Deployments could not be listed")


def test_a_namespace_with_no_workload_shows_nothing(tmp_path):
    with api_server(tmp_path, lambda path, *_: listing(KINDS[path.rpartition("/")[2]])) as kubeconfig:
        initlab(*STRICT, "--kubeconfig", kubeconfig).expect(3, "no workload to judge")
