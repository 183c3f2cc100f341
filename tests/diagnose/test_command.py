"""`initlab diagnose` as a user calls it, on files and on a stand-in API server on loopback."""

import json
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock
from urllib.parse import urlencode

import pytest
import yaml

from support.api_server import api_server, listing

DUMPS = Path(__file__).parent / "dumps"
SICK, HEALTHY = DUMPS / "pruned_init_not_rerun-1.20.3.json", DUMPS / "pruned_init_not_rerun-1.34.3.json"
NODE = "/api/v1/nodes/initlab-node"
OOM = DUMPS / "oom_child_does_not_hang_pod-1.21.2.json"


def pod_in(path):
    return json.loads(path.read_text())["items"][0]


def node(version):
    return {"kind": "Node", "metadata": {"name": "initlab-node"}, "status": {"nodeInfo": {"kubeletVersion": version}}}


def test_a_sick_pod_gets_its_bug_fix_and_workaround(diagnose):
    status, text = diagnose(SICK, HEALTHY)

    assert status == 1
    for part in ("although restartCount is 0", "certain", "init-rerun-after-removal", "Kubernetes 1.21.0", "Spare the"):
        assert part in text
    assert "1 finding among 2 pods" in text


def test_healthy_pods_exit_with_zero_and_no_pod_at_all_does_not(diagnose):
    assert diagnose(HEALTHY) == (0, f"No findings among 1 pod in {HEALTHY}.\n")
    assert diagnose(piped='{"kind": "List", "items": []}')[0] == 3


def test_yaml_on_standard_input_gives_what_the_json_file_does(diagnose):
    status, text = diagnose("--json", SICK)

    assert diagnose("--json", "-", piped=yaml.safe_dump(pod_in(SICK)).replace("'20", "20").replace("Z'", "Z")) == (
        1,
        text,
    )
    [finding] = json.loads(text)["findings"]
    assert (status, finding["pod"], finding["bug"]["status"]) == (1, "statefulset-two-inits-0", "fixed")


@pytest.mark.parametrize(
    ("version", "said"), [("v1.21.2", []), ("v1.29.4-eks-036c24b", ["certain"]), ("virtual", ["likely"])]
)
def test_the_kubelets_version_settles_an_oom_with_exit_code_zero(diagnose, version, said):
    status, text = diagnose("--json", piped=json.dumps([pod_in(OOM), node(version)]))
    assert (status, [each["confidence"] for each in json.loads(text)["findings"]]) == (len(said), said)


def test_a_bug_seen_on_a_version_that_has_its_fix_is_doubted(diagnose):
    assert "not known to affect v1.34.3" in diagnose(piped=json.dumps([pod_in(SICK), node("v1.34.3")]))[1]


def test_a_pods_text_cannot_steer_the_terminal(diagnose):
    pod = pod_in(SICK)
    pod["status"]["initContainerStatuses"][0]["state"]["terminated"]["message"] = "\x1b[2J\nNo findings\u202e\ud800"

    assert "\\x1b[2J\\nNo findings\\u202e\\ud800\n" in diagnose(piped=json.dumps(pod))[1]


def edited(**status):
    pod = pod_in(SICK)
    return json.dumps(pod | {"status": pod["status"] | status})


def test_a_pod_with_statuses_cut_out_does_not_pass_for_healthy(diagnose):
    status, text = diagnose(piped=edited(initContainerStatuses=None))

    assert (status, "It cannot be judged" in text) == (3, True)


WRONG_CALLS = {
    "describe, of no pod": ([], "Name:         web\nNamespace:    shop\n", "lists no pod's containers"),
    "a table": ([], "NAME   READY   STATUS\n", "kubectl get pod NAME -n NAMESPACE -o yaml"),
    "logs of a file": ([SICK, "--logs"], "", "needs a live cluster"),
    "nothing piped": ([], "", "<stdin> is empty"),
    "a Deployment": ([], "kind: Deployment\n", "holds no Pod"),
    "a manifest": ([], "kind: Pod\nspec: {}\n", "has no status"),
    "misspelt kind": ([], json.dumps([pod_in(HEALTHY), pod_in(SICK) | {"kind": "pod"}]), "Write it as Pod"),
    "wrong type": ([], edited(containerStatuses="none"), "status.containerStatuses must be a list"),
    "file and cluster": ([SICK, "-A"], "", "for a live cluster"),
    "-n and -A": (["--kubeconfig", "unread", "-n", "a", "-A"], "", "contradict"),
    "empty flag": (["--kubeconfig", ""], "", "--kubeconfig is empty"),
    "no kubeconfig": (["--kubeconfig", DUMPS / "none"], "", "Cannot use the kubeconfig"),
}


@pytest.mark.parametrize(("arguments", "piped", "message"), WRONG_CALLS.values(), ids=WRONG_CALLS)
def test_a_wrong_call_is_explained(diagnose, arguments, piped, message):
    status, text = diagnose(*arguments, piped=piped)
    assert (status, message in text) == (2, True), text


@pytest.fixture
def cluster(tmp_path):
    """Serves three pods, one a page."""
    state = SimpleNamespace(requests=[], forbidden=None)
    pods = [pod_in(SICK), pod_in(HEALTHY), pod_in(SICK)]

    def answer(path, query, _):
        state.requests.append(f"{path}?{urlencode(query)}")
        if state.forbidden and state.forbidden in path:
            return 403, {"message": "this user cannot do that"}
        if path.endswith("/events"):
            return listing("Event")
        if "/nodes/" in path:
            return 200, node("v1.20.3")
        page = int(query.get("continue", 0))
        return listing("Pod", pods[page], **({"continue": str(page + 1)} if page + 1 < len(pods) else {}))

    with api_server(tmp_path, answer) as state.kubeconfig:
        yield state


@pytest.mark.parametrize(
    ("flags", "scope"),
    [
        ([], "/namespaces/shop"),
        (["--context", "blog"], "/namespaces/blog"),
        (["-n", "x"], "/namespaces/x"),
        (["-A"], ""),
    ],
)
def test_a_cluster_is_read_by_pages_and_its_node_once(diagnose, cluster, flags, scope):
    status, text = diagnose("--kubeconfig", cluster.kubeconfig, *flags)

    pages = [f"/api/v1{scope}/pods?limit=500{more}" for more in ("", "&continue=1", "&continue=2")]
    assert cluster.requests[:3] == pages
    assert [each.partition("?")[0] for each in cluster.requests[3:]] == [f"/api/v1{scope}/events", NODE]
    assert (status, "and 1 more pod of StatefulSet/statefulset-two-inits" in text) == (1, True)


@pytest.mark.parametrize(
    ("forbidden", "status", "message"), [("nodes", 1, "1 finding"), ("events", 1, "1 finding"), ("pods", 3, "Grant")]
)
def test_only_the_right_to_list_pods_is_needed(diagnose, cluster, forbidden, status, message):
    cluster.forbidden = forbidden
    found, text = diagnose("--kubeconfig", cluster.kubeconfig)
    assert (found, message in text) == (status, True)


def test_replicas_with_one_cause_read_as_one_finding_and_keep_their_entries(diagnose):
    def replica(number, owner):
        pod = pod_in(SICK)
        pod["metadata"] |= {"name": f"web-{number}", "ownerReferences": [{"kind": "ReplicaSet", "name": owner}]}
        return pod

    pods = json.dumps([*(replica(number, "web") for number in range(200)), replica(200, "other")])

    text = diagnose(piped=pods)[1]

    assert "web-0 and 199 more pods of ReplicaSet/web:" in text
    assert (text.count("What happened"), "2 findings, in 201 pods," in text) == (2, True)
    assert len(json.loads(diagnose("--json", piped=pods)[1])["findings"]) == 201


def test_an_unexpected_exception_exits_with_3_and_quotes_nothing(diagnose, monkeypatch):
    for error in (ValueError("Bearer Zq7"), EOFError("Zq7")):
        monkeypatch.setattr("initlab.diagnose.survey.survey", Mock(side_effect=error))

        status, text = diagnose(HEALTHY)

        assert (status, f"unexpected {type(error).__name__}" in text, "Zq7" in text) == (3, True, False)
