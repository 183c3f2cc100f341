"""What the Kubernetes documentation promises of init containers under pod-level resources (KEP-2837)."""

import pytest

pytestmark = [pytest.mark.conformance, pytest.mark.feature_gates(PodLevelResources=True)]


def test_pod_limit_holds_for_init(apply, expect):
    """An init container with no memory limit of its own cannot outgrow the pod's.

    https://kubernetes.io/docs/tasks/configure-pod-container/assign-pod-level-resources/
    """
    pod = apply("pod-limit-oom-init.yaml").wait_finished()

    expect("init-is-killed", pod.container("init").exit_code == 137, pod)
    expect("pod-fails", pod.phase == "Failed", pod)


@pytest.mark.takes(2)
def test_init_cannot_exceed_pod_request(apply, expect):
    """The API server refuses a pod whose init container requests more than the pod as a whole.

    https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/#pod-level-resource-specification
    """
    refusal = apply.refusal("init-exceeds-pod-request.yaml")

    expect("pod-is-refused", "aggregate container requests" in refusal, refusal or "it was accepted")
