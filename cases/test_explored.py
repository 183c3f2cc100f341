"""Bugs that `initlab explore` found, and of which we know no report upstream."""

import pytest

pytestmark = pytest.mark.lifecycle


@pytest.mark.takes(55)
def test_status_follows_reinit(apply, node, expect):
    """In a pod that restarts on failure, the status shows the init container's run in a new sandbox.

    The kubelet runs init again after a reboot, as it must. Its status manager holds that a container which has
    succeeded in such a pod stays terminated (checkContainerStateTransition), and drops the pod's whole status for
    as long as init runs.
    """
    pod = apply("holdable-init-on-failure.yaml").wait_running()
    pod.touch("/ledger/hold")

    node.stop_sandbox(pod)
    pod.wait_for_runs("init", 2)

    expect.eventually("status-follows", lambda: pod.container("init").state == "running", pod)


@pytest.mark.exclusive
@pytest.mark.needs("cri-proxy")
@pytest.mark.takes(70)
def test_status_follows_after_failed_start(apply, node, expect):
    """After a prune the status shows an app's restart, although the first start of the init container had failed.

    The container that was created but never started stays on the node (pruneInitContainersBeforeStart). Once the one
    that ran is removed, the kubelet takes the other for init's latest state. That is a step back from terminated,
    so its status manager drops the status of every later sync (checkContainerStateTransition).
    """
    start = node.cri_proxy().fail("StartContainer", "init", times=1)
    pod = apply("two-apps-on-failure.yaml")
    start.wait_hit()

    if expect.eventually("app-starts", lambda: pod.ever_started("app"), pod):
        pod.wait_running().wait_for_runs("app", 1)
        node.remove_container(pod, "init")
        pod.settle()
        node.kill_container(pod, "app")
        pod.wait_for_runs("app", 2)

        expect.eventually("status-follows", lambda: pod.container("app").restarts == 1, pod)


@pytest.mark.needs("sidecars")
@pytest.mark.takes(20)
def test_init_not_rerun_after_app_succeeds(apply, node, expect):
    """A pod whose app has succeeded succeeds, and runs no init container again, although one was removed.

    The kubelet takes a pod with no running app for one that is still initializing (computeInitContainerActions).
    It finds the sidecar running and the next init container missing, and starts that, even with restartPolicy Never.
    If the second run fails, so does a Job whose work was done.
    """
    pod = apply("init-behind-sidecar-never.yaml").wait_running()

    node.remove_container(pod, "init")
    pod.settle()
    pod.touch("/ledger/go")
    pod.wait_finished()

    expect("pod-succeeds", pod.phase == "Succeeded", pod)
    expect.rule("init-not-repeated", pod)


@pytest.mark.exclusive
@pytest.mark.needs("sidecars")
@pytest.mark.takes(55)
def test_sidecar_stops_after_runtime_restart(apply, node, expect):
    """A deleted pod goes once its app has ended, although the runtime restarted while the app was draining.

    The kubelet's call to stop the app fails when the runtime goes away, and only a call that succeeds lets the
    sidecars have their turn (killContainer). They get no SIGTERM until the whole grace period has run out.
    """
    pod = apply("app-drains-until-go.yaml").wait_running().wait_for_runs("sidecar", 1).wait_for_runs("app", 1)
    pod.delete()
    pod.wait_for_line("app drains")

    node.restart_runtime()
    pod.touch("/ledger/go")

    expect.eventually("pod-goes", lambda: pod.gone, pod)
