"""Cases that go wrong on purpose, each in its own way. test_trust.py runs them."""

import os
import signal
import time
from contextlib import contextmanager

import pytest

from initlab import waiting
from initlab.cases import test_removal


def send(node, number, daemon):
    node._machine.shell.run(["busybox", "kill", f"-{int(number)}", str(node._machine.services.pid(daemon))])


@contextmanager
def patient_for(seconds):
    """Cut the usual two minutes short, where they are certain to run out."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(waiting, "_scale", seconds / 120)
        yield


def test_removal_is_a_no_op(apply, node, expect, monkeypatch):
    monkeypatch.setattr(node._runtime, "remove", lambda container: None)
    test_removal.test_removed_init_not_rerun(apply, node, expect)


@pytest.mark.exclusive
@pytest.mark.takes(80)
def test_kubelet_freezes_after_the_fault(apply, node, expect, monkeypatch):
    remove = node.remove_container
    monkeypatch.setattr(node, "remove_container", lambda *to: (remove(*to), send(node, signal.SIGSTOP, "kubelet")))
    test_removal.test_removed_init_not_rerun(apply, node, expect)


@pytest.mark.exclusive
@pytest.mark.parametrize("manifest", ["job-with-sidecar", "cronjob-fails-at-once"])
def test_controller_manager_freezes(apply, node, expect, manifest):
    apply("canary.yaml")
    send(node, signal.SIGSTOP, "kube-controller-manager")
    workload = apply(f"{manifest}.yaml")
    with patient_for(30):
        expect.eventually("makes-a-pod", lambda: workload.pods, workload, within=1)


@pytest.mark.parametrize("manifest", ["job-stuck-init", "cronjob-fails-at-once", "statefulset-two-inits"])
def test_controller_manager_works(apply, expect, manifest):
    expect.eventually("never-holds", lambda: False, apply(f"{manifest}.yaml"), within=1)


@pytest.mark.exclusive
def test_daemon_is_restarted_unseen(node, expect):
    expect("looks-right", True)
    for on in (False, True):
        node._machine.services.switch("kube-scheduler", on)


@pytest.mark.exclusive
def test_created_is_not_started(apply, node, expect):
    hold = node.cri_proxy().hold("StartContainer", "init")
    pod = apply("appending-init.yaml")
    hold.wait_hit()
    node.restart_kubelet()  # the new one reports the container that the old one created
    pod.wait_for(lambda: pod.container("init").id, "the created container's id")
    expect("not-started", not pod.ever_started("init"), pod)


@pytest.mark.exclusive
@pytest.mark.parametrize("daemon", ["etcd", "kube-apiserver", "containerd"])
def test_daemon_dies(apply, node, expect, daemon):
    pod = apply("count-file-init.yaml").wait_running()
    expect("looks-right", pod.ready, pod)
    send(node, signal.SIGKILL, daemon)
    pod.wait_for(lambda: node._machine.services.pid(daemon) is None, "its death")


@pytest.mark.exclusive
@pytest.mark.takes(1)
def test_proxy_rule_never_hits(apply, node, expect):
    node.cri_proxy().fail("RemoveContainer", "absent")
    expect("looks-right", True)


@pytest.mark.exclusive
@pytest.mark.takes(2)
def test_proxy_delays_and_holds(apply, node, expect):
    proxy = node.cri_proxy()
    delay, hold = proxy.delay("CreateContainer", "init", seconds=3), proxy.hold("StartContainer", "app")
    pod = apply("appending-init.yaml")
    delay.wait_hit()
    hold.wait_hit()
    asked = next(note.time for note in pod._namespace.recorder.notes if note.kind == "fault")
    expect("delayed", node.containers(pod, "init")[0].created >= asked + 3)
    time.sleep(1)
    expect("held", [each.state for each in node.containers(pod, "app")] == ["created"])
    hold.release()
    expect.eventually("released", lambda: pod.ready, pod)


@pytest.mark.takes(50)
@pytest.mark.parametrize("last", ["4", "9999"])
def test_slow_job(apply, expect, last):
    """Its inits together take far longer than the deadline and the proof."""
    naps = [
        {"name": f"nap-{number}", "image": "busybox:1.35", "command": ["sleep", seconds]}
        for number, seconds in enumerate(["4", "4", "4", "4", "4", last, "0"])
    ]
    spec = {"restartPolicy": "Never", "initContainers": naps[:-1], "containers": naps[-1:]}
    job = apply(
        {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "slow"}, "spec": {"template": {"spec": spec}}}
    )
    expect.eventually("job-ends", lambda: job.outcome, job, within=8)


def test_unmarked_disturbance(node, expect):
    node.restart_kubelet()


def test_worker_dies(expect):
    expect("looks-right", True)
    os.kill(os.getpid(), signal.SIGKILL)


def test_checks_nothing(apply):
    apply("canary.yaml")


def test_raises(expect):
    expect("looks-wrong", False)
    raise KeyError("typo")


def test_bare_assert_holds(apply):
    assert apply("canary.yaml").name


def test_bare_assert_fails(apply):
    assert apply("canary.yaml").name == "another"


def test_prints_a_secret(apply, expect):
    apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"key": "hunter" + "2222"}})
    printer = {"name": "app", "image": "busybox:1.35", "command": ["env"], "envFrom": [{"secretRef": {"name": "s"}}]}
    spec = {"restartPolicy": "Never", "containers": [printer]}
    pod = apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "printer"}, "spec": spec}).wait_finished()
    expect("quiet", "key=" not in pod.logs("app"), pod.logs("app"))
    print(pod.logs("app"))
    assert pod.logs("app").partition("key=")[2][:9] == "what pytest would compare it with"


def test_node_is_given_up_on(apply, api, expect):
    """The status is changed as the controller manager changes it when a node has been silent for 40 s."""
    pod = apply("appending-init.yaml").wait_running()
    api.patch(f"pods/{pod.name}/status", {"status": {"conditions": [{"type": "Ready", "status": "False"}]}})
    pod.wait_for(lambda: any(each.given_up_on for each in pod.history), "it to show")

    expect("pod-stays-ready", False, pod)
