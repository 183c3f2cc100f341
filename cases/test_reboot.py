"""Reported bugs of init containers when the kubelet restarts or the node reboots."""

import pytest

pytestmark = [pytest.mark.lifecycle, pytest.mark.exclusive]


@pytest.mark.takes(25)
def test_all_inits_rerun_after_reboot(apply, node, expect):
    """After a reboot every init container runs again, in order, before the app.

    Kubernetes issue 124002 read a restartCount of 1 and 0 as a second init container that had been skipped.
    This case counts what the containers wrote.
    """
    pod = apply("two-inits.yaml").wait_running().wait_for_runs("app", 1)

    node.reboot()

    expect.eventually("app-restarts", lambda: pod.runs("app") == 2, pod)
    expect("all-inits-ran-again", pod.ledger == ["first", "second", "app"] * 2, pod.ledger)


@pytest.mark.takes(25)
def test_phase_pending_during_reinit(apply, node, expect):
    """After a reboot, a pod whose init container is running again is Pending.

    Kubernetes issue 126650: the phase stayed Running, on the strength of an app that had died with the node.
    """
    pod = apply("holdable-init.yaml").wait_running()
    pod.touch("/ledger/hold")

    node.reboot()
    pod.wait_for(lambda: pod.container("init").state == "running", "the init container's second run")
    pod.settle()

    expect("phase-is-pending", pod.phase == "Pending", pod)
    expect("app-waits", pod.runs("app") == 1, pod)


@pytest.mark.takes(115)
def test_static_pod_stays_initialized(apply, node, expect):
    """A static pod whose init container was removed is still initialized after a kubelet restart.

    Kubernetes issue 108537: for a static pod the kubelet has no earlier status to go by. It showed Init:0/1
    for ever, with the app running.
    """
    pod = node.add_static_pod("appending-init.yaml").wait_running()

    node.remove_container(pod, "init")
    node.restart_kubelet()
    pod.settle()

    expect("pod-stays-initialized", pod.initialized, pod)
    expect("status-stays-running", pod.status == "Running" and pod.phase == "Running", pod)
    expect("app-ran-once", pod.runs("app") == 1, pod)


@pytest.mark.takes(60)
def test_never_pod_ends_after_sandbox_loss(apply, node, expect):
    """A pod that never restarts, and loses its sandbox between init and app, goes on or fails.

    Kubernetes issue 118321: the kubelet makes no new sandbox for such a pod, and finds no failed container
    either. The pod stays Pending for ever, and so does its Job.
    """
    pod = apply("gated-init-never.yaml").wait_state("init", "running")

    with node.kubelet_down():
        pod.touch("/ledger/go")
        node.wait_exited(pod, "init")
        node.stop_sandbox(pod)

    expect.eventually("pod-moves-on", lambda: pod.ever_started("app") or pod.phase == "Failed", pod)
