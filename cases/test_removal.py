"""Init containers that run again because their exited container was removed from the node."""

import pytest

pytestmark = pytest.mark.core


def test_init_runs_once(apply, expect):
    """The control: left alone, an init container runs once and the pod becomes Ready.

    This is the count-file pod of Red Hat bug 1770017 with no fault. If it goes wrong, the other removal
    cases say nothing.
    """
    pod = apply("count-file-init.yaml").wait_running()

    pod.settle()

    expect("init-ran-once", pod.runs("init") == 1, pod)
    expect("app-ran-once", pod.runs("app") == 1, pod)
    expect("no-restart-counted", pod.container("init").restarts == pod.container("app").restarts == 0, pod)
    expect("pod-stays-initialized", pod.initialized, pod)
    expect("pod-stays-ready", pod.phase == "Running" and pod.ready, pod)
    expect("status-stays-running", pod.status == "Running", pod)


def test_removed_init_not_rerun(apply, node, expect):
    """Removing an exited init container does not make it run again.

    Red Hat bug 1770017: the init container writes a count file, and fails if it is there already. Once
    anything removed the exited container, the pod showed Init:CrashLoopBackOff while its app ran on.
    """
    pod = apply("count-file-init.yaml").wait_running()

    node.remove_container(pod, "init")
    pod.settle()

    expect("init-ran-once", pod.runs("init") == 1, pod)
    expect("no-restart-counted", pod.container("init").restarts == 0, pod)
    expect("pod-stays-initialized", pod.initialized, pod)
    expect("pod-stays-ready", pod.phase == "Running" and pod.ready, pod)
    expect("status-stays-running", pod.status == "Running", pod)
    expect("app-ran-once", pod.runs("app") == 1, pod)


@pytest.mark.takes(30)
def test_pruned_init_not_rerun(apply, node, expect):
    """Pruning a node again and again leaves a StatefulSet's init containers at one run each.

    On Kubernetes 1.6 and 1.8, two init containers ran again every hour, later than their app and with a
    restartCount of 0. The cause was an hourly `docker system prune -f`.
    """
    pod = apply("statefulset-two-inits.yaml").wait_pod().wait_running()

    expect.staged(node.prune() == ["first", "second"], "the first prune to remove both init containers")
    for _ in range(2):
        pod.settle()
        node.prune()
    pod.settle()

    expect("init-ran-once", pod.runs("first") == pod.runs("second") == 1, pod)
    expect("no-restart-counted", pod.container("first").restarts == pod.container("second").restarts == 0, pod)
    expect("app-ran-once", pod.runs("app") == 1, pod)


@pytest.mark.takes(70)
@pytest.mark.kubelet("--maximum-dead-containers=0")
def test_gc_init_not_rerun(apply, node, expect):
    """The kubelet's own garbage collector does not make an init container run again.

    Red Hat bug 1770017 needed no operator: on a node with more dead containers than the kubelet keeps,
    its collector removed the exited init container, and the same kubelet then ran it again.
    """
    pod = apply("count-file-init.yaml").wait_running()

    node.wait_collected(pod, "init")
    pod.settle()

    expect("init-ran-once", pod.runs("init") == 1, pod)
    expect("pod-stays-initialized", pod.initialized, pod)
    expect("pod-stays-ready", pod.ready, pod)
    expect("status-stays-running", pod.status == "Running", pod)


@pytest.mark.takes(55)
def test_app_restarts_after_removal(apply, node, expect):
    """With the init container removed, one of two apps that dies is restarted.

    A vendor's knowledge base: after `docker system prune`, pods went back to an Init: status, linkerd's
    init container failed on its second run, and an app that crashed then stayed down.
    """
    pod = apply("count-file-two-apps.yaml").wait_running()

    node.remove_container(pod, "init")
    pod.settle()
    node.kill_container(pod, "app")

    expect.eventually("app-restarts", lambda: pod.runs("app") == 2, pod)
    pod.settle()
    expect("init-ran-once", pod.runs("init") == 1, pod)
    expect("sibling-ran-once", pod.runs("sibling") == 1, pod)


@pytest.mark.takes(55)
def test_last_app_restarts_after_removal(apply, node, expect):
    """With the init container removed, the only app is restarted when it dies, with no new init.

    The same report, for a pod with one app. While no app runs, the kubelet has nothing left to show that
    the pod was initialized. It starts over, and if the init container then fails, the app stays down.
    """
    pod = apply("count-file-init.yaml").wait_running()

    node.remove_container(pod, "init")
    node.kill_container(pod, "app")

    expect.eventually("app-restarts", lambda: pod.runs("app") == 2, pod)
    pod.settle()
    expect("init-ran-once", pod.runs("init") == 1, pod)


@pytest.mark.takes(20)
def test_safe_prune_spares_init(apply, node, expect):
    """A prune that spares the init containers of live pods frees the rest and causes no re-run.

    The workaround from the vendor's knowledge base, which must hold even on kubelets that have the bug.
    """
    pod = apply("count-file-init.yaml").wait_running()
    apply("canary.yaml").wait_finished()  # something to free. A restarted app's old container may be collected first.

    expect.staged(node.prune(safe=True) == ["canary"], "the prune to remove the finished pod's container, and no other")
    pod.settle()

    expect("init-container-kept", len(node.containers(pod, "init")) == 1, pod)
    expect("init-ran-once", pod.runs("init") == 1, pod)
    expect("pod-stays-initialized", pod.initialized, pod)
    expect("pod-stays-ready", pod.ready, pod)
