"""The main job, on an old and a new version and both runtimes."""

import json
import shlex
from xml.etree import ElementTree

import pytest

from support.clusters import NEW, OLD
from support.command import initlab, results, verdicts

pytestmark = pytest.mark.real

RERUN = {
    "removed_init_not_rerun",
    "removed_init_keeps_hosts_edit",
    "pruned_init_not_rerun",
    "gc_init_not_rerun",
    "app_restarts_after_removal",
}
EVERYWHERE = {"last_app_restarts_after_removal"}


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    out = tmp_path_factory.mktemp("core")
    arguments = ["-m", "core", "--exact", "--kube", "v1.20,", NEW, "--runtime", "containerd,docker", "--out", out]
    arguments += ["-n14", "--max-clusters=5"]  # other test files share the machine
    return initlab("run", *arguments, cwd=out), out


def test_each_target_shows_its_own_bugs_and_no_other(core):
    ran, out = core
    ran.expect(0, f"Leaving out docker on {NEW}", "Fix: Kubernetes 1.21.0")

    found = verdicts(out)
    wrong = {
        (OLD, "containerd"): RERUN | EVERYWHERE,
        (OLD, "docker"): RERUN | EVERYWHERE,
        (NEW, "containerd"): EVERYWHERE | {"oom_child_does_not_hang_pod"},
    }
    assert len(found) == 18 * 3
    assert found == {key: "reproduced" if key[0] in wrong[key[1:]] else "pass" for key in found}


def test_facts_are_read_from_the_node(core):
    stored = results(core[1])

    assert (stored["format"], stored["complete"]) == (1, True)
    assert all(each["measured"] and each["runtime_version"] for each in stored["targets"].values())
    assert len({each["kubelet_sha256"] for each in stored["targets"].values()}) == 2


@pytest.mark.parametrize("runtime", ["containerd", "docker"])
def test_evidence_shows_the_second_run_and_holds_no_credentials(core, runtime):
    directory = core[1] / f"evidence/{OLD}-{runtime}-local/removed_init_not_rerun"
    files = {str(path.relative_to(directory)): path.read_text() for path in directory.rglob("*") if path.is_file()}

    assert "count-file-init" in files["manifest.yaml"]
    assert "count-file-init" in files["kubelet.log"]
    assert "Scheduled  Pod/count-file-init" in files["events.txt"]
    # A busy kubelet's events lag, so a short case may end before its own arrive.
    assert any("Started container init" in path.read_text() for path in directory.parent.glob("*/events.txt"))
    assert files["timeline.txt"].index("FAULT") < files["timeline.txt"].index("exits with 1")
    assert any(each["name"] == "init" and each["removed"] for each in json.loads(files["runtime.json"]))
    assert any("the count file is there already" in text for name, text in files.items() if name.startswith("logs/"))
    assert shlex.split(files["repeat.txt"])[:3] == ["initlab", "run", "removed_init_not_rerun"]
    assert f"--runtime={runtime}" in files["repeat.txt"]
    assert not [name for name, text in files.items() if "PRIVATE KEY" in text or "Bearer " in text or "eyJhbG" in text]


def test_junit_allure_and_html_cover_every_cell(core):
    out = core[1]
    junit = ElementTree.parse(out / "junit.xml").getroot()
    entries = [json.loads(path.read_text()) for path in out.glob("allure-results/*-result.json")]
    rerun = next(each for each in entries if each["name"].startswith("reproduced: removed_init_not_rerun"))

    assert [junit.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["54", "0", "0", "0"]
    assert len({each["historyId"] for each in entries}) == 54
    assert any(step["name"].startswith("fault: remove") for step in rerun["steps"])
    assert "kubelet.log" in {each["name"] for each in rerun["attachments"]}
    assert (out / "report.html").read_text().count('<section class="cell"') == 54


def test_diagnose_names_what_the_cases_staged(core):
    def diagnosis(version, case):
        return initlab("diagnose", core[1] / f"evidence/{version}-containerd-local/{case}/pods.json")

    # The other removal cases end within seconds of the second run, when the status may not tell of it yet.
    diagnosis(OLD, "app_restarts_after_removal").expect(1, "init-rerun-after-removal")
    diagnosis(NEW, "oom_child_does_not_hang_pod").expect(1, "oom-exit-zero-hangs-pod")
    diagnosis(NEW, "removed_init_not_rerun").expect(0)
