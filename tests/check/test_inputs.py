"""From a user's manifests to the pods that `initlab check` runs."""

import json
import sys
from dataclasses import astuple

import pytest

from initlab.check import assertions, inputs
from initlab.check.checkup import gaps
from initlab.check.faults import faults_for
from initlab.check.trial import Options
from initlab.check.workloads import LABEL
from initlab.errors import UsageError
from initlab.files import bundled
from initlab.hiding.known import Secrets
from support.manifests import controller, service, thing

INIT = {"name": "init", "image": "busybox"}
APP = {"name": "app", "image": "busybox"}
SPEC = {"initContainers": [INIT], "containers": [APP]}
TOKEN_DIRECTORY = "/var/run/secrets/kubernetes.io/serviceaccount"


def pod(init=None, namespace=None, **spec):
    return thing("Pod", "web", namespace, spec=SPEC | {"initContainers": [INIT | (init or {})]} | spec)


def workload(kind, **own):
    spec = own | {"template": {"metadata": {"labels": {"app": "web"}, "creationTimestamp": None}, "spec": SPEC}}
    if kind == "CronJob":
        spec = {"schedule": "0 3 * * *", "jobTemplate": {"spec": spec}}
    return thing(kind, "web", apiVersion="batch/v1beta1" if "Job" in kind else "apps/v1", spec=spec)


def variable(reference, **source):
    return {"env": [{"name": "A", "valueFrom": {reference: {"name": "conf", "key": "k"} | source}}]}


@pytest.fixture
def application(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(*objects):
        """Each object stands on a line of its own: 2, 4, 6 and so on."""
        texts = (each if isinstance(each, str) else json.dumps(each) for each in objects)
        (tmp_path / "app.yaml").write_text("".join(f"---\n{each}\n" for each in texts))
        return inputs.read(["app.yaml"])

    return read


@pytest.fixture
def read(application):
    return lambda *objects: ((found := application(*objects)).checked, [each.text for each in found.left_out])


@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet", "ReplicaSet", "Job", "CronJob"])
def test_a_workload_becomes_the_pod_of_its_template(read, kind):
    made = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "web", "labels": {"app": "web", LABEL: "0-0"}},
        "spec": SPEC,
    }
    [subject], left_out = read(workload(kind))
    assert (subject.source, subject.kind, subject.pod, subject.notes, left_out) == ("app.yaml:2", kind, made, [], [])


def test_templates_of_any_kind_are_found_by_their_shape(read):
    parts = {name: {"template": {"spec": SPEC}} for name in ("Master", "Worker")}
    patch = thing("Prometheus", "p", apiVersion="monitoring.coreos.com/v1", spec=SPEC)
    broken = controller("Rollout", "r", SPEC | {"containers": [{"name": "a"}]}, apiVersion="argoproj.io/v1")

    subjects, left_out = read(thing("Job", "train", apiVersion="kubeflow.org/v1", spec={"parts": parts}), patch, broken)

    assert [(each.name, each.beside["kind"]) for each in subjects] == [("train-1", "Pod"), ("train-2", "Pod")]
    assert [each.partition(" is left out: ")[2] for each in left_out] == [
        "its spec is only a part of a pod, which an operator completes.",
        "in this Rollout, spec.template.spec.containers[0].image is missing.",
    ]


def test_a_stateful_set_gives_its_first_pod(read):
    [subject], _ = read(
        workload("StatefulSet", serviceName="db", volumeClaimTemplates=[{"metadata": {"name": "data"}}])
    )

    assert (subject.name, subject.pod["metadata"]["name"]) == ("web", "web-0")
    added = {
        "hostname": "web-0",
        "subdomain": "db",
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data-web-0"}}],
    }
    assert subject.pod["spec"] == SPEC | added
    assert subject.beside["spec"]["template"]["spec"].keys().isdisjoint(added)


def test_an_indexed_job_runs_index_zero(read):
    [subject], _ = read(workload("CronJob", completionMode="Indexed"))
    assert subject.pod["spec"]["initContainers"][0]["env"] == [{"name": "JOB_COMPLETION_INDEX", "value": "0"}]


@pytest.mark.parametrize("token", ["kube-api-access-x7k2p", "default-token-rl8ph"])
def test_a_pod_from_a_cluster_loses_what_that_cluster_gave_it(read, token):
    dumped = pod(
        {"volumeMounts": [{"name": token, "mountPath": TOKEN_DIRECTORY}]},
        "shop",
        volumes=[{"name": token, "secret": {"secretName": token}}],
        nodeName="n1",
        nodeSelector={"disk": "ssd"},
        affinity={"nodeAffinity": {}},
        topologySpreadConstraints=[{"maxSkew": 1}],
        priorityClassName="high",
        priority=1000,
        schedulerName="default-scheduler",
    )
    kept = {"labels": {"a": "b"}, "annotations": {"c": "d"}}
    given = {"uid": "1", "resourceVersion": "2", "finalizers": ["x"], "managedFields": [{}]}
    dumped["metadata"] |= kept | given | {"ownerReferences": [{"kind": "ReplicaSet", "name": "gone"}]}

    [subject], _ = read(dumped | {"status": {"phase": "Running"}})

    assert subject.pod["metadata"]["labels"].pop(LABEL)
    assert subject.pod == {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"} | kept, "spec": SPEC}
    assert subject.notes[0].endswith("node name, node selector, affinity, topology spread, priority class.")


def test_storage_is_replaced_and_noted(read):
    volumes = [
        {"name": "a", "persistentVolumeClaim": {"claimName": "x"}},
        {"name": "b", "nfs": {"server": "x"}},
        {"name": "c", "emptyDir": {"medium": "Memory"}},
    ]
    [subject], _ = read(pod({"volumeDevices": [{"name": "a", "devicePath": "/dev/a"}]}, volumes=volumes))

    assert subject.pod["spec"] == SPEC | {
        "volumes": [volumes[0], {"name": "b", "persistentVolumeClaim": {"claimName": "b-web"}}, volumes[2]]
    }
    words = ["Block devices", "nfs", "The claim x is not in the input"]
    assert all(word in note for word, note in zip(words, subject.notes, strict=True))


NEEDS = {
    "variable from a ConfigMap": ("ConfigMap", pod(variable("configMapKeyRef"))),
    "variable from a Secret": ("Secret", pod(variable("secretKeyRef"))),
    "envFrom": ("Secret", pod({"envFrom": [{"secretRef": {"name": "conf"}}]})),
    "ConfigMap volume": ("ConfigMap", pod(volumes=[{"name": "v", "configMap": {"name": "conf"}}])),
    "Secret volume": ("Secret", pod(volumes=[{"name": "v", "secret": {"secretName": "conf"}}])),
    "projection": ("Secret", pod(volumes=[{"name": "v", "projected": {"sources": [{"secret": {"name": "conf"}}]}}])),
}


@pytest.mark.parametrize(("kind", "needing"), NEEDS.values(), ids=NEEDS)
def test_what_a_pod_refers_to_comes_along_or_is_named(read, kind, needing):
    data = {"k": "dg==", "blank": None}
    [subject], _ = read(needing, thing(kind, "conf", data=data), thing(kind, "unused"))

    cleaned = {"apiVersion": "v1", "kind": kind, "metadata": {"name": "conf"}, "data": {"k": "dg==", "blank": ""}}
    assert subject.support == [cleaned]
    with pytest.raises(UsageError, match=f"app.yaml:2: Pod web: It needs the {kind} conf"):
        read(needing)


@pytest.mark.parametrize(
    "needing",
    [
        pod(variable("secretKeyRef")),
        pod(volumes=[{"name": "v", "secret": {"secretName": "conf", "items": [{"key": "k", "path": "p"}]}}]),
    ],
)
def test_a_missing_key_is_named(read, needing):
    assert read(needing, thing("Secret", "conf", stringData={"k": "v"}))[0][0].support
    with pytest.raises(UsageError, match="key k of the Secret conf"):
        read(needing, thing("Secret", "conf", stringData={"other": "v"}))


def test_what_is_optional_or_in_every_namespace_may_be_missing(read):
    volumes = [{"name": "ca", "configMap": {"name": "kube-root-ca.crt"}}]
    [subject], _ = read(pod(variable("secretKeyRef", optional=True), volumes=volumes, imagePullSecrets=[{"name": "p"}]))

    assert subject.support == []
    assert "imagePullSecrets" not in subject.pod["spec"]
    assert len(subject.notes) == 2


def test_support_comes_from_the_workloads_own_namespace(read):
    needing = pod(variable("configMapKeyRef"), "shop")
    own, other, unplaced = (thing("ConfigMap", "conf", name, data={"k": str(name)}) for name in ("shop", "blog", None))

    assert read(needing, other, unplaced, own)[0][0].support[0]["data"] == {"k": "shop"}
    assert read(needing, other, unplaced)[0][0].support[0]["data"] == {"k": "None"}
    with pytest.raises(UsageError, match="one in the namespace blog"):
        read(needing, other)


def test_a_service_account_is_cleaned_or_made_up(read):
    bare = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "robot"}}
    dumped = thing("ServiceAccount", "robot", "shop", secrets=[{"name": "robot-token-abcde"}])

    assert read(pod(serviceAccountName="robot"))[0][0].support == [bare]
    assert read(pod(namespace="shop", serviceAccountName="robot"), dumped)[0][0].support == [bare]


def test_the_default_account_is_never_created_but_its_settings_hold(read):
    [subject], _ = read(pod(), thing("ServiceAccount", "default", automountServiceAccountToken=False))
    assert (subject.support, subject.pod["spec"]["automountServiceAccountToken"]) == ([], False)


def test_what_is_left_out_is_noted(read):
    child = pod()
    child["metadata"]["ownerReferences"] = [{"kind": "Deployment", "name": "web"}]
    plain = thing("Pod", "plain", spec={"containers": [APP]})
    meshed = thing("Pod", "meshed", spec=SPEC | {"initContainers": [INIT | {"restartPolicy": "Always"}]})

    subjects, notes = read(thing("Ingress", "s\x1b"), plain, meshed, child, *[workload("Deployment")] * 2)

    assert [each.source for each in subjects] == ["app.yaml:6", "app.yaml:10"]
    assert notes == [
        "app.yaml:2: Ingress 's\\x1b' is left out: initlab does not use this kind.",
        "app.yaml:8: Pod web is left out: it belongs to the Deployment web.",
    ]
    assert [each.name for each in faults_for(subjects[0])] == [
        "recreate the sandbox",
        "kill the sidecar init",
        "restart the kubelet",
    ]


def test_what_is_missing_blocks_only_its_workload_unless_a_role_may_create_it(read):
    needing = pod(variable("secretKeyRef"), volumes=[{"name": "v", "configMap": {"name": "ca"}}])
    role = thing("Role", "maker", rules=[{"resources": ["secrets"], "verbs": ["create"]}])

    assert [len(each.obstacles) for each in read(needing, workload("Job"))[0]] == [2, 0]
    assert read(needing, workload("Job"), role)[0][0].obstacles == [
        "It needs the ConfigMap ca, which is not in the input."
    ]


@pytest.mark.parametrize(("value", "noted"), [("true", True), ("false", False)])
def test_injection_is_noted(read, value, noted):
    asking = pod()
    asking["metadata"]["annotations"] = {"sidecar.istio.io/inject": value, "example.com/injected-by": "x"}

    note = "Containers that a webhook would inject are not tested: sidecar.istio.io/inject."
    assert read(asking)[0][0].notes == [note] * noted


def test_hooks_take_their_turns_and_nothing_follows_one_that_is_checked(application):
    plain = {"containers": [APP]}
    found = application(
        controller("Job", "after", plain, hook="post-install"),
        controller("Job", "test", plain, hook="test"),
        controller("Deployment", "web", SPEC),
        controller("CronJob", "nightly", plain) | {"spec": workload("CronJob")["spec"]},
        service("db", type="NodePort", clusterIP="10.0.0.1", ports=[{"port": 80, "nodePort": 30000}]),
        controller("Job", "second", SPEC, hook="pre-install", weight=10),
        controller("Job", "first", plain, hook="pre-upgrade, pre-install", weight=-5),
    )
    web, _, second = found.checked

    assert [step.name for step in found.steps(web)] == ["first", "second", "db", "web", "after"]
    assert [step.name for step in found.steps(second)] == ["first", "second"]
    assert found.resources[0].manifest["spec"] == {"selector": {"app": "db"}, "ports": [{"port": 80}]}


@pytest.mark.parametrize(
    ("text", "message"),
    [("true", "Write it like"), ("init: true", "no app container or sidecar init"), ("app: true", "a/app, b/app")],
)
def test_an_assertion_names_one_running_container(application, text, message):
    workloads = application(*(controller("Deployment", name, SPEC) for name in "ab")).workloads

    assert astuple(assertions.parse(" b/app:echo a: b", workloads, Secrets()))[1:3] == ("app", "echo a: b")
    assert assertions.parse("b/app: true", workloads, Secrets()).workload is workloads[1]
    with pytest.raises(UsageError, match=message):
        assertions.parse(text, workloads, Secrets())


QUOTED_TEMPLATE = """kind: Pod
metadata: {name: web}
spec:
  initContainers: [{name: init, image: busybox}]
  containers:
    - name: app
      image: "shop:{{ tag }}"
"""

MISTAKES = {
    "no workload": ([thing("Ingress", "web")], "(?s)no workload with an init container in app.yaml.*Ingress web"),
    "quoted template": ([QUOTED_TEMPLATE], "app.yaml:8: .*template"),
    "envsubst": ([pod({"image": "shop:${TAG}"})], "template"),
    "Helm in a variable": ([pod({"env": [{"name": "A", "value": "{{ .Values.a }}"}]})], "template"),
    "number for text": ([pod({"env": [{"name": "A", "value": 80}]})], r"(?s)env\[0\].value must be text.*quotes"),
    "mapping for a list": ([pod(containers=APP)], "spec.containers must be a list"),
    "no image": ([pod({"image": None})], r"spec.initContainers\[0\].image is missing"),
    "no template": ([thing("Deployment", "web", spec={})], "has no spec.template"),
    "no name": ([pod() | {"metadata": {}}], "has no name"),
    "kind in lower case": ([pod() | {"kind": "pod"}], "Write it as Pod"),
    "misspelt volume": ([pod(volumes=[{"name": "v", "configmap": {"name": "a"}}])], "Write it as configMap"),
    "two versions": ([pod(), pod(hostname="a")], "app.yaml:4: Pod web is given twice .* app.yaml:2"),
}


@pytest.mark.parametrize(("objects", "message"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_explained(read, objects, message):
    with pytest.raises(UsageError, match=message):
        read(*objects)


def test_a_script_may_hold_braces_and_variables(read):
    command = ["sh", "-c", "docker inspect -f '{{.Id}}' ${NAME}"]
    assert read(pod({"command": command}))[0][0].pod["spec"]["initContainers"][0]["command"] == command


def test_a_directory_and_standard_input_are_read_together(tmp_path, monkeypatch):
    (tmp_path / "overlays").mkdir()
    (tmp_path / "README.md").write_text("not: [yaml")
    (tmp_path / "conf.yml").write_text(json.dumps(thing("ConfigMap", "conf", data={"k": "v"})))
    (tmp_path / "piped").write_text(json.dumps(pod(variable("configMapKeyRef"))))

    with (tmp_path / "piped").open() as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        found = inputs.read([str(tmp_path), "-"])

    [subject], [note] = found.checked, found.left_out
    assert (subject.source, len(subject.support)) == ("<stdin>:1", 1)
    assert ("overlays" in note.text, note.has_init_containers) == (True, False)


def test_the_count_file_pod_is_taken_as_it_is():
    found = inputs.read([str(bundled("manifests") / "count-file-init.yaml")])
    [subject], notes = found.checked, found.left_out
    assert (subject.kind, subject.name, subject.support, subject.notes, notes) == ("Pod", "count-file-init", [], [], [])


def child_of(kind, owner, name, *inits, **more):
    made = thing("Pod", name, spec=SPEC | {"initContainers": list(inits)}) | more
    made["metadata"]["ownerReferences"] = [{"kind": kind, "name": owner}]
    return made


def test_a_pod_with_an_injected_init_container_is_checked_once_in_place_of_its_owner(application):
    injected = {"name": "injected", "image": "mesh"}
    replicas = controller("ReplicaSet", "web-1", SPEC)
    replicas["metadata"]["ownerReferences"] = [{"kind": "Deployment", "name": "web"}]
    pods = [child_of("ReplicaSet", "web-1", name, INIT, injected) for name in ("web-1-a", "web-1-b")]

    found = application(workload("Deployment"), replicas, *pods)

    deployment, first = found.checked
    assert (str(deployment), str(first)) == ("Deployment web", "Pod web-1-a")
    assert (found.steps(first), found.steps(deployment)) == ([first], [deployment])
    assert [each.has_init_containers for each in found.left_out] == [False, False]


HIDING_PLACES = {
    "Prometheus/p": thing("Prometheus", "p", apiVersion="monitoring.coreos.com/v1", spec={"initContainers": [INIT]}),
    "Rollout/r": controller("Rollout", "r", SPEC | {"containers": [{"name": "a"}]}, apiVersion="argoproj.io/v1"),
}


@pytest.mark.parametrize(("name", "hiding"), HIDING_PLACES.items(), ids=HIDING_PLACES)
def test_init_containers_that_are_left_out_are_a_gap_until_the_user_names_them(application, name, hiding):
    options = Options(1, [], [])

    assert list(gaps(application(pod(), hiding), options)) == [name]
    assert gaps(inputs.read(["app.yaml"], [name.lower()]), options) == {}
    with pytest.raises(UsageError, match="has no workload"):
        inputs.read(["app.yaml"], ["Prometheus/other"])


def test_a_subdirectory_with_init_containers_is_a_gap_until_it_is_named_too(tmp_path):
    (below := tmp_path / "charts/db").mkdir(parents=True)
    (tmp_path / "web.yaml").write_text(json.dumps(pod()))
    (below / "db.YAML").write_text(json.dumps(workload("StatefulSet")))
    options = Options(1, [], [])

    assert list(gaps(inputs.read([str(tmp_path)]), options)) == [str(tmp_path / "charts")]
    assert gaps(inputs.read([str(tmp_path), str(below)]), options) == {}


def test_an_assertion_that_no_checked_workload_meets_is_a_gap(application):
    hook = controller("Job", "migrate", SPEC | {"restartPolicy": "Never"}, hook="pre-install")
    found = application(hook, thing("Pod", "db", spec={"containers": [APP | {"name": "db"}]}))

    options = Options(1, [], [assertions.parse("db: true", found.workloads, Secrets())])

    assert list(gaps(found, options)) == ["--assert 1"]
