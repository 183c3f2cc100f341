"""Containers in which the kernel kills a process for want of memory."""

import pytest

pytestmark = pytest.mark.core


def wait_oom_killed(pod, name, expect):
    pod.wait_state(name, "terminated")
    ending = next(each.container(name) for each in pod.history if each.container(name).state == "terminated")
    expect.staged(ending.reason == "OOMKilled", f"the runtime to report an OOM kill ({pod})")
    return ending


def test_oom_init_fails_pod(apply, expect):
    """An init container whose first process is OOM-killed fails a pod that never restarts.

    The control for the report of a pod stuck after an OOM kill: with exit code 137, all goes as it should.
    """
    pod = apply("oom-init.yaml")

    ending = wait_oom_killed(pod, "init", expect)

    expect.eventually("pod-fails", lambda: pod.phase == "Failed", pod)
    pod.settle()
    expect("exit-code-137", ending.exit_code == 137, pod)
    expect("status-names-the-oom-kill", pod.status == "Init:OOMKilled", pod)
    expect("app-never-ran", not pod.ever_started("app"), pod)


@pytest.mark.takes(55)
def test_oom_child_does_not_hang_pod(apply, expect):
    """When an init container's child is OOM-killed and it exits with 0, the pod goes on or fails.

    Reported on 1.23.7 with containerd 1.6: the second init container ended as OOMKilled with exit code 0,
    and the pod stayed in PodInitializing for ever. One part of the kubelet goes by the reason and starts
    nothing more; another goes by the exit code and sees no failure.
    """
    pod = apply("oom-child-in-init.yaml")

    wait_oom_killed(pod, "second", expect)

    expect.eventually("pod-moves-on", lambda: pod.ever_started("app") or pod.phase == "Failed", pod)


def test_oom_child_in_app_ends_pod(apply, expect):
    """The same script as an app container ends the pod, and the STATUS says OOMKilled.

    The comparison that the reporter of the stuck pod made: only init containers hang.
    """
    pod = apply("oom-child-in-app.yaml")

    ending = wait_oom_killed(pod, "app", expect)

    expect.eventually("pod-ends", lambda: pod.phase in ("Succeeded", "Failed"), pod)
    expect("phase-follows-exit-code", pod.phase == ("Failed" if ending.exit_code else "Succeeded"), pod)
    expect("status-names-the-oom-kill", pod.status == "OOMKilled", pod)
