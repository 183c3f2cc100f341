"""The rules that `expect.rule` checks of one pod: the invariants, and more that not every pod owes.

Each is a pure function of the pod's history and its latest state, and cites its source.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, permutations
from typing import NamedTuple

from ..history import Execution, History
from ..kube.manifests import containers_of
from ..kube.restart_rules import is_restarted
from ..kube.snapshots import Snapshot
from . import invariants

_DOCS = "https://kubernetes.io/docs/concepts/workloads/pods"
_INIT, _LIFECYCLE = f"{_DOCS}/init-containers/#detailed-behavior", f"{_DOCS}/pod-lifecycle/"
_SIDECARS = f"{_DOCS}/sidecar-containers/#sidecar-containers-and-pod-lifecycle"


class Rule(NamedTuple):
    says: str
    source: str
    violations: Callable[[History, Snapshot], Iterator[str]]
    eventual: bool = False  # it speaks of the present, and may take a while to hold


def _started(history: History) -> list[Execution]:
    return sorted((run for run in history.executions if run.started), key=lambda run: run.started or 0)


def _running(history: History) -> list[Execution]:
    return [run for run in _started(history) if run.finished is None and not run.removed]


def _may_restart_all(pod: Snapshot) -> bool:
    rules = (rule for each in containers_of(pod.object["spec"]) for rule in each.get("restartPolicyRules") or [])
    return any(rule["action"] == "RestartAllContainers" for rule in rules)


def _is_restarted(pod: Snapshot, name: str, exit_code: int) -> bool:
    spec = pod.object["spec"]
    own = next(each for each in containers_of(spec) if each["name"] == name)
    return is_restarted(own.get("restartPolicy", spec["restartPolicy"]), own.get("restartPolicyRules"), exit_code)


def _stalls(history: History, pod: Snapshot) -> Iterator[str]:
    if pod.terminating or pod.finished:
        if pod.terminating and not pod.deleted:
            yield "the pod was deleted, and is still there"
        return
    running = {run.container for run in _running(history)}
    apps = [each for each in pod.containers.values() if each.role == "app"]
    over = {app.name for app in apps if app.exit_code is not None and not _is_restarted(pod, app.name, app.exit_code)}
    in_a_job = any(owner["kind"] == "Job" for owner in pod.object["metadata"].get("ownerReferences", []))
    for app in (app for app in apps if app.name not in running | over):
        yield f"{app.name} neither runs nor has ended"
    if in_a_job or len(over) == len(apps):
        yield "the pod has not ended"
    elif not over and not pod.conditions.get("ContainersReady"):  # a controller may write Ready too
        yield "the pod is not ready"


def _disagreements(history: History, pod: Snapshot) -> Iterator[str]:
    if pod.terminating:  # kubelets report nothing while they stop a pod
        return
    running = {run.id: run.container for run in _running(history)}
    shown = {each.id: each.name for each in pod.containers.values() if each.state == "running"}
    yield from (f"{running[id]} runs, and the status does not say so" for id in running.keys() - shown.keys())
    yield from (f"the status says that {shown[id]} runs, and it does not" for id in shown.keys() - running.keys())


def _missing_sidecars(history: History, pod: Snapshot) -> Iterator[str]:
    running = _running(history)
    for app in (run for run in running if run.role == "app"):
        for each in pod.containers.values():
            if each.role == "sidecar" and each.name not in {run.container for run in running}:
                yield f"{each.name} is down while {app.container} runs"


def _repeated_inits(history: History, pod: Snapshot) -> Iterator[str]:
    done = set()
    for run in () if _may_restart_all(pod) else _started(history):
        if (run.sandbox, run.container) in done:
            yield f"{run.container} ran again in the sandbox in which it had succeeded"
        if run.role == "init" and run.exit_code == 0:
            done.add((run.sandbox, run.container))


def _second_starts(history: History, pod: Snapshot) -> Iterator[str]:
    """By the exit code of the run before. If that was missed, any rule may have asked for the restart."""
    spec, runs = pod.object["spec"], [] if _may_restart_all(pod) else _started(history)
    for own in (each for each in containers_of(spec) if each.get("restartPolicy", spec["restartPolicy"]) == "Never"):
        starts = [run for run in runs if run.container == own["name"]]
        for earlier, later in pairwise(starts):
            pod_restarted = (
                later.role == "init" and later.sandbox != earlier.sandbox and spec["restartPolicy"] != "Never"
            )
            if not (pod_restarted or is_restarted("Never", own.get("restartPolicyRules"), earlier.exit_code)):
                ending = "" if earlier.exit_code is None else f", although it had exited with {earlier.exit_code}"
                yield f"{later.container} was started {len(starts)} times{ending}"


def _early_starts(history: History, _: Snapshot) -> Iterator[str]:
    """By the pod's status, which alone tells of startup probes. A sidecar that has started once may die again."""
    sandboxes, passed = {run.id: run.sandbox for run in history.executions}, set()
    for state in history.states:
        running = [each for each in state.containers if each.state == "running" and each.id in sandboxes]
        passed |= {(sandboxes[each.id], each.name) for each in running if each.started}
        for place, sidecar in enumerate(running):
            sandbox = sandboxes[sidecar.id]
            if sidecar.role == "sidecar" and (sandbox, sidecar.name) not in passed:
                later = (each for each in running[place + 1 :] if sandboxes[each.id] == sandbox)
                yield from (f"{each.name} ran before {sidecar.name} had started" for each in later)


def _early_stops(history: History, pod: Snapshot) -> Iterator[str]:
    """A sidecar that exits with 0 is taken to have been told to. Init containers come first, and are no concern."""
    for sidecar, later in permutations(_started(history) if pod.terminating or pod.finished else [], 2):
        ordered = sidecar.sandbox == later.sandbox and sidecar.position < later.position and later.role != "init"
        stopped = sidecar.finished if (sidecar.role, sidecar.exit_code) == ("sidecar", 0) else None
        if ordered and stopped and (later.started or 0) < stopped < (later.finished or 0):
            yield f"{sidecar.container} was stopped while {later.container} still ran"


def _running_too_soon(history: History, pod: Snapshot) -> Iterator[str]:
    sandboxes = {run.id: run.sandbox for run in history.executions}
    for state in () if _may_restart_all(pod) else history.states:
        with_apps = {sandboxes.get(each.id) for each in state.containers if each.role == "app"}
        with_apps |= {run.sandbox for run in _started(history) if run.role == "app" and (run.started or 0) < state.time}
        for each in state.containers:
            awaited = each.state == "running" and (each.role == "init" or (each.role == "sidecar" and not each.started))
            if state.phase == "Running" and awaited and each.id in sandboxes and sandboxes[each.id] not in with_apps:
                yield f"the phase was Running while the pod waited for {each.name}, in a sandbox with no app"


def _of_invariant(name: str, history: History, _: Snapshot) -> Iterator[str]:
    return (each.detail for each in invariants.violations(history) if each.name == name)


_INVARIANTS = {
    "no-init-beside-app": ("No init container starts while an app runs.", _INIT),
    "no-app-before-init": ("No app starts before every init container has succeeded.", _INIT),
    "inits-in-order": ("Init containers run in the order of the manifest.", _INIT),
    "inits-one-at-a-time": ("Init containers run one at a time.", _INIT),
    "terminal-phase-is-final": ("A pod that has succeeded or failed stays so.", f"{_LIFECYCLE}#pod-phase"),
}

RULES = {
    **{name: Rule(says, source, partial(_of_invariant, name)) for name, (says, source) in _INVARIANTS.items()},
    "init-not-repeated": Rule(
        "An init container that has succeeded does not run again in the same sandbox.", _INIT, _repeated_inits
    ),
    "never-pod-starts-once": Rule(
        "A container that must never restart starts once.", f"{_LIFECYCLE}#restart-policy", _second_starts
    ),
    "sidecars-start-in-order": Rule("Nothing starts before the sidecars ahead of it have.", _SIDECARS, _early_starts),
    "sidecars-stop-in-order": Rule("Sidecars stop after the apps, the last one first.", _SIDECARS, _early_stops),
    "initializing-pod-is-pending": Rule("A pod that is initializing is Pending.", _INIT, _running_too_soon),
    "sidecars-run-beside-apps": Rule(
        "Every sidecar runs for as long as an app does.", _SIDECARS, _missing_sidecars, eventual=True
    ),
    "status-matches-runtime": Rule(
        "The status shows as running the containers that run.",
        f"{_LIFECYCLE}#container-states",
        _disagreements,
        eventual=True,
    ),
    "pod-moves-on": Rule(
        "Once the faults stop, a pod becomes ready or ends.", f"{_LIFECYCLE}#pod-lifetime", _stalls, eventual=True
    ),
}
