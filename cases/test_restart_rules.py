"""What the Kubernetes documentation promises about when init containers run again, and when not."""

import pytest

pytestmark = pytest.mark.conformance


def expect_undisturbed(pod, expect):
    pod.settle()
    expect("init-ran-once", pod.runs("init") == 1, pod)
    expect("app-ran-once", pod.runs("app") == 1, pod)
    expect.eventually("pod-is-ready", lambda: pod.initialized and pod.ready, pod)


@pytest.mark.takes(20)
def test_app_restart_does_not_rerun_init(apply, expect):
    """An app that exits is restarted without its init container.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#pod-restart-reasons
    """
    pod = apply("app-exits-on-signal.yaml").wait_running()

    pod.touch("/ledger/stop")

    expect.eventually("app-restarts", lambda: pod.container("app").restarts == 1 and pod.ready, pod)
    pod.settle()
    expect("init-ran-once", pod.runs("init") == 1, pod)


@pytest.mark.exclusive
@pytest.mark.takes(20)
def test_kubelet_restart_does_not_rerun_init(apply, node, expect):
    """Restarting the kubelet restarts no container. It is not among the reasons for a pod to restart.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#pod-restart-reasons
    """
    pod = apply("count-file-init.yaml").wait_running()

    node.restart_kubelet()

    expect_undisturbed(pod, expect)


@pytest.mark.exclusive
@pytest.mark.takes(20)
def test_runtime_restart_does_not_rerun_init(apply, node, expect):
    """Restarting the runtime, which leaves its containers running, does not make init run again either.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#pod-restart-reasons
    """
    pod = apply("count-file-init.yaml").wait_running()

    node.restart_runtime()

    expect_undisturbed(pod, expect)


@pytest.mark.takes(20)
def test_sandbox_loss_reruns_inits(apply, node, expect):
    """When the pod's sandbox stops, all its init containers run again, in order, before the app.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#pod-restart-reasons
    """
    pod = apply("two-inits.yaml").wait_running().wait_for_runs("app", 1)

    node.stop_sandbox(pod)

    expect.eventually("app-is-back", lambda: pod.ledger[3:] and pod.ledger[-1] == "app" and pod.runs("first") > 1, pod)
    expect("all-inits-ran-again", pod.ledger[-3:] == ["first", "second", "app"], pod.ledger)
