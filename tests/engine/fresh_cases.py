"""Cases that read or wait just after a fault, or against a deadline. test_fresh.py runs them."""

import time

import pytest

from support.manifests import container, spec, thing


def box(name, script="sleep 86400 & wait", on_term="exit 0", **fields):
    made = container(name, f"trap '{on_term}' TERM; echo {name} >> /ledger/runs; {script}", **fields)
    return made | {"volumeMounts": [{"name": "ledger", "mountPath": "/ledger"}]}


def pod_of(*inits, app=None, **rest):
    made = spec(*inits, app=app or box("app"), **rest) | {"volumes": [{"name": "ledger", "emptyDir": {}}]}
    return thing("Pod", "fresh", spec=made) | {"metadata": {"name": "fresh"}}


ONCE = pod_of(box("init", "mkdir /ledger/once"))
DEAF = box("app", "while :; do sleep 86400 & wait || :; done", on_term=":")


@pytest.mark.takes(70)
def test_pod_that_cannot_recover(apply, api, node, expect):
    pod = apply(ONCE).wait_running()
    node.stop_sandbox(pod)

    conditions = api.get(f"pods/{pod.name}")["status"]["conditions"]
    expect("api-is-fresh", {each["type"]: each["status"] for each in conditions}["Ready"] == "False")
    expect("plain-read-is-fresh", not pod.ready, pod)
    expect.eventually("recovers", lambda: pod.ready, pod, within=15)


def test_waits_are_for_the_second_run(apply, node, expect):
    pod = apply(pod_of(box("init", "sleep 2"))).wait_for_line("app").wait_running()

    node.stop_sandbox(pod)
    expect("by-state", pod.wait_state("app", "running").container("app").restarts == 1, pod)
    pod.wait_for_runs("app", 2)
    node.stop_sandbox(pod)
    expect("by-line", pod.wait_for_line("init").runs("init") == 3, pod)


def test_owner_is_read_after_its_controller(apply, node, expect):
    labels = {"app": "fresh"}
    template = {"metadata": {"labels": labels}, "spec": ONCE["spec"]}
    made = {"metadata": {"name": "fresh"}, "spec": {"selector": {"matchLabels": labels}, "template": template}}
    owner = apply({"apiVersion": "apps/v1", "kind": "ReplicaSet", **made})
    owner.wait_for(lambda: owner.get()["status"].get("readyReplicas"), "a ready replica")

    node.stop_sandbox(owner.pods[0])

    expect("no-replica-is-ready", not owner.get()["status"].get("readyReplicas"), owner)


@pytest.mark.exclusive
def test_status_is_read_while_the_kubelet_is_down(apply, node, expect):
    pod = apply(ONCE).wait_running()
    with node.kubelet_down():
        node.kill_container(pod, "app")
        expect("ready", pod.ready, pod)


@pytest.mark.takes(50)
@pytest.mark.parametrize(("grace", "limit"), [(2, 60), (90, 5)])
def test_goes_within(apply, expect, grace, limit):
    pod = apply(pod_of(app=DEAF, terminationGracePeriodSeconds=grace)).wait_for_line("app")
    pod.delete()
    expect.within("goes", lambda: pod.gone, limit)


def test_true_just_after_the_limit(expect):
    began = time.monotonic()
    expect.within("late", lambda: time.monotonic() > began + 1.3, 1)


def test_true_only_once_the_proof_has_ended(apply, expect, monkeypatch):
    pod, proofs = apply(ONCE).wait_running(), []
    monkeypatch.setattr(pod, "settle", lambda: proofs.append(type(pod).settle(pod)))
    expect.eventually("late", lambda: bool(proofs), pod, within=3)


@pytest.mark.takes(90)
@pytest.mark.parametrize("fault", [False, True])
def test_settle_during_a_hook(apply, node, expect, fault):
    hook = {"postStart": {"exec": {"command": ["sh", "-c", "echo hook >> /ledger/runs; sleep 3600"]}}}
    proxy = box("proxy", lifecycle=hook, restartPolicy="Always")
    pod = apply(pod_of(box("init", "true"), proxy, terminationGracePeriodSeconds=3)).wait_for_line("hook")
    if fault:
        node.remove_container(pod, "init")
    pod.settle()
    expect("app-waits", pod.runs("app") == 0, pod)
