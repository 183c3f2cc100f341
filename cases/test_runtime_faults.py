"""Reported bugs that need the runtime to fail, or the node to go down, at one exact moment."""

import pytest

pytestmark = [pytest.mark.lifecycle, pytest.mark.exclusive, pytest.mark.needs("cri-proxy")]


@pytest.mark.takes(60)
def test_init_leaves_created_state(apply, node, expect):
    """An init container that was created but could not be started is tried again.

    Kubernetes issue 126440: the runtime went away between the two calls. The container stayed in the state
    `created`, the kubelet took that for "about to run", and the pod waited for ever.
    """
    start = node.cri_proxy().fail("StartContainer", "init", times=1)
    pod = apply("appending-init.yaml")
    start.wait_hit()

    expect.eventually("app-starts", lambda: pod.ever_started("app"), pod)


@pytest.mark.takes(60)
def test_created_init_not_shown_completed(apply, node, expect):
    """An init container that a kubelet restart left created, but not started, is not reported as completed.

    Kubernetes pull request 107845: the kubelet reported the state `created` as terminated with exit code 0. The pod
    was Initialized before init had run, and unless it always restarts, its status then stood still.
    """
    start = node.cri_proxy().hold("StartContainer", "init", times=1)
    pod = apply("gated-init-never.yaml")
    start.wait_hit()

    node.restart_kubelet()
    start.release()

    if expect.eventually("init-starts", lambda: pod.runs("init"), pod):
        pod.settle()
        expect("pod-is-not-initialized", not pod.initialized, pod)


@pytest.mark.takes(35)
def test_inits_not_skipped_after_reboot(apply, node, expect):
    """A reboot while the app is created but not started makes every init container run again.

    Kubernetes issue 140309: the kubelet took the app that was left from the old sandbox as proof that the new
    one was initialized, and started the app straight after the first init container.
    """
    start = node.cri_proxy().hold("StartContainer", "app", times=1)
    pod = apply("two-inits.yaml")
    start.wait_hit()

    node.reboot()

    if expect.eventually("app-starts", lambda: pod.runs("app"), pod):
        pod.settle()
        expect("all-inits-ran-again", pod.ledger == ["first", "second", "first", "second", "app"], pod.ledger)


@pytest.mark.takes(35)
def test_stale_init_record_not_trusted(apply, node, expect):
    """An init container of the old sandbox that cannot be removed does not count for the new one.

    Kubernetes issue 137710: with a new sandbox the kubelet removes the old init containers, and goes on if that
    fails. It then finds the last one exited with 0, and starts the app.
    """
    proxy = node.cri_proxy()
    pod = apply("two-inits.yaml").wait_running().wait_for_runs("app", 1)
    proxy.fail("RemoveContainer", "second")

    node.reboot()

    if expect.eventually("app-restarts", lambda: pod.runs("app") == 2, pod):
        pod.settle()
        expect("all-inits-ran-again", pod.ledger == ["first", "second", "app"] * 2, pod.ledger)
