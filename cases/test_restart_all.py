"""What the Kubernetes documentation promises of the RestartAllContainers action (KEP-5532)."""

import pytest

pytestmark = [
    pytest.mark.conformance,
    pytest.mark.feature_gates(
        RestartAllContainersOnContainerExits=True, ContainerRestartRules=True, NodeDeclaredFeatures=True
    ),
]

ONE_ROUND = ["first", "sidecar", "second", "app"]


def restart_all_by(container, apply, node, expect):
    pod = apply("restarts-all.yaml").wait_running().wait_for_runs("app", 1)
    sandbox = node.containers(pod, "app")[0].sandbox

    pod.touch(f"/ledger/stop-{container}")

    if expect.eventually("app-restarts", lambda: pod.ready and pod.runs("app") == 2, pod):
        pod.settle()
        expect("all-ran-again-in-order", pod.ledger == ONE_ROUND * 2, pod.ledger)
        expect("sandbox-is-kept", {each.sandbox for each in node.containers(pod)} == {sandbox}, pod)


@pytest.mark.takes(30)
def test_app_exit_restarts_all(apply, node, expect):
    """An app's exit that matches the rule starts the pod again in place, from its first init container.

    https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#restart-all-containers
    """
    restart_all_by("app", apply, node, expect)


@pytest.mark.takes(30)
def test_sidecar_exit_restarts_all(apply, node, expect):
    """A sidecar's exit that matches the rule stops the running app, and starts the pod again in place.

    https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#restart-all-containers
    """
    restart_all_by("sidecar", apply, node, expect)


@pytest.mark.takes(30)
def test_init_exit_restarts_all(apply, expect):
    """An init container's exit that matches the rule runs the earlier init containers again too.

    https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#restart-all-containers
    """
    pod = apply("init-restarts-all.yaml")
    pod.wait_for(lambda: pod.ever_started("first"), "the first init container to run")

    if expect.eventually("app-starts", lambda: pod.ready and pod.runs("app"), pod):
        expect("all-ran-again-in-order", pod.ledger == ["first", "second", "first", "second", "app"], pod.ledger)
