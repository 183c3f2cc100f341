"""What the Kubernetes documentation promises of init containers that fail, hang or are cut short."""

from itertools import pairwise

import pytest

pytestmark = pytest.mark.conformance

# The fourth run comes after back-offs of 10 and 20 s, and some syncs.
BEYOND_THIRD_RETRY = 90


def expect_blamed(pod, names, expect):
    condition = pod.condition("Initialized")
    told = condition.get("status"), condition.get("reason"), condition.get("message")
    right = "False", "ContainersNotInitialized", f"containers with incomplete status: [{names}]"
    expect("condition-names-the-inits", told == right, condition)


@pytest.mark.takes(60)
def test_failed_init_retried_under_always(apply, expect):
    """Under `Always` a failed init container is retried until it succeeds, and all after it wait.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#understanding-init-containers
    """
    pod = apply("init-always-fails.yaml")
    pod.wait_for(lambda: pod.ever_started("first"), "the first run")

    expect.eventually("init-is-retried", lambda: pod.container("first").restarts >= 3, pod, BEYOND_THIRD_RETRY)
    pod.settle()

    waiting = {(pod.container(name).state, pod.container(name).reason) for name in ("second", "app")}
    expect("the-rest-waits", waiting == {("waiting", "PodInitializing")} and not pod.ever_started("second"), pod)
    expect("pod-stays-pending", {each.phase for each in pod.history} == {"Pending"}, pod)
    expect_blamed(pod, "first second", expect)


@pytest.mark.takes(60)
def test_failed_init_backs_off(apply, node, expect):
    """The retries of a failed init container come after 10 s, then 20 s, and so on. The first may come at once.

    https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#restart-policy
    """
    pod = apply("init-always-fails.yaml").wait_for_runs("first", 1)

    pod.wait_for(lambda: len(pod.read("/ledger/times").split()) >= 4, "four runs", 2 * BEYOND_THIRD_RETRY)

    gaps = [round(b - a, 1) for a, b in pairwise(map(float, pod.read("/ledger/times").split()))]
    # Only lower limits, as a busy node is always later. Some kubelets round a container's end to the second.
    expect("retries-back-off", gaps[1] >= 9 and gaps[2] >= 19, f"seconds between runs: {gaps}")


@pytest.mark.takes(25)
def test_failed_init_retried_under_on_failure(apply, expect):
    """Under `OnFailure` a failed init container is retried, and the pod goes on once it succeeds.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#detailed-behavior
    """
    pod = apply("init-fails-once.yaml")
    pod.wait_for(lambda: pod.ever_started("init"), "the first run")

    if expect.eventually("pod-succeeds", lambda: pod.phase == "Succeeded", pod, within=60):
        expect("init-ran-twice", pod.logs("app") == "init\ninit\n", pod)
        expect("restart-counted", pod.container("init").restarts == 1, pod)


def test_failed_init_fails_pod_under_never(apply, expect):
    """Under `Never` a failed init container fails the whole pod, and the app never runs.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#understanding-init-containers
    """
    pod = apply("second-init-fails.yaml").wait_state("second", "terminated")

    expect.eventually("pod-fails", lambda: pod.phase == "Failed", pod)
    pod.settle()

    expect("exit-codes-kept", [pod.container(name).exit_code for name in ("first", "second")] == [0, 3], pod)
    expect("no-retry", pod.container("second").restarts == 0, pod)
    expect("app-never-ran", not pod.ever_started("app"), pod)
    expect_blamed(pod, "second", expect)


def test_failed_init_tells_why(apply, expect):
    """The log and the termination message of a failed init container can be read.

    https://kubernetes.io/docs/tasks/debug/debug-application/debug-init-containers/
    """
    pod = apply("second-init-fails.yaml").wait_finished()

    expect("log-kept", pod.logs("second") == "no database\n", pod)
    expect("message-kept", pod.container("second").message == "the database is down", pod)


@pytest.mark.takes(20)
def test_unpullable_init_image_holds_pod(apply, expect):
    """An init container whose image cannot be pulled keeps the pod Pending, says why, and holds back the app.

    https://kubernetes.io/docs/concepts/containers/images/#imagepullbackoff
    """
    pod = apply("init-image-missing.yaml")

    expect.eventually("status-tells-why", lambda: pod.status in ("Init:ErrImagePull", "Init:ImagePullBackOff"), pod)
    pod.settle()

    expect("pod-stays-pending", pod.phase == "Pending" and not pod.initialized, pod)
    expect("app-never-ran", not pod.ever_started("app"), pod)


@pytest.mark.takes(20)
def test_pod_deadline_covers_init(apply, expect):
    """A pod's activeDeadlineSeconds includes the time that its init containers take.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#detailed-behavior
    """
    pod = apply("gated-init-never.yaml").wait_state("init", "running")

    pod.patch({"spec": {"activeDeadlineSeconds": 1}})  # only now, or it might pass before init has begun

    expect.eventually("pod-fails", lambda: pod.phase == "Failed", pod)
    pod.settle()
    expect("deadline-is-the-reason", pod.get()["status"].get("reason") == "DeadlineExceeded", pod)
    expect("app-never-ran", not pod.ever_started("app"), pod)


@pytest.mark.takes(25)
def test_deletion_during_init(apply, expect):
    """Deleting a pod sends SIGTERM to its running init container, and no app starts even if that exits with 0.

    https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination
    """
    pod = apply("init-ends-on-sigterm.yaml").wait_state("init", "running").wait_for_runs("init", 1)

    pod.delete()

    if expect.eventually("init-gets-sigterm", lambda: not pod.gone and "init got TERM" in pod.ledger, pod):
        pod.touch("/ledger/go")
        expect.eventually("pod-goes-before-its-grace-ends", lambda: pod.gone, pod, within=90)
    pod.settle()
    expect("app-never-ran", not pod.ever_started("app"), pod)
