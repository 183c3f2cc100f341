"""The cases beyond the core, on the newest version. `make matrix` runs them on all."""

import pytest

from support.clusters import NEW
from support.command import cells, initlab

pytestmark = pytest.mark.real


def test_lifecycle_and_conformance_cases_behave_as_on_record(tmp_path):
    initlab("run", "-m", "lifecycle or conformance", "--exact", "--kube", NEW, "--out", tmp_path).expect(0)

    found = cells(tmp_path)
    skipped = {case for case, each in found.items() if each["verdict"] == "skipped"}
    assert skipped == {"init_resizes_in_place", *(f"{who}_exit_restarts_all" for who in ("app", "sidecar", "init"))}
    assert {each["verdict"] for each in found.values()} == {"pass", "reproduced", "skipped"}
    timeline = (tmp_path / found["stale_init_record_not_trusted"]["evidence"] / "timeline.txt").read_text()
    faults = [line for line in timeline.splitlines() if "FAULT" in line]
    assert [line.partition("FAULT")[2].strip() for line in faults] == [
        "reboot the node",
        "two-inits: fail RemoveContainer of second",
    ]
