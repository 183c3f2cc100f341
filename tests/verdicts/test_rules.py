"""Each rule, on a history that breaks it and on the nearest one that does not."""

import pytest

from initlab.history import ContainerStatus, Execution, History, PodState
from initlab.kube.snapshots import Snapshot
from initlab.verdicts.rules import RULES

ROLES = {"init": "init", "sidecar": "sidecar", "app": "app"}
RUNNING = {"running": {}}
ALL_AGAIN = [{"action": "RestartAllContainers", "exitCodes": {"operator": "In", "values": [1]}}]


def run(name, started, finished=None, code=0, sandbox="a"):
    return Execution(
        f"{name}{started}", "p", name, name, list(ROLES).index(name), sandbox, started, finished, finished and code
    )


def state(phase, *running, started=False):
    shown = [
        ContainerStatus(id.rstrip("0123456789"), id.rstrip("0123456789"), "running", started=started, id=id)
        for id in running
    ]
    return PodState(50, "status", "p", phase, containers=tuple(shown))


def pod(policy="Always", phase="Running", ready=True, app=RUNNING, rules=None, **metadata):
    inits = [{"name": "init"}, {"name": "sidecar", "restartPolicy": "Always"}]
    spec = {
        "restartPolicy": policy,
        "initContainers": inits,
        "containers": [{"name": "app", "restartPolicyRules": rules}],
    }
    status = {
        "phase": phase,
        "conditions": [{"type": "ContainersReady", "status": str(ready)}],
        "containerStatuses": [{"name": "app", "state": app, "containerID": "x://app3"}],
    }
    return Snapshot(0, {"metadata": {"name": "p", **metadata}, "spec": spec, "status": status}, "")


APP, KILLED = run("app", 3), {"terminated": {"exitCode": 137}}
TWICE = [run("init", 1, 2), run("init", 3, 4)]
DELETED = pod(deletionTimestamp="now")
ON_42 = pod("Never", rules=[{"action": "Restart", "exitCodes": {"operator": "In", "values": [42]}}])


def app_again_after(code):
    return [run("app", 1, 2, code), run("app", 3)]


@pytest.mark.parametrize(
    ("rule", "wrong", "right"),
    [
        ("pod-moves-on", ([], pod(phase="Pending")), ([], pod(phase="Failed"))),
        ("pod-moves-on", ([APP], pod(ready=False)), ([APP], pod())),
        ("pod-moves-on", ([], pod("Never", app=KILLED)), ([], pod("Never", "Failed", app=KILLED))),
        ("pod-moves-on", ([APP], pod(ownerReferences=[{"kind": "Job"}])), ([APP], pod())),
        ("pod-moves-on", ([APP], DELETED), ([APP], pod())),
        ("status-matches-runtime", ([run("app", 3, 4)], pod()), ([APP], pod())),
        ("status-matches-runtime", ([APP], pod(app=KILLED)), ([], DELETED)),
        ("sidecars-run-beside-apps", ([run("sidecar", 1, 4), APP], pod()), ([run("sidecar", 1), APP], pod())),
        ("init-not-repeated", (TWICE, pod()), ([run("init", 1, 2, code=1), run("init", 3, 4)], pod())),
        ("init-not-repeated", (TWICE, pod()), ([run("init", 1, 2), run("init", 3, 4, sandbox="b")], pod())),
        ("init-not-repeated", (TWICE, pod()), (TWICE, pod(rules=ALL_AGAIN))),
        ("never-pod-starts-once", (TWICE, pod("Never")), (TWICE, pod("OnFailure"))),
        ("never-pod-starts-once", (TWICE, pod("Never")), ([run("sidecar", 1, 2), run("sidecar", 3)], pod("Never"))),
        ("never-pod-starts-once", (app_again_after(1), ON_42), (app_again_after(42), ON_42)),
        ("never-pod-starts-once", (app_again_after(None), pod("Never")), (app_again_after(None), ON_42)),
        (
            "sidecars-stop-in-order",
            ([run("sidecar", 1, 5), run("app", 3, 6)], DELETED),
            ([run("sidecar", 1, 5, code=137), run("app", 3, 6)], DELETED),
        ),
        (
            "sidecars-start-in-order",
            ([run("sidecar", 1), APP, state("Running", "sidecar1", "app3")], pod()),
            ([run("sidecar", 1), APP, state("Running", "sidecar1", "app3", started=True)], pod()),
        ),
        (
            "initializing-pod-is-pending",
            ([run("app", 3, 4), run("init", 5, sandbox="b"), state("Running", "init5")], pod()),
            ([run("app", 3, 4), run("init", 5, sandbox="b"), state("Pending", "init5")], pod()),
        ),
    ],
)
def test_a_rule_tells_wrong_from_right(rule, wrong, right):
    def violations(records, latest):
        events, executions = ([each for each in records if isinstance(each, kind)] for kind in (PodState, Execution))
        return list(RULES[rule].violations(History(events=events, executions=executions), latest))

    assert violations(*wrong)
    assert violations(*right) == []
