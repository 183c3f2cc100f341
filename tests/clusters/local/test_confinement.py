"""A node is not the host's root. These tests look at ids, owners and limits, and at files of their own."""

import os
from contextlib import suppress
from pathlib import Path

import pytest

from initlab.clusters.allowance import allowance, budget
from initlab.errors import CommandError, StagingError
from initlab.kube.pod_reader import MOST_BYTES
from initlab.node_ops.machine import exists, read_file
from support.clusters import NEW, cluster
from support.manifests import container, spec, thing

pytestmark = pytest.mark.real

NOBODY = "65534"  # how an id appears that the node does not have


@pytest.fixture(scope="module")
def live():
    with cluster(NEW) as started:
        yield started


@pytest.fixture(scope="module")
def privileged(live):
    app = container("app", securityContext={"privileged": True})
    with live.namespace() as (_, apply, _):
        pod = thing("Pod", "all", spec=spec(app=app, hostPID=True, hostNetwork=True, terminationGracePeriodSeconds=1))
        yield apply(pod).wait_running()


@pytest.mark.usefixtures("privileged")
def test_no_process_has_the_hosts_root_as_a_user_or_a_group(live):
    found = {}
    for listing in live.machine.cgroups[0].rglob("cgroup.procs"):
        with suppress(OSError):
            for pid in listing.read_text().split():
                status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
                found[status["Name"].strip()] = (status["Uid"] + status["Gid"] + status["Groups"]).split()

    assert {"kubelet", "containerd", "etcd", "sleep"} <= found.keys()
    assert [name for name, ids in found.items() if "0" in ids] == []


def test_the_hosts_settings_and_devices_are_anothers_to_a_privileged_container(privileged):
    places = ["/proc/sys/vm/max_map_count", "/proc/sys/kernel/core_pattern", "/sys/kernel", "/dev/null"]

    assert privileged.exec("app", "stat", "-c", "%u", *places).split() == [NOBODY] * len(places)
    assert privileged.exec("app", "find", "/dev", "-type", "b") == ""


def test_nodes_share_limits_that_leave_room_for_the_caller_and_are_out_of_their_sight(live):
    def shared(*names):
        paths = (group.parent / name for group in live.machine.cgroups for name in names)
        return next(int(path.read_text()) for path in paths if path.exists())

    assert shared("memory.max", "memory.limit_in_bytes") == budget().memory < allowance().memory
    assert shared("pids.max") == budget().processes < allowance().processes
    assert "initlab-nodes" not in live.machine.shell.run(["find", "/sys/fs/cgroup/", "-maxdepth", "3"]).decode()


def test_a_link_on_the_node_does_not_lead_to_a_file_of_the_host(live, tmp_path):
    shell = live.machine.shell
    (tmp_path / "mine").write_text("the host's")
    shell.run(["ln", "-s", str(tmp_path), "/tmp/link"])
    shell.run(["ln", "-s", "/etc/machine-id", "/tmp/own"])

    assert not exists(shell, "/tmp/link/mine")
    with pytest.raises(CommandError):
        read_file(shell, "/tmp/link/mine")
    with pytest.raises(StagingError, match="Cannot reach"):
        shell.host_path("/tmp/link/mine")
    assert read_file(shell, "/tmp/own") == shell.run(["cat", "/etc/machine-id"]).decode()


def test_a_file_past_the_limit_is_refused(live):
    live.machine.shell.run(["truncate", "-s", str(MOST_BYTES + 1), "/tmp/large"])

    with pytest.raises(StagingError, match="/tmp/large"):
        read_file(live.machine.shell, "/tmp/large")


def test_the_node_holds_no_open_file_of_the_host(live):
    descriptors = live.machine.shell.run(["sh", "-c", "for each in /proc/1/fd/*; do readlink $each; done"])

    assert {name for name in descriptors.decode().split() if name.startswith("/")} == {os.devnull}
