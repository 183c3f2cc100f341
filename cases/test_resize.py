"""What the Kubernetes documentation promises of resizing sidecars and init containers in place (KEP-1287)."""

import pytest

pytestmark = pytest.mark.conformance

LARGER = {"memory": "128Mi"}


def has_larger_limit(pod, container):
    """By the container's own cgroup, once the kubelet reports the new size."""
    status = next(each for each in pod.get()["status"]["initContainerStatuses"] if each["name"] == container)
    if "running" not in status["state"] or status.get("resources", {}).get("limits") != LARGER:
        return False
    script = "cd /sys/fs/cgroup; cat memory.max 2>/dev/null || cat memory/memory.limit_in_bytes"
    return int(pod.exec(container, "sh", "-c", script)) == 128 * 2**20


@pytest.mark.needs("sidecars")
@pytest.mark.takes(20)
def test_sidecar_resizes_in_place(apply, expect):
    """A running sidecar gets a larger memory limit, and nothing is restarted.

    https://kubernetes.io/docs/tasks/configure-pod-container/resize-container-resources/
    """
    pod = apply("resizable-sidecars.yaml").wait_running()

    pod.resize("sidecar", limits=LARGER)

    expect.eventually("limit-is-applied", lambda: has_larger_limit(pod, "sidecar"), pod)
    pod.settle()
    expect("nothing-restarts", sorted(pod.ledger) == ["app", "restarting", "sidecar"], pod)


@pytest.mark.needs("sidecars")
@pytest.mark.takes(20)
def test_sidecar_resize_policy_restarts_it(apply, expect):
    """A sidecar whose resize policy is RestartContainer is restarted with its new limit, and nothing else is.

    https://kubernetes.io/docs/tasks/configure-pod-container/resize-container-resources/#container-resize-policies
    """
    pod = apply("resizable-sidecars.yaml").wait_running()

    pod.resize("restarting", limits=LARGER)

    if expect.eventually("sidecar-restarts", lambda: pod.container("restarting").restarts == 1, pod):
        expect.eventually("limit-is-applied", lambda: has_larger_limit(pod, "restarting"), pod)
    pod.settle()
    expect("nothing-else-restarts", (pod.runs("sidecar"), pod.runs("app")) == (1, 1), pod)


@pytest.mark.takes(20)
def test_init_resizes_in_place(apply, expect):
    """A running init container gets a larger memory limit without a restart, and the pod then starts as usual.

    https://github.com/kubernetes/kubernetes/pull/137352
    """
    pod = apply("resizable-init.yaml").wait_state("init", "running")

    pod.resize("init", limits=LARGER)

    expect.eventually("limit-is-applied", lambda: has_larger_limit(pod, "init"), pod)
    pod.touch("/ledger/go")
    expect.eventually("app-starts", lambda: pod.ready and pod.runs("app"), pod)
    expect("init-ran-once", pod.runs("init") == 1, pod)
