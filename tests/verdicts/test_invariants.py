"""The invariants, on histories recorded from real kubelets and on generated ones."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from initlab.history import History
from initlab.verdicts.invariants import violations

HISTORIES = Path(__file__).with_name("histories")


def broken(timeline):
    return {each.name for each in violations(History.model_validate(timeline))}


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("static_pod_stays_initialized-1.20.3", {"no-init-beside-app"}),
        ("pruned_init_not_rerun-1.20.3", {"no-init-beside-app", "inits-in-order"}),
        ("inits_not_skipped_after_reboot-1.34.3", {"no-app-before-init"}),
        ("stale_init_record_not_trusted-1.25.3", {"no-app-before-init"}),
        ("all_inits_rerun_after_reboot-1.34.3", set()),
        ("sidecars_start_in_order-1.34.3", set()),
        ("last_app_restarts_after_removal-1.34.3", set()),
    ],
)
def test_recorded_histories(history, expected):
    assert broken(json.loads((HISTORIES / f"{history}.json").read_text())) == expected


@st.composite
def sound_histories(draw):
    """A right kubelet: in each sandbox every init fails a few times and then succeeds, and the app comes last."""
    roles = [*draw(st.lists(st.sampled_from(["init", "sidecar"]), max_size=3)), "init", "init", "app"]
    executions, now = [], 1.0
    for sandbox in range(draw(st.integers(1, 3))):
        for position, role in enumerate(roles):
            for code in [1] * draw(st.integers(0, 2)) + [0]:
                start, now = now + 0.5, now + draw(st.integers(1, 9))
                end = now if role == "init" or code else None
                execution = {"id": str(len(executions)), "pod": "p", "container": f"c{position}", "role": role}
                execution |= {"position": position, "sandbox": str(sandbox), "started": start, "finished": end}
                executions.append(execution | {"exit_code": code if end else None, "removed": False})
    events = [status(roles, each) for each in executions]
    return {"events": events, "executions": executions}


def status(roles, execution, phase="Running", shown="Running"):
    blank = [{"name": f"c{position}", "role": role, "id": "", "exit_code": None} for position, role in enumerate(roles)]
    if execution:
        blank[execution["position"]] |= {"id": execution["id"], "exit_code": execution["exit_code"]}
    return {"time": 0, "kind": "status", "pod": "p", "phase": phase, "status": shown, "containers": blank}


@given(sound_histories(), st.data())
def test_a_right_kubelet_breaks_none_however_much_was_missed(timeline, data):
    seen = []
    for each in data.draw(st.permutations(timeline["executions"])):
        fate = data.draw(st.sampled_from(["whole", "end missed", "missed"]))
        if fate != "missed":
            seen.append(each if fate == "whole" else each | {"finished": None, "exit_code": None, "removed": True})

    assert broken(timeline | {"executions": seen}) == set()


def last_inits(timeline):
    return [each for each in timeline["executions"] if each["role"] == "init" and each["exit_code"] == 0][-2:]


@given(sound_histories())
def test_an_init_that_outlasts_the_start_of_the_next_is_caught(timeline):
    first, second = last_inits(timeline)
    first["finished"] = second["started"] + 0.1

    assert broken(timeline) >= {"inits-one-at-a-time", "inits-in-order"}


@given(sound_histories())
def test_a_second_run_beside_the_app_is_caught(timeline):
    again = last_inits(timeline)[1] | {"id": "again", "started": 1000, "finished": 1001}
    timeline["executions"].append(again)

    assert broken(timeline) == {"no-init-beside-app"}


@given(sound_histories())
def test_an_app_after_a_failed_init_is_caught(timeline):
    last_inits(timeline)[1]["exit_code"] = 1

    assert broken(timeline) == {"no-app-before-init"}


@pytest.mark.parametrize(
    ("phases", "final"),
    [
        ("Pending Running Pending Failed Failed", True),
        ("Failed Pending", False),
        ("Succeeded Failed", False),
        ("Failed Failed:Deleted Pending", True),
    ],
)
def test_a_terminal_phase_is_final(phases, final):
    events = [status([], None, *each.split(":")) for each in phases.split()]

    assert broken({"events": events, "executions": []}) == (set() if final else {"terminal-phase-is-final"})


def rounds(count, asked):
    """All containers run `count` times in one sandbox. The app's first `asked` exits match its restart-all rule."""
    roles = ["init", "init", "app"]
    executions = [
        {"id": str(number), "pod": "p", "container": f"c{number % 3}", "role": role, "position": number % 3}
        | {"started": 1 + number, "finished": 1.5 + number, "exit_code": 0}
        | {"restarts_all": role == "app" and number // 3 < asked}
        for number, role in enumerate(roles * count)
    ]
    return {"events": [status(roles, None)], "executions": executions}


@pytest.mark.parametrize(("count", "asked", "sound"), [(2, 1, True), (3, 2, True), (2, 0, False), (3, 1, False)])
def test_init_containers_may_start_again_as_often_as_the_pod_asked(count, asked, sound):
    assert broken(rounds(count, asked)) == (set() if sound else {"inits-in-order"})


def test_the_condition_stands_in_for_an_exit_that_was_missed():
    timeline = rounds(2, 0)
    timeline["events"] += [timeline["events"][0] | {"conditions": {"AllContainersRestarting": True}}] * 2

    assert broken(timeline) == set()
    assert broken(timeline | {"executions": rounds(3, 0)["executions"]}) == {"inits-in-order"}


def test_a_restart_of_all_must_still_stop_the_app_first():
    timeline = rounds(2, 1)
    timeline["executions"][2]["finished"] = 4.2

    assert broken(timeline) == {"no-init-beside-app"}
