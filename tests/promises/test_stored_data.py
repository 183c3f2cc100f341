"""What a release stored opens whole. tests/reports/format-1 is a results directory as release 0.1.0 wrote it."""

import json
from pathlib import Path

import pytest

from support.command import initlab
from support.stored_results import RECORDED, RECORDED_CASE

HERE = Path(__file__).parent
DUMPS = HERE.parent / "diagnose" / "dumps"


def shape(value, path=()):
    """Every path of keys, with the type at its end."""
    if isinstance(value, list):
        return set().union(*(shape(each, path) for each in value))
    if isinstance(value, dict):
        return set().union(*(shape(each, (*path, key)) for key, each in value.items()))
    return {(path, type(value))}


def test_a_stored_run_gives_its_verdicts_evidence_and_pictures(tmp_path):
    page, picture = tmp_path / "page.html", tmp_path / "picture.svg"

    ran = initlab("report", RECORDED, "--html", page, "--svg", picture, "--case", RECORDED_CASE, "--against", RECORDED)

    ran.expect(0, "reproduced 2/2 pass 2/2", "no change")
    assert all(text in page.read_text() for text in ("init ran 3 times", "Back-off restarting", "initContainers:"))
    assert all(text in picture.read_text() for text in ("runs again", "fault: remove the exited container init"))


def test_the_known_bug_list_of_the_release_still_loads():
    stored = HERE / "known_bugs-0.1.0.toml"

    assert initlab("bugs", f"--known-bugs={stored}").expect(0).out.count("\n## ") >= stored.read_text().count("[[bug]]")


@pytest.mark.parametrize("part", ["findings", "notes"])
def test_diagnose_keeps_every_key_of_its_json(part):
    stored = json.loads((HERE / "diagnose-0.1.0.json").read_text())
    dumps = ["pruned_init_not_rerun-1.20.3", "phase_pending_during_reinit-1.34.3"]

    now = json.loads(initlab("diagnose", "--json", *(DUMPS / f"{each}.json" for each in dumps)).expect(1).out)

    assert (now["format"], now["pods"]) == (stored["format"], stored["pods"])
    assert stored[part]
    assert shape(stored[part]) <= shape(now[part])
