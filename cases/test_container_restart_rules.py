"""What the Kubernetes documentation promises of a container's own restart policy and rules (KEP-5307)."""

import pytest

pytestmark = [pytest.mark.conformance, pytest.mark.feature_gates(ContainerRestartRules=True)]


def test_init_restart_rule_retries(apply, expect):
    """An init container that exits with a code in its Restart rule runs again, although its pod never restarts.

    https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#container-restart-rules
    """
    pod = apply("init-retried-by-rule.yaml")
    pod.wait_for(lambda: pod.ever_started("init"), "the init container to run")

    if expect.eventually("app-starts", lambda: pod.ready and pod.runs("app"), pod):
        expect("init-ran-twice", pod.ledger == ["init", "init", "app"], pod)


def test_init_restart_rule_ignores_other_codes(apply, expect):
    """An init container that fails with a code outside its Restart rule fails a pod that never restarts.

    https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#container-restart-rules
    """
    pod = apply("init-misses-its-rule.yaml")
    pod.wait_for(lambda: pod.ever_started("init"), "the init container to run")

    expect.eventually("pod-fails", lambda: pod.phase == "Failed", pod)
    pod.settle()
    expect("init-ran-once", pod.container("init").restarts == 0, pod)
    expect("app-never-starts", not pod.ever_started("app"), pod)


def test_init_policy_overrides_pod_policy(apply, expect):
    """An init container with `restartPolicy: Never` is tried once, and fails even a pod that always restarts.

    https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#container-restart-rules
    """
    pod = apply("init-tried-once.yaml")
    pod.wait_for(lambda: pod.ever_started("init"), "the init container to run")

    expect.eventually("pod-fails", lambda: pod.phase == "Failed", pod)
    pod.settle()
    expect("init-ran-once", pod.container("init").restarts == 0, pod)
    expect("app-never-starts", not pod.ever_started("app"), pod)


@pytest.mark.exclusive
def test_static_pod_takes_restart_rules(node, expect):
    """Restart rules work in a static pod as in any other.

    Kubernetes issue 135030: the kubelet validated static pods as if every feature gate were off, and ignored
    the manifest.
    """
    pod = node.offer_static_pod("init-retried-by-rule.yaml")

    if expect("pod-is-accepted", pod is not None, pod or "the kubelet ran a later static pod, but not this one"):
        expect.eventually("app-starts", lambda: pod.ready, pod)
