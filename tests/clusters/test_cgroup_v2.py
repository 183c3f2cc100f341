"""The local provider on cgroup v2 under systemd, in a qemu guest. `make test-vm` runs this; ACCEL=kvm speeds it up."""

import pytest

from support.clusters import NEW, OLD
from support.command import initlab, results, verdicts
from support.guest import SLOW, booted

pytestmark = [pytest.mark.real, pytest.mark.long]

REMOVAL, CHILD = "removed_init_not_rerun", "oom_child_does_not_hang_pod"
RUNS = {
    "new": [f"{REMOVAL},{CHILD},oom_init_fails_pod,oom_child_in_app_ends_pod", f"--kube={NEW}"],
    "old": [REMOVAL, f"--kube=1.18.8,{OLD}"],
    "before-group-kill": [CHILD, "--kube=1.25.3"],
    "single-kill": [CHILD, f"--kube={NEW}", "--kubelet-config=singleProcessOOMKill=true"],
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    initlab("fetch", "--kube", f"{OLD},1.25.3,{NEW}").expect(0)
    with booted(tmp_path_factory.mktemp("guest")) as guest:
        for name, arguments in RUNS.items():
            # One case at a time saves starting workers on an emulated CPU.
            print(guest.initlab("run", *arguments, "--exact", SLOW, "-n0", f"--out={name}").text)
        guest.run(["sh", "-c", "sleep 5; find /sys/fs/cgroup -name 'initlab-*' > leftovers"]).expect(0)
    return guest.shared


def test_the_removal_bug_shows_as_on_v1_and_too_old_a_kubelet_is_skipped(out):
    assert list(verdicts(out / "old").values()) == ["skipped", "reproduced"]
    assert "kubelets before 1.19" in results(out / "old")["results"][0]["detail"]


def test_a_new_kubelet_has_the_whole_container_killed_and_so_does_not_hang(out):
    assert list(verdicts(out / "new").values()) == ["pass"] * 4
    assert [each["cgroup"] for each in results(out / "new")["targets"].values()] == ["v2"]


@pytest.mark.parametrize("run", ["before-group-kill", "single-kill"])
def test_where_only_the_child_is_killed_the_pod_hangs(out, run):
    assert list(verdicts(out / run).values()) == ["reproduced"]


def test_no_cgroup_is_left(out):
    assert (out / "leftovers").read_text() == ""
