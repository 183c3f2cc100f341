"""What happens to /etc/hosts, which the kubelet writes anew whenever it starts a container of the pod."""

import pytest

pytestmark = pytest.mark.core

BY_HAND = "192.0.2.10 by-hand.example"


def hosts(pod):
    return pod.exec("app", "cat", "/etc/hosts")


def edit_hosts(pod, expect):
    pod.exec("app", "sh", "-c", 'echo "$1" >> /etc/hosts', "sh", BY_HAND)
    expect.staged(BY_HAND in hosts(pod), "a line added to /etc/hosts")


def restart_sibling(pod):
    pod.exec("app", "touch", "/ledger/stop")
    pod.wait_for(lambda: pod.runs("sibling") == 2, "the sibling to be restarted")


def test_removed_init_keeps_hosts_edit(apply, node, expect):
    """Removing an exited init container does not wipe an edit to /etc/hosts.

    The second pod of Red Hat bug 1770017 has an init container that always succeeds. Its re-run looked
    harmless, but a line that had been added to /etc/hosts by hand was gone afterwards.
    """
    pod = apply("appending-init.yaml").wait_running()
    edit_hosts(pod, expect)

    node.remove_container(pod, "init")
    pod.settle()

    expect("hosts-edit-kept", BY_HAND in hosts(pod), hosts(pod))
    expect("init-ran-once", pod.runs("init") == 1, pod)


def test_hosts_rewritten_on_container_start(apply, expect):
    """Restarting any container of a pod drops a hand edit to /etc/hosts, by design.

    This is why the re-run in Red Hat bug 1770017 lost the edit, and why fixing that bug does not make
    such edits safe. The Kubernetes documentation warns against them.
    """
    pod = apply("hosts-sibling.yaml").wait_running()
    edit_hosts(pod, expect)

    restart_sibling(pod)
    pod.settle()

    expect("hosts-edit-dropped", BY_HAND not in hosts(pod), hosts(pod))
    expect("app-ran-once", pod.runs("app") == 1, pod)


def test_host_aliases_survive(apply, expect):
    """Entries from hostAliases outlive the rewriting of /etc/hosts.

    The fix for the edit that was lost in Red Hat bug 1770017: the kubelet writes these entries itself.
    """
    pod = apply("hosts-sibling.yaml").wait_running()
    edit_hosts(pod, expect)

    restart_sibling(pod)

    expect.staged(BY_HAND not in hosts(pod), "the kubelet to have rewritten /etc/hosts")
    expect("alias-kept", "192.0.2.20\tfrom-the-spec.example" in hosts(pod), hosts(pod))
