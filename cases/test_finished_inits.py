"""Reports on init containers that have finished, and should be left in peace."""

import pytest

pytestmark = pytest.mark.lifecycle


def test_init_image_change_does_not_restart(apply, expect):
    """Changing the image of a finished init container restarts nothing.

    Kubernetes issue 88886: the documentation used to say that the pod restarts. It does not, and now the
    documentation says so.
    """
    pod = apply("appending-init.yaml").wait_running()

    pod.change_image("init")
    pod.settle()

    expect("init-ran-once", pod.runs("init") == 1, pod)
    expect("app-ran-once", pod.runs("app") == 1, pod)
    expect("pod-stays-ready", pod.ready, pod)


@pytest.mark.takes(20)
def test_init_removed_while_next_runs(apply, node, expect):
    """Removing the first init container while the second runs does not make the first run again.

    Kubernetes pull request 51644: before 1.8 the kubelet looked for each init container in turn, and started
    over when its garbage collector had taken one.
    """
    pod = apply("second-init-gated.yaml").wait_state("second", "running")

    node.remove_container(pod, "first")
    pod.settle()

    expect("status-keeps-count", pod.status == "Init:1/2", pod)
    pod.touch("/ledger/go")
    expect.eventually("app-starts", lambda: pod.runs("app"), pod)
    pod.settle()
    expect("init-ran-once", pod.runs("first") == pod.runs("second") == 1, pod)
