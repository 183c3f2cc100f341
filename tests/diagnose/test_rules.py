"""The rules, on pods recorded from real kubelets. A dump is named after its case and its Kubernetes version."""

import json
from pathlib import Path

import pytest

from initlab.diagnose.pods import Pod
from initlab.diagnose.rules import examine

DUMPS = Path(__file__).parent / "dumps"

REMOVAL = "init-rerun-after-removal"
NEVER_PENDING = "never-pod-pending-after-sandbox-loss"
CRASH_LOOP = ("init-crash-loop-under-app", "certain", REMOVAL)
APP_DOWN = ("init-rerun-keeps-app-down", "likely", "init-rerun-when-no-app-runs")
FAILED = ("pod-failed-in-init", "certain", None)

RECORDED = {
    "pruned_init_not_rerun-1.20.3": ("init-rerun-beside-app", "certain", REMOVAL),
    "removed_init_not_rerun-1.17.5": CRASH_LOOP,
    "removed_init_not_rerun-1.20.3": CRASH_LOOP,
    "app_restarts_after_removal-1.20.3": CRASH_LOOP,
    "last_app_restarts_after_removal-1.20.3": APP_DOWN,
    "last_app_restarts_after_removal-1.29.4": APP_DOWN,
    # This kubelet was about to start the app, and the next is stuck for good. Their statuses are alike.
    "oom_child_does_not_hang_pod-1.21.2": ("init-oom-exit-zero", "likely", "oom-exit-zero-hangs-pod"),
    "oom_child_does_not_hang_pod-1.23.6": ("init-oom-exit-zero", "likely", "oom-exit-zero-hangs-pod"),
    "oom_child_does_not_hang_pod-1.29.4": ("init-oom-exit-zero", "certain", "oom-exit-zero-hangs-pod"),
    "oom_init_fails_pod-1.34.3": FAILED,
    "pod_deadline_covers_init-1.34.3": FAILED,
    "failed_init_backs_off-1.34.3": ("init-failing", "certain", None),
    "unpullable_init_image_holds_pod-1.34.3": ("init-waiting-for-image", "certain", None),
    "static_pod_stays_initialized-1.34.3": ("init-status-lost", "likely", "static-pod-shown-initializing"),
    "never_pod_ends_after_sandbox_loss-1.34.3": ("sandbox-lost-before-app", "likely", NEVER_PENDING),
    "inits_not_skipped_after_reboot-1.34.3": ("init-skipped", "likely", "inits-skipped-after-reboot"),
    "stale_init_record_not_trusted-1.34.3": ("init-skipped", "likely", "stale-init-record-trusted"),
    "unstarted_app_stays_waiting-1.23.6": FAILED,
    "unstarted_app_stays_waiting-1.22.4": ("pod-failed-in-init", "certain", "unstarted-app-shown-terminated"),
}


def recorded(name):
    return json.loads((DUMPS / f"{name}.json").read_text())["items"][0]


@pytest.mark.parametrize("name", sorted(path.stem for path in DUMPS.glob("*.json")))
def test_a_recorded_pod_alarms_only_if_it_is_sick(name):
    found = [(each.id, each.confidence, each.bug) for each in examine(Pod.model_validate(recorded(name))) if each.alarm]
    assert found == ([RECORDED[name]] if name in RECORDED else [])


def test_a_finding_shows_the_fields_behind_it():
    pod = recorded("pruned_init_not_rerun-1.20.3")
    [finding] = examine(Pod.model_validate(pod))

    started = pod["status"]["containerStatuses"][0]["state"]["running"]["startedAt"]
    assert finding.containers == ["first", "second"]
    assert finding.fields["status.containerStatuses[app].state.running.startedAt"] == started
    assert finding.fields["status.initContainerStatuses[first].state.terminated.startedAt"] > started
    assert finding.fields["status.initContainerStatuses[first].restartCount"] == 0


def waiting(reason="PodInitializing"):
    return {"state": {"waiting": {"reason": reason}}}


def running(second):
    return {"state": {"running": {"startedAt": f"2024-01-01T00:00:{second:02}Z"}}}


def ended(second, code=0, reason=""):
    return {
        "state": {"terminated": {"startedAt": f"2024-01-01T00:00:{second:02}Z", "exitCode": code, "reason": reason}}
    }


def after(last, now):
    return now | {"lastState": last["state"], "restartCount": 1}


def sidecar(status, started=False):
    return status | {"started": started, "restartPolicy": "Always"}


def looped(now, code=1):
    return after(ended(5, code), now) | {"restartCount": 7}


LOOPING, PROBED, ALL = waiting("CrashLoopBackOff"), {"startupProbe": {}}, "RestartingAllContainers"
GONE = {"state": {"terminated": {"exitCode": 137, "reason": ALL}}}

# The statuses of the init containers, that of the app, and what is said. A note is in brackets.
WRITTEN = {
    "missing Secret": ([ended(1), waiting("CreateContainerConfigError")], waiting(), ["init-cannot-start"]),
    "being retried": ([after(ended(1, 1), running(9))], waiting(), ["init-failing"]),
    "running, the first one removed": ([waiting(), running(2)], waiting(), ["init-still-running"]),
    "OOM loop": ([after(ended(1, 0, "OOMKilled"), LOOPING)], waiting(), ["init-oom-exit-zero"]),
    "went on after an OOM": ([ended(1, 0, "OOMKilled"), running(2)], waiting(), ["init-still-running"]),
    "re-run under way": ([running(9)], running(2), ["init-rerun-beside-app"]),
    "succeeded at the second try": ([after(ended(1, 1), ended(2))], running(3), []),
    "only the app crashes": ([ended(1)], after(ended(2, 1), LOOPING), []),
    "after a reboot": ([after(ended(1), ended(8))], after(ended(2, 255, "Unknown"), running(9)), []),
    "during a reboot": ([after(ended(1), running(8)), ended(2)], ended(3, 255, "Unknown"), ["(init-starting-over)"]),
    "reboot, an old failure": ([after(ended(1, 1), running(8))], ended(3, 255, "Unknown"), ["(init-starting-over)"]),
    "restarted sidecar": ([sidecar(after(ended(1, 1), running(9)), started=True)], running(2), []),
    "starting sidecar": ([sidecar(running(1)), waiting()], waiting(), ["(sidecar-starting)"]),
    "sidecar stopped after its Job": ([sidecar(ended(1, 143))], ended(2), []),
    "crashing sidecar": ([sidecar(after(ended(9, 1), LOOPING))], running(2), ["init-failing"]),
    "crashing sidecar, no app yet": ([sidecar(after(ended(9, 1), LOOPING))], waiting(), ["init-failing"]),
    "sidecar between two crashes": ([sidecar(looped(ended(9, 1)))], waiting(), ["init-failing"]),
    "sidecar killed in its start": (
        [sidecar(looped(running(9), 137)) | PROBED],
        waiting(),
        ["sidecar-killed-by-probe"],
    ),
    "sidecar killed long ago": ([sidecar(looped(running(9), 137), started=True) | PROBED], running(10), []),
    "unready sidecar": (
        [sidecar(running(1), True) | {"ready": False}],
        running(2) | {"ready": True},
        ["sidecar-unready"],
    ),
    "both unready": ([sidecar(running(1), True) | {"ready": False}], running(2) | {"ready": False}, []),
    "failing after a reboot": ([after(ended(8, 1), LOOPING)], ended(3, 255, "Error"), ["init-failing-after-reboot"]),
    "restarting all": ([after(GONE, waiting(ALL))], after(GONE, waiting(ALL)), ["(restarting-all)"]),
    "init's turn in that": ([after(GONE, running(9))], after(GONE, waiting(ALL)), ["(init-starting-over)"]),
    "new pod": ([waiting()], waiting(), ["(init-not-started)"]),
}


def written(inits, app):
    inits = [each | {"name": f"init-{number}"} for number, each in enumerate(inits)]
    apps = [app | {"name": "app"}]
    status = {"phase": "Pending", "initContainerStatuses": inits, "containerStatuses": apps}
    return {"metadata": {"name": "p"}, "spec": {"initContainers": inits, "containers": apps}, "status": status}


@pytest.mark.parametrize(("inits", "app", "said"), WRITTEN.values(), ids=WRITTEN)
def test_states_that_no_recording_holds(inits, app, said):
    found = examine(Pod.model_validate(written(inits, app)))
    assert [each.id if each.alarm else f"({each.id})" for each in found] == said


def test_an_init_that_could_not_be_started_is_blamed_for_the_failed_pod():
    never_started = {"exitCode": 128, "reason": "StartError", "startedAt": "1970-01-01T00:00:00Z"}
    pod = written([{"state": {"terminated": never_started}}], waiting())
    pod["status"]["phase"] = "Failed"

    [finding] = examine(Pod.model_validate(pod))

    assert (finding.id, finding.containers) == ("pod-failed-in-init", ["init-0"])


RETRY_42 = [{"action": "Restart", "exitCodes": {"operator": "In", "values": [42]}}]


@pytest.mark.parametrize(
    ("init", "said"),
    [
        (ended(1, 1), "about to fail"),
        (ended(1, 1) | {"restartPolicy": "OnFailure"}, "retries it by its own restart policy"),
        (ended(1, 42) | {"restartPolicy": "Never", "restartPolicyRules": RETRY_42}, "retries it"),
        (ended(1, 1) | {"restartPolicy": "Never", "restartPolicyRules": RETRY_42}, "about to fail"),
        (ended(1, 137, "OOMKilled") | {"resources": {"limits": {"memory": "16Mi"}}}, "memory limit, which is 16Mi"),
        (ended(1, 127), "not in the image"),
        ({"state": {"terminated": {"exitCode": 128, "reason": "StartError", "message": "no /bin/x"}}}, "(no /bin/x)"),
    ],
)
def test_what_is_said_follows_from_the_evidence(init, said):
    pod = written([init], waiting())
    pod["spec"]["restartPolicy"] = "Never"

    [finding] = examine(Pod.model_validate(pod))

    assert said in f"{finding.happened} {finding.advice}"


def exited_sidecar():
    pod = written([sidecar(ended(1, 1))], running(2))
    pod["spec"]["restartPolicy"] = "Never"
    return pod


def deleted_while_starting():
    pod = written([sidecar(running(1)), sidecar(waiting())], waiting())
    pod["metadata"]["deletionTimestamp"] = "2024-01-01T00:01:00Z"
    return pod


@pytest.mark.parametrize(
    ("pod", "affected", "bug", "alarm_if_unknown"),
    [
        (exited_sidecar(), "v1.29.1", "sidecar-status-frozen", True),
        (deleted_while_starting(), "v1.29.4", "sidecar-sigterm-withheld", False),
        (
            written([sidecar(running(1), True) | PROBED], ended(2, 1)),
            "v1.35.1",
            "app-not-restarted-behind-sidecar",
            False,
        ),
    ],
)
def test_a_status_that_sound_kubelets_pass_through_alarms_by_version(diagnose, pod, affected, bug, alarm_if_unknown):
    def bugs(version):
        node = {"kind": "Node", "metadata": {"name": "n"}, "status": {"nodeInfo": {"kubeletVersion": version}}}
        objects = [pod | {"kind": "Pod", "spec": pod["spec"] | {"nodeName": "n"}}, node]
        return [each["bug"]["id"] for each in json.loads(diagnose("--json", piped=json.dumps(objects))[1])["findings"]]

    assert (bugs(affected), bugs("v1.34.3"), bugs("")) == ([bug], [], [bug] * alarm_if_unknown)


def test_a_rejected_pod_is_told_with_its_reason_and_message():
    status = {"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": "no healthy devices present"}

    [finding] = examine(Pod.model_validate(written([waiting()], waiting()) | {"status": status}))

    assert "UnexpectedAdmissionError. no healthy devices present" in finding.happened
    assert finding.bug == "device-pod-failed-on-kubelet-restart"
