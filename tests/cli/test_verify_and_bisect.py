"""`verify` and `bisect` on real kubelets."""

import shutil
from pathlib import Path

import pytest

from initlab.supply import binaries, cache, node_files
from support.clusters import NEW, OLD
from support.command import initlab

pytestmark = pytest.mark.real

BUG = "init-rerun-after-removal"
OWN_CASE = Path(__file__).parents[2] / "examples/test_migration.py"


def kubelet(version):
    return binaries.kubernetes(version) / "kubelet"


def verify(candidate, out, *more):
    return initlab("verify", "--kube", OLD, "--kubelet", candidate, "--out", out, *more)


def test_a_newer_kubelet_is_a_fix(tmp_path):
    ran = verify(kubelet("1.21.2"), tmp_path, "removed_init_not_rerun", "init_runs_once")

    ran.expect(0, "Warning: the candidate says that it is 1.21.2", f"{BUG} is gone", "The fix is verified")
    for report in ("verify.txt", "report.html"):
        assert all(cache.sha256(kubelet(each)) in (tmp_path / report).read_text() for each in (OLD, "1.21.2"))
    assert len(list(tmp_path.glob("evidence/*/removed_init_not_rerun/timeline.json"))) == 2


def test_a_copy_of_the_stock_kubelet_is_none(tmp_path):
    copy = shutil.copy(kubelet(OLD), tmp_path)

    verify(copy, tmp_path / "out", "removed_init_not_rerun").expect(1, f"{BUG} remains", "NOT verified")


def test_the_cases_of_the_bug_run_whatever_is_selected(tmp_path):
    (tmp_path / "bugs.toml").write_text(
        '[[bug]]\nid = "absent"\ntitle = ""\nstatus = "open"\ncases.init_runs_once.symptoms = ["init-ran-once"]\n'
    )
    narrowed = ["-k", "share_app_name", "--bug=absent", f"--known-bugs={tmp_path}/bugs.toml"]

    ran = initlab("verify", "--kube", NEW, "--kubelet", kubelet(NEW), "--out", tmp_path / "out", *narrowed)

    ran.expect(1, "Did the bug show on stock? no", "2 cases compared")


def test_a_bug_that_is_in_no_list_is_what_fails_on_stock(tmp_path):
    verify(kubelet("1.21.2"), tmp_path, OWN_CASE).expect(0, "what-fails-on-stock is gone", "The fix is verified")


@pytest.mark.parametrize(("version", "status"), [(OLD, 1), (NEW, 0)])
def test_git_bisect_is_told_what_was_seen_even_of_a_known_bug(tmp_path, version, status):
    initlab("run", "removed_init_not_rerun", "--kubelet", kubelet(version), "--git-bisect", "--out", tmp_path).expect(
        status
    )


def test_git_bisect_skips_what_it_cannot_judge_and_stops_at_a_usage_error(tmp_path):
    def step(case, binary):
        return initlab("run", case, "--kubelet", binary, "--git-bisect", "--out", tmp_path / "out")

    step("init_runs_once", tmp_path / "not-built").expect(125)
    step("sidecar_does_not_block_job", kubelet(OLD)).expect(125)
    step("no_such_case", kubelet(OLD)).expect(128)


WANTS_THE_OLD_RUNTIME = """
def test_runtime(api, expect):
    seen = api.get(f"/api/v1/nodes/{api.node}")["status"]["nodeInfo"]["containerRuntimeVersion"]
    expect("is-the-candidate", "://1.6." in seen, seen)
"""


def test_a_runtime_can_be_the_candidate(tmp_path):
    (tmp_path / "bin").mkdir()
    shutil.copy(node_files.node_files() / "usr/bin/containerd", tmp_path / "bin")
    (tmp_path / "mine.py").write_text(WANTS_THE_OLD_RUNTIME)
    (tmp_path / "bugs.toml").write_text(
        '[[bug]]\nid = "ours"\ntitle = ""\nstatus = "open"\ncases.runtime.symptoms = ["is-the-candidate"]\n'
        'applies = [{ runtime = "containerd", runtime_versions = ">=1.7" }]\n'
    )
    flags = [f"--kube={NEW}", "--runtime=containerd@1.7", "--runtime-dir=.", "--known-bugs=bugs.toml", "--out=out"]

    ran = initlab("verify", "mine.py", *flags, cwd=tmp_path)

    ran.expect(0, "1 pass, 1 reproduced", "ours is gone", "containerd 1.7.", f"with {tmp_path}, SHA-256")


def test_what_is_no_kubelet_is_refused_before_any_cluster_starts(tmp_path):
    foreign = bytearray(kubelet(OLD).read_bytes()[:4096])
    foreign[18] ^= 1
    (tmp_path / "foreign").write_bytes(foreign)
    (tmp_path / "script").write_text("#!/bin/sh\n")

    verify(tmp_path / "foreign", tmp_path / "out").expect(2, "another architecture")
    verify(tmp_path / "script", tmp_path / "out").expect(2, "not a Linux binary")
    verify(kubelet(OLD).with_name("kube-scheduler"), tmp_path / "out").expect(2, "some other binary")
    verify(tmp_path / "absent", tmp_path / "out").expect(2, "Cannot read")
    verify(kubelet(OLD), tmp_path / "out", "--bug=init-rerun").expect(2, "no known bug")
    assert not (tmp_path / "out").exists()


def test_bisect_steps_round_versions_that_skip(tmp_path):
    ran = initlab("bisect", "sidecar_does_not_block_job", "--from", "1.23.6", "--to", "1.25.3", "--out", tmp_path)

    ran.expect(3, "1.24.3 stepping round it, as it gave `skipped`", "Fewer than two versions")


def test_bisect_finds_the_fix_between_near_ends(tmp_path):
    ran = initlab("bisect", "removed_init_not_rerun", "--from", "1.21.2", "--to", OLD, "--out", tmp_path)

    ran.expect(0, "from wrong to right: 1.20.3 -> 1.21.0", "kubernetes/compare/v1.20.3...v1.21.0")


@pytest.mark.long
def test_the_core_cases_verify_the_fix(tmp_path):
    verify(kubelet("1.21.2"), tmp_path, "-m", "core", "--bug", BUG).expect(0, f"{BUG} is gone")


@pytest.mark.long
def test_the_whole_suite_finds_what_the_fix_made_worse(tmp_path):
    verify(kubelet("1.21.2"), tmp_path).expect(1, f"{BUG} is gone", "static_pod_stays_initialized now fails")


@pytest.mark.long
@pytest.mark.parametrize(
    ("case", "change"),
    [("removed_init_not_rerun", "1.20.3 -> 1.21.0"), ("oom_child_does_not_hang_pod", "1.22.4 -> 1.23.5")],
)
def test_bisect_over_all_versions(tmp_path, case, change):
    initlab("bisect", case, "--from", "1.17.5", "--to", "1.34.3", "--out", tmp_path).expect(0, change)

    assert len(list(tmp_path.iterdir())) <= 2 + 5
