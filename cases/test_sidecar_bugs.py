"""Reported bugs of sidecars: init containers with `restartPolicy: Always`."""

import time

import pytest

pytestmark = [pytest.mark.lifecycle, pytest.mark.needs("sidecars")]

# A kubelet takes a container for one that it found running only if that started 10 s or more before it did.
NOT_JUST_STARTED = 11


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
@pytest.mark.takes(35)
def test_sidecar_survives_kubelet_restart(apply, node, expect):
    """A sidecar that has started is not put through its startup probe again when the kubelet restarts.

    Kubernetes issue 133579: the new kubelet forgot that the probe had passed. A sidecar whose startup probe
    passes only once was then killed.
    """
    pod = apply("sidecar-counts-probes.yaml").wait_running().wait_running_for("sidecar", NOT_JUST_STARTED)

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


@pytest.mark.exclusive
@pytest.mark.takes(35)
def test_app_restarts_behind_probed_sidecar(apply, node, expect):
    """After a kubelet restart, an app that dies is restarted although its pod's sidecar has a startup probe.

    Kubernetes pull request 137146: the new kubelet had no result of that probe, and never ran it. It took the
    pod for one that was still initializing.
    """
    pod = apply("sidecar-counts-probes.yaml").wait_running().wait_running_for("sidecar", NOT_JUST_STARTED)
    node.restart_kubelet()
    pod.settle()

    node.kill_container(pod, "app")

    expect.eventually("app-restarts", lambda: pod.runs("app") == 2, pod)


@pytest.mark.exclusive
@pytest.mark.takes(65)
def test_startup_probe_holds_after_kubelet_restart(apply, node, expect):
    """After a kubelet restart, the app still waits for its sidecar's startup probe, and starts once that passes.

    Kubernetes issue 142305: the new kubelet makes a pod's first status before it knows the pod's probes, and so reports
    the sidecar as started. It then takes its own word for that, and never runs the probe.
    """
    pod = apply("gated-sidecar.yaml").wait_running_for("sidecar", NOT_JUST_STARTED)

    node.restart_kubelet()
    pod.settle()

    expect("app-waits", not pod.ever_started("app"), pod)
    pod.touch("/ledger/go")
    expect.eventually("app-starts", lambda: pod.ever_started("app"), pod)


@pytest.mark.takes(30)
def test_sidecar_status_follows_restarts(apply, expect):
    """In a pod that never restarts, the status of a sidecar that has exited shows it running again.

    Kubernetes issue 122902: the API server let no container of such a pod leave the terminated state. It
    refused every later status of the pod.
    """
    pod = apply("sidecar-in-never-pod.yaml").wait_running()
    for runs in (2, 3):  # the second restart comes after a back-off, so the exit before it is reported
        pod.touch("/ledger/stop")
        pod.wait_for_runs("sidecar", runs)

    expect.eventually("status-follows", lambda: pod.container("sidecar").restarts == 2 and pod.ready, pod)


@pytest.mark.takes(35)
def test_sidecar_not_probed_in_shutdown(apply, expect):
    """A sidecar's liveness probe stops when its pod begins to shut down, as an app's does.

    Kubernetes issue 141766: the kubelet stops the probes of app containers only. A sidecar that is draining
    is reported as unhealthy.
    """
    pod = apply("probed-in-shutdown.yaml").wait_running()
    pod.wait_for(lambda: {"app", "app liveness", "sidecar liveness"} <= set(pod.ledger), "both to be probed")

    def lines_during(periods):
        """Readiness probes go on in a shutdown, so they show that the kubelet is probing."""
        start = len(pod.ledger)
        pod.wait_for(lambda: pod.ledger[start:].count("sidecar readiness") >= periods, "more readiness probes")
        return pod.ledger[start:]

    pod.delete()
    pod.wait_for(lambda: "app got TERM" in pod.ledger, "the app to get SIGTERM")
    # On a busy node a probe outlasts its period. The kubelet then picks at random between stopping and probing again.
    lines_during(15)
    lines = lines_during(5)

    expect("app-is-not-probed", "app liveness" not in lines, f"the probes of five periods: {', '.join(lines)}")
    expect("sidecar-is-not-probed", "sidecar liveness" not in lines, f"the probes of five periods: {', '.join(lines)}")


@pytest.mark.takes(100)
def test_sidecar_storage_limit_evicts(apply, api, expect):
    """A pod is evicted when its sidecar writes more than its own `ephemeral-storage` limit, as for an app.

    Kubernetes issue 138371: the kubelet compares only app containers with their limits.
    """

    def is_evicted(pod):
        return pod.get()["status"].get("reason") == "Evicted"

    def kubelet_sees_the_files():
        time.sleep(1)  # a summary is costly
        pods = api.get(f"/api/v1/nodes/{api.node}/proxy/stats/summary")["pods"]
        own = [each for each in pods if each["podRef"]["uid"] == pod.get()["metadata"]["uid"]]
        return any(c.get("rootfs", {}).get("usedBytes", 0) > 2**22 for each in own for c in each["containers"] or [])

    pod = apply("sidecar-over-storage-limit.yaml")
    pod.wait_for(lambda: is_evicted(pod) or kubelet_sees_the_files(), "the kubelet to measure the sidecar", 180)

    # The kubelet looks at all pods in each round, so this eviction proves a round with those figures.
    control = apply("app-over-storage-limit.yaml")
    control.wait_for(lambda: is_evicted(control), "the pod whose app is over its limit to be evicted", 180)

    expect.eventually("pod-is-evicted", lambda: is_evicted(pod), pod, within=15)
