"""What the Kubernetes documentation promises of sidecars."""

import pytest

pytestmark = [pytest.mark.conformance, pytest.mark.needs("sidecars")]


@pytest.mark.takes(20)
def test_sidecars_start_in_order(apply, expect):
    """What follows a sidecar starts only once that has passed its startup probe, and then runs beside it.

    https://kubernetes.io/docs/concepts/workloads/pods/sidecar-containers/#sidecar-containers-and-pod-lifecycle
    """
    pod = apply("sidecars-in-order.yaml").wait_for_runs("first", 1)

    pod.settle()
    expect("the-rest-waits", pod.ledger == ["first"], pod)

    pod.touch("/ledger/go")
    expect.eventually("pod-becomes-ready", lambda: pod.ready and pod.runs("app"), pod)
    pod.settle()
    expect("started-in-order", pod.ledger == ["first", "init", "second", "app"], pod.ledger)
    expect("sidecars-run-on", pod.container("first").state == pod.container("second").state == "running", pod)


@pytest.mark.takes(20)
def test_sidecars_stop_in_reverse(apply, expect):
    """Sidecars get SIGTERM only after the app has ended, and in the reverse of their order.

    https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#termination-with-sidecars
    """
    pod = apply("sidecars-stop.yaml").wait_running()
    pod.wait_for(lambda: len(pod.ledger) == 3, "all three to listen for SIGTERM")

    pod.delete()

    expect.eventually("all-get-sigterm", lambda: len(pod.ledger) == 8, pod)
    right = ["app got TERM", "app ends", "second got TERM", "second ends", "first got TERM"]
    expect("stopped-in-reverse", pod.ledger[3:] == right, pod.ledger[3:])


@pytest.mark.takes(20)
def test_sidecar_does_not_block_job(apply, expect):
    """A Job completes when its app has, although its sidecar would run for ever.

    https://kubernetes.io/docs/concepts/workloads/pods/sidecar-containers/#jobs-with-sidecar-containers
    """
    job = apply("job-with-sidecar.yaml")
    job.wait_pod().wait_state("app", "terminated")

    expect.eventually("job-completes", lambda: job.outcome == "Complete", job)


@pytest.mark.takes(20)
def test_sidecar_restarts_in_never_pod(apply, expect):
    """A sidecar that exits is restarted whatever the pod's restart policy, and the app is left alone.

    https://kubernetes.io/docs/concepts/workloads/pods/sidecar-containers/#sidecar-containers-and-pod-lifecycle
    """
    pod = apply("sidecar-in-never-pod.yaml").wait_running().wait_for_runs("app", 1)

    pod.touch("/ledger/stop")

    expect.eventually("sidecar-restarts", lambda: pod.container("sidecar").restarts == 1 and pod.ready, pod)
    pod.settle()
    expect("app-ran-once", pod.runs("app") == 1 and pod.phase == "Running", pod)


@pytest.mark.takes(20)
def test_sidecar_readiness_counts(apply, expect):
    """A pod is Ready only when its sidecar's readiness probe passes too.

    https://kubernetes.io/docs/concepts/workloads/pods/sidecar-containers/#sidecar-containers-and-pod-lifecycle
    """
    pod = apply("sidecar-not-ready.yaml").wait_state("app", "running")

    pod.settle()
    expect("not-ready-without-sidecar", pod.container("app").ready and not pod.ready, pod)

    pod.touch("/ledger/go")
    expect.eventually("pod-becomes-ready", lambda: pod.ready, pod)
