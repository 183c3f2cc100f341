"""The existing provider, against a cluster that the local one started."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from initlab.node_ops.health import kubelet_starts
from initlab.supply import binaries
from initlab.waiting import poll, wait_until
from support.clusters import NEW, OLD, cluster
from support.command import CLOSED_PORT, cells, initlab, results, run
from support.sshd import sshd

pytestmark = pytest.mark.real

CASES = "removed_init_not_rerun,safe_prune_spares_init,init_runs_once,gc_init_not_rerun,all_inits_rerun_after_reboot"


@pytest.fixture(scope="module")
def old():
    with cluster(OLD) as live:
        yield live


@pytest.fixture(scope="module")
def new():
    with cluster(NEW) as live:
        yield live


@pytest.fixture(scope="module")
def ssh(old, tmp_path_factory):
    with sshd(tmp_path_factory.mktemp("ssh"), old.machine.shell) as env:
        yield env


def ours_left(live):
    listing = live.api.get("/api/v1/namespaces", labelSelector="initlab/run")["items"]
    return [each["metadata"]["name"] for each in listing if "deletionTimestamp" not in each["metadata"]]


@pytest.mark.parametrize("way", [[], ["--node-ssh=as-root"], ["--node-ssh=as-operator"]], ids=["pod", "ssh", "sudo"])
def test_finds_the_bug_and_leaves_a_bystander_alone(old, ssh, way, tmp_path):
    with old.namespace("bystander") as (_, apply, recorder):
        bystander = apply("count-file-init.yaml").wait_running()
        before = recorder.look()

        ran = initlab("run", CASES, *old.as_existing, *way, "--out", tmp_path, env=ssh)

        ran.expect(3, f"Using the cluster at {old.api.server}", "node initlab-node", "not done on an existing cluster")
        ran.expect(3, "No clear answer: every cell of")
        assert [each["verdict"] for _, each in sorted(cells(tmp_path).items())] == [
            "skipped",
            "skipped",
            "pass",
            "reproduced",
            "pass",
        ]
        assert (recorder.look(), bystander.runs("init")) == (before, 1)
    assert ours_left(old) == []
    assert next(iter(results(tmp_path)["targets"].values()))["kubelet_sha256"] == old.access.facts.kubelet_sha256


@pytest.mark.parametrize(
    ("host", "phrase"), [("as-guest", "Cannot become root"), ("stranger", "must work without asking for a password")]
)
def test_a_refused_login_is_explained(old, ssh, host, phrase, tmp_path):
    initlab("run", "init_runs_once", *old.as_existing, "--node-ssh", host, "--out", tmp_path, env=ssh).expect(3, phrase)


def test_api_only_cases_run_with_no_node_access(new, tmp_path):
    cases = (
        "init_runs_once,removed_init_not_rerun,app_waits_for_last_init,sidecars_stop_in_reverse,deletion_during_init"
    )
    image = "docker.io/library/busybox:1.35"

    ran = initlab("run", cases, *new.as_existing, "--no-node-access", "--image", image, "--out", tmp_path)

    ran.expect(3, "every cell of removed_init_not_rerun was skipped")
    found = cells(tmp_path)
    assert [found[case]["verdict"] for case in cases.split(",")] == ["pass", "skipped", "pass", "pass", "pass"]
    manifest = (tmp_path / found["init_runs_once"]["evidence"] / "manifest.yaml").read_text()
    assert f"image: {image}" in manifest
    assert "nodeName: initlab-node" in manifest


WAITS_FOR_A_RESTART = """
import pathlib, time

def test_waits(expect):
    here = pathlib.Path(__file__).parent
    (here / "ready").touch()
    while not (here / "restarted").exists():
        time.sleep(0.1)
    expect("looks-right", True)
"""


@pytest.mark.parametrize("way", [[], ["--no-node-access"]], ids=["with the node", "by the API"])
def test_a_kubelet_that_is_restarted_behind_a_cases_back_is_an_error(new, way, tmp_path):
    (tmp_path / "waits.py").write_text(WAITS_FOR_A_RESTART)
    with ThreadPoolExecutor(1) as pool:
        ran = pool.submit(initlab, "run", "waits.py", *new.as_existing, *way, "--case-timeout=200", cwd=tmp_path)
        wait_until(lambda: (tmp_path / "ready").exists() or ran.done(), "the case", 300)
        before = kubelet_starts(new.api, "initlab-node")
        for on in (False, True):
            new.machine.services.switch("kubelet", on)
        wait_until(lambda: kubelet_starts(new.api, "initlab-node") != before, "the kubelet's event")
        (tmp_path / "restarted").touch()

        ran.result().expect(3, "kubelet died during the case")


def test_pod_security_refusal_names_the_way_out(new, tmp_path):
    label = "--namespace-label=pod-security.kubernetes.io/enforce=baseline"

    ran = initlab("run", "init_runs_once,removed_init_not_rerun", *new.as_existing, label, "--out", tmp_path)

    ran.expect(3, "violates PodSecurity", "enforce=privileged", "--node-ssh", "1 pass, 1 skipped")
    ran.expect(3, "every cell of removed_init_not_rerun was skipped")
    assert ours_left(new) == []


def altered(live, directory, *, token=None, server=None):
    config = json.loads(Path(live.access.kubeconfig).read_text())
    config["users"][0]["user"]["token"] = token or config["users"][0]["user"]["token"]
    config["clusters"][0]["cluster"]["server"] = server or live.api.server
    (directory / "kubeconfig").write_text(json.dumps(config))
    return [
        "run",
        "init_runs_once",
        "--provider=existing",
        "--kubeconfig",
        directory / "kubeconfig",
        "--out",
        directory / "o",
    ]


def test_unreachable_server_and_stale_credentials_are_explained(new, tmp_path):
    initlab(*altered(new, tmp_path, server=CLOSED_PORT)).expect(3, "does not answer", "--kubeconfig")
    initlab(*altered(new, tmp_path, token="no-longer-valid")).expect(3, "wrong or have expired")
    initlab(*altered(new, tmp_path), "--node", "other").expect(2, "no Ready Linux node 'other'", "initlab-node")
    initlab(*altered(new, tmp_path), "--context", "other").expect(2, "get-contexts")


def test_missing_permissions_are_named(new, tmp_path):
    accounts, rbac = "/api/v1/namespaces/default/serviceaccounts", "/apis/rbac.authorization.k8s.io/v1"
    named = {"metadata": {"name": "reader"}}
    rule = {"apiGroups": [""], "resources": ["nodes", "pods", "namespaces"], "verbs": ["get", "list", "watch"]}
    subject = {"kind": "ServiceAccount", "name": "reader", "namespace": "default"}
    new.api.request("POST", accounts, named)
    new.api.request("POST", f"{rbac}/clusterroles", named | {"rules": [rule]})
    binding = {"roleRef": {"kind": "ClusterRole", "name": "reader"}, "subjects": [subject]}
    new.api.request("POST", f"{rbac}/clusterrolebindings", named | binding)
    token = new.api.request("POST", f"{accounts}/reader/token", {"spec": {}})["status"]["token"]

    initlab(*altered(new, tmp_path, token=token)).expect(3, "create namespaces", "patch pods", "ClusterRole")


def test_diagnose_reads_a_live_cluster_and_what_kubectl_prints_of_it(old, tmp_path):
    with old.namespace("sick") as (namespace, apply, recorder):
        pod = apply("count-file-init.yaml").wait_running()
        command = ["diagnose", "--kubeconfig", old.access.kubeconfig, "-n", namespace.name]
        initlab(*command).expect(0)

        old.machine.runtime.remove(recorder.look()[0].id)
        pod.settle()

        assert poll(lambda: pod.container("init").exit_code != 0, 30)
        initlab(*command, "--logs").expect(1, "init-rerun-after-removal", "1.21.0", "the count file is there already")
        kubectl = [binaries.kubectl(OLD), *command[1:], f"--cache-dir={tmp_path}/cache"]
        for asked in (["describe", "pods"], ["cluster-info", "dump"], ["cluster-info", "dump", "-o", "yaml"]):
            initlab("diagnose", stdin=run([*kubectl, *asked]).expect(0).out).expect(1, "count-file-init: init-")
        run([*kubectl, "cluster-info", "dump", f"--output-directory={tmp_path}/dump"]).expect(0)
        initlab("diagnose", tmp_path / "dump").expect(1, f"kubelet v{OLD}")


def test_the_upgrade_report_takes_versions_and_workloads_from_a_live_cluster(old):
    with old.namespace("upgrade") as (namespace, apply, _):
        apply("statefulset-two-inits.yaml").wait_pod()
        flags = ["--kubeconfig", old.access.kubeconfig, "-n", namespace.name, "--to", NEW, "--json"]

        told = json.loads(initlab("bugs", *flags).expect(0).out)

    rerun = next(each for each in told["bugs"] if each["id"] == "init-rerun-after-removal")
    assert [(each["version"], each["runtime"]) for each in told["from"]] == [(f"v{OLD}", "containerd")]
    assert (rerun["change"], rerun["exposed"]) == ("fixed", [f"{namespace.name}/StatefulSet/statefulset-two-inits"])
