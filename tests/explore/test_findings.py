import pytest

from initlab.explore.findings import Finding, Findings, Unconfirmed, known_as
from initlab.target import Facts
from initlab.verdicts import known_bugs
from initlab.verdicts.judging import Observation
from initlab.verdicts.rules import RULES
from support.schedules import schedule

BUGS = known_bugs.load()
REMOVAL = schedule("init app", "remove 0 ready")
AND_MORE = schedule("init app", "remove 0 ready", "restart-kubelet ready")


@pytest.mark.parametrize(
    ("rule", "found", "version", "smallest", "bug"),
    [
        ("no-init-beside-app", REMOVAL, "1.20.3", True, "init-rerun-after-removal"),
        ("no-init-beside-app", REMOVAL, "1.34.3", True, None),
        ("pod-moves-on", REMOVAL, "1.20.3", True, None),
        ("no-init-beside-app", AND_MORE, "1.20.3", True, None),
        ("no-init-beside-app", AND_MORE, "1.20.3", False, "init-rerun-after-removal"),
        ("pod-moves-on", schedule("init app", "lose-sandbox exited 0"), "1.34.3", True, None),
    ],
)
def test_a_label_needs_the_rule_the_faults_the_shape_and_the_version(rule, found, version, smallest, bug):
    seen = Observation(facts=Facts(kubernetes=version, runtime="containerd", runtime_version="", cgroup="v1"))

    label = known_as(rule, found, seen, BUGS, smallest=smallest)

    assert (label and label.id) == bug


def test_signatures_name_rules_that_exist():
    assert {rule for bug in BUGS for each in bug.signatures for rule in each.violates} <= RULES.keys()


@pytest.mark.parametrize(
    ("schedules", "missed", "bugs", "status"), [(9, 1, ["b"], 0), (9, 1, ["b", None], 1), (0, 0, [], 3), (2, 7, [], 3)]
)
def test_exit_0_needs_a_search_that_worked_and_nothing_new(schedules, missed, bugs, status):
    findings = [Finding(id="", violates="", bug=bug, case="", schedule="", smallest=True, shows={}) for bug in bugs]

    assert Findings(seed=1, schedules=schedules, missed=missed, findings=findings).answer.value == status


def test_an_unconfirmed_suspect_is_never_exit_0():
    suspect = Unconfirmed(violates="pod-moves-on", schedule="", target="")

    assert Findings(seed=1, schedules=99, unconfirmed=[suspect]).answer.value == 3
