"""What a pod's containers have done so far, by the runtime's word."""

from contextlib import suppress

from ..engine.stage import Stage
from ..errors import StagingError
from ..history import Execution
from ..kube.pods import Pod

_LOG_LINES = 5


def executions(stage: Stage, pod_uid: str, container: str) -> list[Execution]:
    """Oldest first."""
    everything = list(stage.recorder.executions.values())
    own = [each for each in everything if (each.pod_uid, each.container) == (pod_uid, container) and each.started]
    return sorted(own, key=lambda each: each.started or 0)


def successes(stage: Stage, pod: Pod, container: str) -> int:
    return sum(run.exit_code == 0 for run in executions(stage, pod.uid, container))


def learn_secrets(stage: Stage) -> None:
    """The application may have made Secrets of its own. A service account's token is known by its form."""
    with suppress(StagingError):  # the user's credentials may not allow it
        for secret in stage.namespace.api.get(f"{stage.namespace.path}/secrets")["items"]:
            if secret.get("type") != "kubernetes.io/service-account-token":
                stage.recorder.secrets.learn(secret | {"kind": "Secret"})


def log(stage: Stage, runs: list[Execution]) -> str:
    """Of the last run that failed, or else of the last."""
    assert stage.machine
    present = [run for run in runs if not run.removed]
    with suppress(StagingError, IndexError):  # the kubelet has just replaced it
        last = ([run for run in present if run.exit_code] or present)[-1]
        return stage.recorder.clean(stage.machine.runtime.logs(last.id))
    return ""


def log_tail(stage: Stage, runs: list[Execution]) -> list[str]:
    return [f"  | {line}" for line in log(stage, runs).splitlines()[-_LOG_LINES:]]
