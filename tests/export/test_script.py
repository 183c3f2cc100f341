"""From a history to commands. test_by_hand.py follows such commands on a real cluster."""

import shlex
import subprocess

import pytest

from initlab.export.script import Script
from initlab.history import Execution, History, Note
from initlab.kube.manifests import fitted

MOUNTS = [{"name": "work", "mountPath": "/work"}]
SPEC = {"containers": [{"name": "app", "volumeMounts": MOUNTS}], "volumes": [{"name": "work", "emptyDir": {}}]}
JOB = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "shop"}, "spec": {"template": {"spec": SPEC}}}
APPLY = Note(1, "step", "apply", action=("apply", "Job", "shop"))
POD = '"$(newest_pod shop)"'


def script_of(*action, text="act"):
    events = [APPLY, Note(14, "fault", text, "shop-x7k2p", "app", action), Note(15, "check")]
    history = History(events=events, executions=[Execution("1", "shop-x7k2p", "app", "app", started=3)])
    return Script(history, [fitted(JOB, "theirs")])


def test_the_manifest_is_the_cases_own_and_a_step_waits_as_the_run_did():
    script = script_of("delete")

    assert script.manifests == {"manifest.yaml": JOB | {"metadata": {"name": "shop", "namespace": "initlab-export"}}}
    assert script.lines[2:6] == [f"await {POD} app running", "sleep 11", "\n# act", f"k delete pod {POD} --wait=false"]


@pytest.mark.parametrize(
    ("action", "command"),
    [
        (["touch", "/work/go on"], f"""touch "$(empty_dir {POD} work)"/'go on'"""),
        (["kill", "app", "log"], f"kill_containers $(containers {POD} 'app|log' running)"),
        (
            ["request", "PATCH", "/api/v1/namespaces/theirs/pods/p/resize", "{}"],
            "k patch pods p --subresource=resize --patch '{}'",
        ),
        (
            ["request", "DELETE", "/api/v1/namespaces/theirs/secrets/s", ""],
            "kubectl delete --raw /api/v1/namespaces/initlab-export/secrets/s",
        ),
    ],
)
def test_an_action_becomes_a_command(action, command):
    assert command in script_of(*action).lines


def test_a_cases_text_stays_text():
    argument = "a'; echo $(b)\n"

    lines = script_of("exec", "app", "echo", argument, text="one\ntwo").lines

    assert lines[4] == "\n# one two"
    assert shlex.split(lines[5])[-1] == argument


def test_a_step_that_needs_the_proxy_is_named_and_ends_the_script():
    script = script_of("cri-proxy", text="fail StartContainer of app")

    done = subprocess.run(["sh", "-c", script.lines[5]], capture_output=True, text=True, check=False)

    assert script.not_by_hand == ["fail StartContainer of app: it needs a proxy between the kubelet and the runtime."]
    assert (done.returncode, "cannot be done by hand" in done.stderr) == (1, True)
