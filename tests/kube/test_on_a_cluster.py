"""What cases can ask of a real cluster's API, and the ways to it."""

import json
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from initlab.errors import UsageError
from initlab.kube.api import Api
from support.clusters import NEW, cluster
from support.command import CLOSED_PORT, cells, initlab
from support.proxies import LOGIN, proxy_to

pytestmark = pytest.mark.real

NAME = "cluster.invalid"
CASES = """
import pytest

def test_evicts(apply, api, expect):
    pod = apply("appending-init.yaml").wait_running()
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name}}
    api.post(f"pods/{pod.name}/eviction", eviction)
    expect.eventually("pod-goes", lambda: pod.gone, pod)

def test_secret(api, expect):
    api.post("secrets", {"metadata": {"name": "s"}, "stringData": {"key": "correct-horse-battery"}})
    expect("is-listed", len(api.get("secrets")["items"]) == 1, f"correct-horse-battery {api.get('secrets/s')}")

def test_resize_of_storage(apply, expect):
    apply("resizable-sidecars.yaml").resize("sidecar", limits={"ephemeral-storage": "1Gi"})

@pytest.mark.feature_gates(NoSuchGate=True)
def test_unknown_gate(expect):
    expect("ran", True)

@pytest.mark.feature_gates(MemoryQoS=True)
def test_gate_that_is_off(api, expect):
    expect("is-on", api.get(f"/api/v1/nodes/{api.node}/proxy/configz")["kubeletconfig"]["featureGates"]["MemoryQoS"])

@pytest.mark.feature_gates(PodLevelResources=True)
def test_gate_that_is_on(expect):
    expect("ran", True)
"""


@pytest.fixture(scope="module")
def live():
    with cluster(NEW) as started:
        yield started


@pytest.fixture
def cases(tmp_path):
    (tmp_path / "mine.py").write_text(CASES)
    return tmp_path / "mine.py"


def told(out):
    return {case: f"{each['verdict']}: {each['detail']}" for case, each in cells(out).items()}


def test_the_users_cluster_is_asked_for_its_gates_and_takes_any_call(live, cases, tmp_path):
    initlab("run", cases, *live.as_existing, "--no-node-access", "--out", tmp_path / "out").expect(3)

    found = told(tmp_path / "out")
    assert [found[case][:5] for case in ("evicts", "secret", "gate_that_is_on")] == ["pass:"] * 3
    assert found["resize_of_storage"].startswith("error: The API server refused PATCH")
    assert found["unknown_gate"].endswith("NoSuchGate=true, and the API server does not list it.")
    assert found["gate_that_is_off"].endswith("MemoryQoS=true, and the API server has it off.")
    stored = "".join(path.read_text() for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert ("horse-battery" in stored, "Y29ycmVjdC1ob3JzZS" in stored) == (False, False)


def test_a_case_gets_a_cluster_with_its_gates_or_the_reason_why_not(cases, tmp_path):
    flags = ["-k", "gate", f"--kube={NEW}", "--feature-gates=PodLevelResources=false"]

    initlab("run", cases, *flags, "--out", tmp_path / "out").expect(0)

    found = told(tmp_path / "out")
    assert found["gate_that_is_off"].startswith("pass")
    assert found["unknown_gate"].startswith("skipped: This target lacks a feature that the case needs. kube-apiserver")
    assert found["gate_that_is_on"].endswith("--feature-gates says otherwise.")


def test_an_unknown_gate_of_the_users_own_is_an_error(cases, tmp_path):
    flags = ["-k", "unknown_gate", f"--kube={NEW}", "--feature-gates=NoSuchGate=true", "--out", tmp_path / "out"]

    initlab("run", cases, *flags).expect(3, "does not take the feature gate NoSuchGate")


@pytest.fixture(scope="module")
def pod(live):
    with live.namespace() as (_, apply, _):
        yield apply("appending-init.yaml").wait_running()


@pytest.fixture
def monkeypatch(monkeypatch):
    """With none of this machine's proxies."""
    for name in ("https_proxy", "no_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return monkeypatch


def far_away(live, directory, **more):
    config = json.loads(Path(live.access.kubeconfig).read_text())
    config["clusters"][0]["cluster"] |= {"server": f"https://{NAME}:6443", "tls-server-name": "127.0.0.1", **more}
    (directory / "kubeconfig").write_text(json.dumps(config))
    return str(directory / "kubeconfig")


def use(api, pod):
    return api.get(pod.path)["kind"], api.execute(pod.path, "app", ["head", "-c", "2"], b"hi")


def test_loopback_is_never_reached_through_the_environments_proxy(live, pod, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", CLOSED_PORT)

    assert use(Api(live.access.kubeconfig), pod) == ("Pod", b"hi")


@pytest.mark.parametrize("scheme", ["http", "socks5"])
@pytest.mark.parametrize("named_in", ["environment", "kubeconfig"])
def test_calls_and_exec_both_go_through_the_proxy(live, pod, tmp_path, monkeypatch, scheme, named_in):
    with proxy_to(urlsplit(live.api.server).port) as (port, asked):
        url = f"{scheme}://{LOGIN}@127.0.0.1:{port}"
        monkeypatch.setenv("HTTPS_PROXY", url if named_in == "environment" else CLOSED_PORT)
        api = Api(far_away(live, tmp_path, **({"proxy-url": url} if named_in == "kubeconfig" else {})))

        assert use(api, pod) == ("Pod", b"hi")

    assert asked == [NAME, NAME]


def test_a_proxy_of_an_unknown_kind_is_named(live, tmp_path):
    with pytest.raises(UsageError, match="is a ftp:// one"):
        Api(far_away(live, tmp_path, **{"proxy-url": "ftp://127.0.0.1:1"}))


def test_a_watch_that_is_cut_resumes_from_a_bookmark(live, monkeypatch):
    monkeypatch.setattr(live.api, "watch", partial(live.api.watch, timeoutSeconds=4))
    with live.namespace("quiet") as (quiet, _, _), live.namespace("busy") as (busy, apply, _):
        began = int(quiet._watch._version)

        apply("canary.yaml").wait_finished()
        quiet.wait(lambda: int(quiet._watch._version) > began, "a bookmark", 30)

        assert (quiet.recorder.snapshots, len(busy.recorder.latest)) == ([], 1)
