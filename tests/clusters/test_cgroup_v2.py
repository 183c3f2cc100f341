"""The local provider on cgroup v2 under systemd, in a qemu guest. `make test-vm` runs this; ACCEL=kvm speeds it up.

KUBE_DIR or KUBELET names a newer Kubernetes than can be downloaded here, for the core and lifecycle cases.
"""

import os

import pytest

from support.clusters import NEW, OLD
from support.command import cells, initlab, results, verdicts
from support.guest import SLOW, STOCK_HEARTBEAT, booted

pytestmark = [pytest.mark.real, pytest.mark.long]

REMOVAL, CHILD = "removed_init_not_rerun", "oom_child_does_not_hang_pod"
NEWEST = [f"--kube-dir={os.environ['KUBE_DIR']}"] if "KUBE_DIR" in os.environ else [f"--kube={NEW}"]
NEWEST += [f"--kubelet={os.environ['KUBELET']}"] if "KUBELET" in os.environ else []
# Workers and clusters are slow to start on an emulated CPU, so there are few.
RUNS = {
    "new": ["-m", "core or lifecycle", *NEWEST, "-n5", "--max-clusters=2"],
    "old": [REMOVAL, f"--kube=1.18.8,{OLD}", "-n0"],
    "before-group-kill": [CHILD, "--kube=1.25.3", "-n0"],
    "single-kill": [CHILD, f"--kube={NEW}", "--kubelet-config=singleProcessOOMKill=true", "-n0"],
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    initlab("fetch", "--kube", f"{OLD},1.25.3,{NEW}").expect(0)
    initlab("fetch", *NEWEST).expect(0)
    with booted(tmp_path_factory.mktemp("guest")) as guest:
        for name, arguments in RUNS.items():
            print(guest.initlab("run", *arguments, "--exact", SLOW, STOCK_HEARTBEAT, f"--out={name}").text)
        guest.run(["sh", "-c", "sleep 5; find /sys/fs/cgroup -name 'initlab-*' > leftovers"]).expect(0)
    return guest.shared


def test_the_removal_bug_shows_as_on_v1_and_too_old_a_kubelet_is_skipped(out):
    assert list(verdicts(out / "old").values()) == ["skipped", "reproduced"]
    assert "kubelets before 1.19" in results(out / "old")["results"][0]["detail"]


def test_the_core_and_lifecycle_cases_behave_as_the_known_bug_list_says(out):
    found = cells(out / "new")

    assert {case: each["detail"] for case, each in found.items() if each["verdict"] not in ("pass", "reproduced")} == {}
    assert found.keys() == results(out / "new")["cases"].keys() >= {REMOVAL, "sidecar_survives_kubelet_restart"}
    assert found[CHILD]["verdict"] == "pass"  # a new kubelet has the whole container killed
    assert [each["cgroup"] for each in results(out / "new")["targets"].values()] == ["v2"]


@pytest.mark.parametrize("run", ["before-group-kill", "single-kill"])
def test_where_only_the_child_is_killed_the_pod_hangs(out, run):
    assert list(verdicts(out / run).values()) == ["reproduced"]


def test_no_cgroup_is_left(out):
    assert (out / "leftovers").read_text() == ""
