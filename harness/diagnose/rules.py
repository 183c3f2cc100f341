"""Judge one pod by its status alone. docs/developers.md lists the findings."""

from collections.abc import Sequence

from ..kube.restart_rules import is_restarted
from . import reruns, sidecars
from .findings import STATED, Finding, fields_of, note, pod_fields
from .messages import advice_for, clipped, ending, kubectl, names, restarts
from .pods import Container, Pod

OOM_HANG = "init-oom-exit-zero"

_NO_IMAGE = {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError"}
_NO_IMAGE |= {"RegistryUnavailable", "SignatureValidationFailed"}
_ORDINARY_WAITS = {"", "PodInitializing", "ContainerCreating", "CrashLoopBackOff", reruns.RESTARTING_ALL}
_SANDBOX_READY = "PodReadyToStartContainers"
_REJECTED = ("UnexpectedAdmissionError", "TopologyAffinityError")


def _failed_before_app(pod: Pod, inits: Sequence[Container], apps: Sequence[Container]) -> Finding | None:
    if any(each.has_run for each in apps):
        return None
    failed = [each for each in inits if not each.is_sidecar and reruns.is_failing(each)]
    if not failed and all(each.state.terminated for each in apps):
        return None  # stopped from outside, and nothing in the status says otherwise
    if failed and not pod.status.reason:
        cause, advice = (
            f"its init container {names(failed[:1])} {ending(failed[0].last_end)}",
            advice_for(pod, failed[0]),
        )
    else:
        cause = f"it was stopped ({pod.status.reason or 'no reason is given'}) before its app could start"
        advice = f"See {kubectl('describe pod', pod)}."
    end = apps[0].state.terminated
    said = f"terminated with exit code {end.exit_code}" if end else apps[0].waiting_for or "waiting"
    # Later kubelets say the same on purpose of a pod that was stopped from outside.
    misreported = bool(end and end.reason == "ContainerStatusUnknown" and not pod.status.reason)
    by_choice = failed and not pod.status.reason and (last := failed[0].last_end) and last.reason in ("", "Error")
    return Finding(
        "pod-failed-in-init",
        [each.name for each in failed],
        f"The pod has failed for good, because {cause}. The app never ran and never will, though it says {said}.",
        pod_fields(pod) | fields_of(*failed, apps[0]),
        "certain",
        "Failed is final, whatever a container's status says",
        f"{advice} To let the app handle a failure, have the init container exit with 0 and leave a status file."
        if by_choice
        else advice,
        "unstarted-app-shown-terminated" if misreported else None,
    )


def _rejected(pod: Pod) -> Finding:
    message = pod.status.message
    causes = {"device": "device-pod-failed-on-kubelet-restart", "memory": "memory-pod-failed-on-kubelet-restart"}
    bug = next((bug for word, bug in causes.items() if word in message.lower()), None)
    return Finding(
        "pod-rejected",
        [],
        f"The kubelet rejected the pod, which has failed for good: {pod.status.reason}. {clipped(message)}".strip(),
        pod_fields(pod),
        "possible" if bug else "certain",
        "it is this bug only if the pod was running until the kubelet restarted" if bug else STATED,
        "Replace the pod. A restarted kubelet admits each pod again, with what its finished init containers asked for.",
        bug,
    )


def _failed(pod: Pod, inits: Sequence[Container], apps: Sequence[Container]) -> Finding | None:
    if pod.status.reason in _REJECTED:
        return _rejected(pod)
    if apps:
        return _failed_before_app(pod, inits, apps)
    if failing := [each for each in inits if not each.is_sidecar and reruns.is_failing(each)]:
        return _trouble(pod, failing[0])
    return note("pod-failed", pod, f"It has failed: {pod.status.reason} {clipped(pod.status.message)}".strip())


def _oom_with_exit_zero(pod: Pod, init: Container) -> Finding | None:
    """Nothing has started since `init`. Kubelets before 1.23 do go on, and leave it with the same status."""
    end = init.last_end
    if init.is_sidecar or not (end and end.reason == "OOMKilled" and end.exit_code == 0):
        return None
    retried = not init.state.terminated
    # Only kubelets from 1.28 report this condition.
    recent = pod.condition(_SANDBOX_READY)
    outcome = "never starts the app" if pod.spec.restart_policy == "Never" else "runs it again instead of the app"
    if retried:
        because = "the kubelet is retrying a container that exited with 0"
    elif recent:
        because = "the pod's conditions show a kubelet of 1.28 or later"
    else:
        because = "a kubelet before 1.23 shows the same for a few seconds and then goes on, so look once more"
    return Finding(
        OOM_HANG,
        [init.name],
        f"A process in the init container {names([init])} was OOM-killed, but the container exited with 0. "
        f"The kubelet counts that as a failure, and {outcome}.",
        pod_fields(pod) | fields_of(init),
        "certain" if retried or recent else "likely",
        because,
        advice_for(pod, init),
        bug="oom-exit-zero-hangs-pod",
    )


def _sandbox_lost(pod: Pod, last: Container) -> Finding | None:
    """`last` is done and nothing has started since. Kubelets before 1.28 do not report on the sandbox."""
    sandbox = pod.condition(_SANDBOX_READY)
    if pod.spec.restart_policy != "Never" or not sandbox or str(sandbox.status) != "False":
        return None
    return Finding(
        "sandbox-lost-before-app",
        [last.name],
        f"The pod's sandbox stopped after {names([last])} had run. The pod never restarts, so it gets no new one.",
        pod_fields(pod) | {f"status.conditions[{_SANDBOX_READY}].status": "False"} | fields_of(last),
        "likely",
        "the sandbox is gone, but the kubelet may yet fail the pod",
        "If it is still Pending in two minutes, delete it.",
        "never-pod-pending-after-sandbox-loss",
    )


def _next_step(pod: Pod, init: Container) -> str:
    end, own = init.state.terminated, init.spec
    if pod.status.phase == "Failed":
        return "The pod has failed for good."
    if end and not is_restarted(own.restart_policy or pod.spec.restart_policy, own.restart_policy_rules, end.exit_code):
        return "The pod is about to fail."
    by = " by its own restart policy" if own.restart_policy else ""
    return f"The kubelet retries it{by}, with growing pauses: {restarts(init)} so far."


def _trouble(pod: Pod, init: Container) -> Finding | None:
    """The ordinary ways for an init container or a sidecar to go wrong."""
    who = f"The {'sidecar' if init.is_sidecar else 'init container'} {names([init])}"
    if init.waiting_for in _NO_IMAGE:
        id, happened = "init-waiting-for-image", f"{who} is waiting for its image, {init.spec.image}."
        advice = "Check the image's name and tag, the pull secrets, and that the node reaches the registry."
    elif init.waiting_for not in _ORDINARY_WAITS:
        id, happened = "init-cannot-start", f"{who} cannot be started: {init.waiting_for}."
        said = clipped(init.state.waiting.message) if init.state.waiting else ""
        advice = f"Correct this: {said}" if said else f"See {kubectl('describe pod', pod)}."
    elif init.is_sidecar:
        return sidecars.trouble(pod, init, pod.apps())
    elif reruns.is_failing(init):
        id, happened = "init-failing", f"{who} {ending(init.last_end)}. {_next_step(pod, init)}"
        advice = advice_for(pod, init)
    else:
        return None
    return Finding(id, [init.name], happened, fields_of(init), "certain", STATED, advice)


def _is_done(init: Container) -> bool:
    if init.is_sidecar:
        return init.status.started
    return bool(init.state.terminated and init.state.terminated.exit_code == 0)


def _from_current(inits: Sequence[Container]) -> Sequence[Container]:
    """From the one that started last. Those before it are done, even if their status has been lost."""
    starts = [(each.last_start, place) for place, each in enumerate(inits) if each.last_start and not each.is_sidecar]
    return inits[max(starts)[1] :] if starts else inits


def _before_first_app(pod: Pod, inits: Sequence[Container], apps: Sequence[Container]) -> Finding | None:
    inits = _from_current(inits)
    if not any(each.has_run for each in inits[1:]) and (finding := _oom_with_exit_zero(pod, inits[0])):
        return finding
    init = next((each for each in inits if not _is_done(each)), None)
    if (init is None or not init.has_run) and inits[0].has_run and (finding := _sandbox_lost(pod, inits[0])):
        return finding
    if init is None:
        return note("app-not-started", pod, "The init containers are done, and the app has not started.", *apps)
    if finding := _trouble(pod, init):
        return finding
    if not init.state.running:
        return note("init-not-started", pod, f"The kubelet has yet to start {names([init])}.", init)
    if init.is_sidecar:
        return note("sidecar-starting", pod, f"The app waits for the sidecar {names([init])} to start up.", init)
    return Finding(
        "init-still-running",
        [init.name],
        f"The init container {names([init])} is still running, and the app waits for it.",
        fields_of(init),
        "certain",
        f"{STATED}, but not how long it should take",
        advice_for(pod, init),
    )


def _with_app_down(pod: Pod, inits: Sequence[Container], ran: Sequence[Container]) -> Finding | None:
    init = next((each for each in inits if not _is_done(each)), None)
    if init is None or (init.is_sidecar and not init.state.running):
        return None  # the app's own trouble, or a Job whose sidecars are being stopped
    if init.waiting_for not in _ORDINARY_WAITS:
        return _trouble(pod, init)
    if not init.is_sidecar and reruns.is_failing_again(init, ran):
        return reruns.failing_with_app_down(pod, init, ran)
    return reruns.starting_over(pod, init, ran)


def _is_restarting_all(pod: Pod, inits: Sequence[Container]) -> bool:
    """The condition is gone once the containers are, and each then keeps the reason until its turn comes."""
    condition = pod.condition("AllContainersRestarting")
    next_up = next((each for each in inits if not _is_done(each)), None)
    waiting = next_up and next_up.waiting_for == reruns.RESTARTING_ALL
    return bool(waiting or (condition and str(condition.status) == "True"))


def examine(pod: Pod) -> list[Finding]:
    """The findings and notes for a pod. A healthy one has none."""
    expected = max(len(pod.spec.init_containers), len(pod.status.init_container_statuses))
    if not expected or pod.status.phase == "Succeeded":
        return []
    if pod.metadata.deletion_timestamp:
        return list(filter(None, [sidecars.in_shutdown(pod)]))
    inits, apps = pod.inits(), pod.apps()
    if pod.status.phase == "Failed":
        return list(filter(None, [_failed(pod, inits, apps)]))
    if _is_restarting_all(pod, inits):
        return [note("restarting-all", pod, "All its containers are being restarted, as one of its own rules asks.")]
    if pod.status.phase == "Pending" and not (pod.status.init_container_statuses or pod.status.container_statuses):
        return [note("init-not-started", pod, "No kubelet has reported on this pod's init containers yet.")]
    if len(inits) < expected or len(apps) < len(pod.spec.containers):
        happened = "It cannot be judged, because the containers in its status are not those in its spec."
        advice = "If the dump was edited, pass it whole."
        return [Finding("status-incomplete", [], happened, pod_fields(pod), "certain", STATED, advice, alarm=False)]
    if any(each.state.running for each in apps):
        first = reruns.beside_app(pod, [each for each in inits if not each.is_sidecar], apps)
    elif ran := [each for each in apps if each.has_run]:
        first = _with_app_down(pod, inits, ran)
    else:
        first = _before_first_app(pod, inits, apps)
    if not (own := [each for each in inits if each.is_sidecar]):
        return [first] if first else []
    others = [*(_trouble(pod, each) for each in own), sidecars.app_not_restarted(pod, own, apps)]
    return list(filter(None, [first, *(each for each in others if each != first)]))
