"""`initlab explore` on real kubelets."""

import json

import pytest

from support.clusters import NEW, OLD
from support.command import initlab, results

pytestmark = pytest.mark.real


def explored(out, *flags):
    ran = initlab("explore", "--out", out, *flags)
    return ran, json.loads((out / "findings.json").read_text())


def test_with_no_fault_there_is_no_finding(tmp_path):
    ran, found = explored(tmp_path, "--kube", NEW, "--faults=0", "--schedules=12")

    ran.expect(0, "12 schedules gave 0 findings")
    assert (found["findings"], found["unconfirmed"], found["missed"]) == ([], [], 0)


def test_a_bug_of_one_target_is_found_shrunk_labelled_and_written_as_a_case(tmp_path):
    ran, found = explored(tmp_path / "found", "--kube", f"{OLD},1.21.2", "--seed=30", "--schedules=1", "--minutes=20")

    ran.expect(0, "The targets differ")
    (finding,) = found["findings"]
    assert (finding["bug"], finding["smallest"]) == ("init-rerun-after-removal", True)
    assert finding["schedule"].endswith("Always has init, app. Faults: the exited init is removed once the pod runs.")
    assert list(finding["shows"].values()) == ["yes", "no"]
    assert [each["verdict"] for each in results(tmp_path / "found")["results"]] == ["reproduced", "pass"]
    assert "fault: remove the exited container init" in (tmp_path / "found/report.html").read_text()
    again = initlab("run", tmp_path / "found" / finding["case"], "--kube", OLD, "--out", tmp_path / "again")
    again.expect(1, finding["violates"])
