"""ci/ and the GitHub workflows. The steps that need no cluster are run here as the workflow writes them."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from initlab.clusters.kind.official_images import pinned
from initlab.clusters.kubelet import too_old_for_cgroup_v2
from initlab.clusters.providers import PROVIDERS
from initlab.runtimes import RUNTIMES
from initlab.supply import binaries
from initlab.target import Target
from support.stored_results import RECORDED, run, saved

ROOT = Path(__file__).parents[2]
WORKFLOWS = ROOT / ".github" / "workflows"
VERSIONS = tomllib.loads((ROOT / "ci" / "matrix.toml").read_text())["versions"]


def workflow(name):
    return yaml.safe_load((WORKFLOWS / name).read_text())


def matrix(*arguments):
    """With -S, as nothing is installed yet when jobs are planned."""
    return subprocess.check_output([sys.executable, "-S", ROOT / "ci" / "matrix.py", *arguments], text=True)


@pytest.fixture
def step(tmp_path):
    """Run a step of conformance.yml in `tmp_path`, with the shell's flags that GitHub uses."""
    (tmp_path / "ci").symlink_to(ROOT / "ci")
    scripts = {s.get("id"): s.get("run") for job in workflow("conformance.yml")["jobs"].values() for s in job["steps"]}
    given = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_OUTPUT": str(tmp_path / "output"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
    }

    def step(name, **variables):
        argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", scripts[name]]
        return subprocess.run(argv, cwd=tmp_path, env=os.environ | given | variables, capture_output=True, text=True)

    return step


def test_the_workflows_pass_actionlint():
    program = binaries.tool("actionlint", "actionlint")

    done = subprocess.run([program, *WORKFLOWS.iterdir()], cwd=ROOT, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr


def test_the_versions_come_as_kube_takes_them():
    assert matrix("versions") == ",".join(VERSIONS["local"]["containerd"]) + "\n"


def test_make_matrix_covers_every_runtime():
    commands = subprocess.check_output(["make", "--dry-run", "matrix"], cwd=ROOT, text=True)

    assert re.findall(r"run --exact --runtime (\S+)", commands) == list(VERSIONS["local"])
    assert {name.partition("@")[0] for name in VERSIONS["local"]} == RUNTIMES.keys()
    assert matrix("versions", "--runtime=docker", "--newest") == "1.23.6\n"


def test_every_target_can_exist_and_is_named_by_its_id():
    jobs = json.loads(matrix("jobs", "--cgroup=v1"))

    assert len({job["name"] for job in jobs}) == sum(len(v) for each in VERSIONS.values() for v in each.values())
    assert set(VERSIONS["kind"]["containerd"]) <= pinned().keys()
    for job in jobs:
        runtime, _, series = job["runtime"].partition("@")
        target = Target(version=job["kube"], runtime=runtime, runtime_series=series or None, provider=job["provider"])
        assert (job["name"], PROVIDERS[target.provider].impossible(target)) == (target.id, None)


def test_the_plan_has_every_target_that_starts_on_a_hosted_runner(step, tmp_path):
    step("plan", KUBE="", PROVIDER="all")

    planned = json.loads((tmp_path / "output").read_text().removeprefix("jobs="))
    everything = json.loads(matrix("jobs", "--cgroup=v1"))
    assert planned == [job for job in everything if not too_old_for_cgroup_v2(Target(version=job["kube"]))]
    assert {job["provider"] for job in planned} == {"local", "kind"}


def test_the_nightly_plan_is_the_newest_release(step, tmp_path):
    inputs = workflow("nightly.yml")["jobs"]["conformance"]["with"]

    step("plan", KUBE=inputs["kube"], PROVIDER=inputs["provider"])

    (job,) = json.loads((tmp_path / "output").read_text().removeprefix("jobs="))
    assert (job["kube"], job["provider"]) == ("latest", "local")


def test_a_mistyped_version_stops_the_plan(step, tmp_path):
    done = step("plan", KUBE="1.34, newest", PROVIDER="all")

    assert done.returncode == 2
    assert "'newest' is not a Kubernetes version" in done.stderr
    assert not (tmp_path / "output").exists()


def test_the_run_step_hands_its_flags_to_initlab_and_its_status_back(step, tmp_path):
    sudo = tmp_path / "bin" / "sudo"  # a stand-in, for when the tests do not run as root
    sudo.parent.mkdir()
    sudo.write_text('#!/bin/sh\nwhile [ "${1#--}" != "$1" ]; do shift; done\nexec "$@"\n')
    sudo.chmod(0o755)
    path = os.pathsep.join([str(sudo.parent), str(Path(sys.executable).parent), os.environ["PATH"]])

    done = step("run", PATH=path, PROVIDER="local", KUBE="1.20.3", RUNTIME="docker", FLAGS="-k 'a or b' --repeat 0")

    assert "run --provider=local --kube=1.20.3 --runtime=docker --out=results -k 'a or b' --repeat 0" in done.stdout
    assert done.returncode == 2
    assert "--repeat must be a number above 0" in done.stderr


@pytest.mark.parametrize(
    ("provider", "user", "sudo"), [("local", 1001, True), ("local", 0, False), ("kind", 1001, False)]
)
def test_only_local_gets_sudo_and_keeps_initlabs_variables_but_no_others(provider, user, sudo, monkeypatch):
    command = runpy.run_path(str(ROOT / "ci" / "job.py"))["command"]
    with monkeypatch.context() as patch:
        patch.setattr(os, "geteuid", lambda: user)
        patch.setattr(os, "environ", {"INITLAB_CACHE": "cache", "https_proxy": "proxy", "GITHUB_TOKEN": "token"})
        argv = command(provider, [])

    prefix = ["sudo", "--non-interactive", "--preserve-env=INITLAB_CACHE,https_proxy"] if sudo else []
    assert argv == [*prefix, sys.executable, "-m", "initlab", "run", f"--provider={provider}"]


def test_a_failing_shard_fails_the_merge_and_the_reports_are_still_written(step, tmp_path):
    shutil.copytree(RECORDED, tmp_path / "shards" / "results-recorded")
    saved(run({"1.25.3": {"once": "fail"}}), tmp_path / "shards" / "results-failing")

    assert [step("merge").returncode, step("gate").returncode] == [1, 1]
    summary = (tmp_path / "summary").read_text()
    assert summary.startswith("## initlab: 2 cases on 3 targets")
    assert "The job of a target failed" in summary
    assert sorted(each.name for each in (tmp_path / "report").iterdir()) == ["junit.xml", "report.html"]
