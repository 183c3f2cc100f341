"""Reported bugs of sidecars: init containers with `restartPolicy: Always`."""

import pytest

pytestmark = [pytest.mark.lifecycle, pytest.mark.needs("sidecars")]


@pytest.mark.takes(35)
def test_sidecar_gets_sigterm_before_started(apply, expect):
    """A sidecar that has not passed its startup probe gets SIGTERM when its pod is deleted.

    Kubernetes issue 125880: sidecars stop in reverse order, and the kubelet waited for a later one that had
    never started. The signal came only when the whole grace period had run out.
    """
    pod = apply("sidecar-never-starts.yaml").wait_state("first", "running").wait_for_runs("first", 1)

    pod.delete()

    # To stop a container is to send it SIGTERM. This one notes the signal, and stays so that the note can be read.
    expect.eventually("sidecar-is-stopped", lambda: not pod.gone and "first got TERM" in pod.ledger, pod)


@pytest.mark.takes(70)
def test_sidecar_startup_probe_resumes(apply, expect):
    """A sidecar that is restarted before it has passed its startup probe is probed again.

    Kubernetes issue 132826: in a pod with `restartPolicy: Never`, the prober took the sidecar's exit for its
    end, and gave up. The sidecar ran on, never counted as started, and the app never came.
    """
    pod = apply("sidecar-exits-twice.yaml").wait_state("sidecar", "running")
    pod.wait_for(lambda: pod.container("sidecar").restarts >= 2, "the sidecar's third run")

    expect.eventually("app-starts", lambda: pod.ever_started("app"), pod)


@pytest.mark.takes(50)
def test_sidecar_image_change_restarts_it(apply, expect):
    """Changing the image of a running sidecar restarts it, and nothing else.

    Kubernetes issue 121333: app containers were restarted for a new image, but sidecars went on with the old.
    """
    pod = apply("plain-sidecar.yaml").wait_running()

    pod.change_image("sidecar")

    expect.eventually("sidecar-restarts", lambda: pod.runs("sidecar") == 2, pod)
    pod.settle()
    expect("app-ran-once", pod.runs("app") == 1, pod)


@pytest.mark.exclusive
@pytest.mark.takes(25)
def test_phase_pending_during_sidecar_reinit(apply, node, expect):
    """After a reboot, a pod that waits for its sidecar's startup probe is Pending.

    Kubernetes issue 127793: the phase stayed Running, on the strength of an app that had died with the node.
    """
    pod = apply("holdable-sidecar.yaml").wait_running()
    before = pod.container("sidecar").id
    pod.touch("/ledger/hold")

    node.reboot()
    pod.wait_for(lambda: pod.container("sidecar").id != before, "the sidecar's second run")
    pod.settle()

    expect.staged(pod.container("sidecar").state == "running", f"the sidecar to be held ({pod})")
    expect("phase-is-pending", pod.phase == "Pending", pod)
    expect("app-waits", pod.runs("app") == 1, pod)


@pytest.mark.exclusive
@pytest.mark.takes(25)
def test_sidecar_survives_kubelet_restart(apply, node, expect):
    """A sidecar that has started is not put through its startup probe again when the kubelet restarts.

    Kubernetes issue 133579: the new kubelet forgot that the probe had passed. A sidecar whose startup probe
    passes only once was then killed.
    """
    pod = apply("sidecar-counts-probes.yaml").wait_running()

    with node.kubelet_down():
        before = pod.ledger
    pod.wait_for(lambda: pod.ledger[len(before) :].count("readiness probe") >= 3, "the new kubelet to probe")
    pod.settle()

    expect("startup-probe-not-repeated", "startup probe" not in pod.ledger[len(before) :], pod)
    expect("sidecar-ran-once", pod.runs("sidecar") == 1, pod)


@pytest.mark.takes(50)
def test_sidecar_restarts_during_shutdown(apply, node, expect):
    """A sidecar that dies while the app is draining is restarted.

    KEP-4438: once a pod is being deleted, the kubelet restarts nothing in it. An app with a long grace period
    has to finish its work without its proxy or log shipper.
    """
    pod = apply("app-drains.yaml").wait_running().wait_for_runs("app", 1)
    pod.delete()
    pod.wait_for(lambda: "app drains" in pod.ledger, "the app to get SIGTERM")

    node.kill_container(pod, "sidecar")

    expect.eventually("sidecar-restarts", lambda: pod.runs("sidecar") == 2, pod)
