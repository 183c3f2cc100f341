import pytest

from initlab.kube.restart_rules import exit_decides, restarts_all

RULES = [
    {"action": "Restart", "exitCodes": {"operator": "In", "values": [1]}},
    {"action": "RestartAllContainers", "exitCodes": {"operator": "NotIn", "values": [0]}},
]
SPEC = {
    "containers": [
        {"name": "ruled", "restartPolicy": "Always", "restartPolicyRules": RULES},
        {"name": "once", "restartPolicy": "Never"},
        {"name": "plain"},
    ]
}


@pytest.mark.parametrize(("exit_code", "asked"), [(0, False), (1, False), (2, True), (None, True)])
def test_the_first_rule_that_matches_decides(exit_code, asked):
    assert (restarts_all(SPEC, "ruled", exit_code), restarts_all(SPEC, "plain", exit_code)) == (asked, False)


def test_a_containers_own_policy_comes_before_the_pods():
    assert [exit_decides(SPEC, name) for name in ("ruled", "once", "plain")] == [True, True, False]
