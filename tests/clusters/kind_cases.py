"""The cases that test_kind.py runs on one node, in this order.

A node takes minutes to start on an emulated CPU. Exclusive cases that claim to take no time all queue for the same one.
An `error` ends that node, so a case that is meant to cause one goes last.
"""

import runpy

import pytest

from initlab.files import bundled
from initlab.waiting import wait_until

pytestmark = [pytest.mark.exclusive, pytest.mark.takes(0)]


def bundled_case(file, name):
    case = runpy.run_path(str(bundled("cases") / file))[f"test_{name}"]
    case.pytestmark = []  # or its own `takes` would move it to a second node
    return case


def test_settings_are_applied(apply, node, expect):
    """A pod shows the kubelet's configuration, its flag, the feature gate and the image."""
    container = {"name": "app", "image": "busybox:1.35", "command": ["sleep", "3600"]}
    spec = {"hostnameOverride": "overridden", "terminationGracePeriodSeconds": 1, "containers": [container]}
    pod = apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "settings"}, "spec": spec}).wait_running()

    seen = pod.exec("app", "sh", "-c", "hostname; cat /etc/resolv.conf")
    limit = node._machine.shell.run(["cat", "/sys/fs/cgroup/memory.max"])
    image = pod.get()["spec"]["containers"][0]["image"]

    expect("kubelet-config", "svc.initlab.test" in seen, seen)
    expect("kubelet-flag", "nameserver 10.96.0.53" in seen, seen)
    expect("feature-gate", seen.startswith("overridden\n"), seen)
    expect("node-memory", int(limit) == 5 * 2**30, limit)
    expect("image", image == "mirror.invalid/busybox:2", image)


# Two cases may not share a name.
test_queued_removed_init_not_rerun = bundled_case("test_removal.py", "removed_init_not_rerun")
test_queued_removed_init_keeps_hosts_edit = bundled_case("test_hosts_file.py", "removed_init_keeps_hosts_edit")
test_queued_oom_init_fails_pod = bundled_case("test_oom.py", "oom_init_fails_pod")
test_queued_all_inits_rerun_after_reboot = bundled_case("test_reboot.py", "all_inits_rerun_after_reboot")


@pytest.mark.feature_gates(NoSuchGate=True)
def test_unknown_gate(expect):
    expect("ran", True)


def test_kubelet_dies(node, expect):
    machine = node._machine
    before = machine.services.pid("kubelet")
    machine.shell.run(["sh", "-c", f"kill -9 {before}"])
    wait_until(lambda: machine.services.pid("kubelet") not in (None, before), "systemd to start the kubelet again")
    expect("looks-right", True)
