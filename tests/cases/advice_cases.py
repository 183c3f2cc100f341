"""The advice for a deleted pod that a sidecar holds up, followed on a kubelet that has the bug. See test_advice.py."""

import pytest

pytestmark = pytest.mark.exclusive


def test_sidecar_sigterm_withheld(apply, api, node, expect):
    pod = apply("sidecar-never-starts.yaml").wait_state("first", "running").wait_for_runs("first", 1)
    pod.delete()
    api.delete(f"pods/{pod.name}", gracePeriodSeconds=1)
    expect.staged(not pod.settle().gone, "a pod that a second delete alone does not end")

    node.restart_kubelet()

    expect.eventually("pod-goes", lambda: pod.gone and not node.containers(pod, state="running"), pod)


def test_sidecar_not_stopped_after_runtime_error(apply, node, expect):
    pod = apply("app-drains-until-go.yaml").wait_running().wait_for_runs("sidecar", 1).wait_for_runs("app", 1)
    pod.delete()
    pod.wait_for_line("app drains")
    node.restart_runtime()
    pod.touch("/ledger/go")
    node.wait_exited(pod, "app")
    expect.staged(node.containers(pod.settle(), "sidecar", "running"), "a sidecar that runs on")

    node.restart_kubelet()

    expect.eventually("pod-goes", lambda: pod.gone, pod)
