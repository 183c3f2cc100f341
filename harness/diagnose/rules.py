"""Judge one pod by its status alone. docs/diagnose.md lists the findings."""

from collections.abc import Sequence

from . import reruns
from .findings import Finding, fields_of, pod_fields
from .messages import ending, kubectl, names, read_log
from .pods import Container, Pod

OOM_HANG = "init-oom-exit-zero"

_NO_IMAGE = {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError"}
_NO_IMAGE |= {"RegistryUnavailable", "SignatureValidationFailed"}
_ORDINARY_WAITS = {"", "PodInitializing", "ContainerCreating", "CrashLoopBackOff"}
_SANDBOX_READY = "PodReadyToStartContainers"
_STATED = "the status says so"


def _failed_before_app(pod: Pod, inits: Sequence[Container], apps: Sequence[Container]) -> Finding | None:
    if not apps or any(each.has_run for each in apps):
        return None
    failed = [each for each in inits if not each.is_sidecar and reruns.is_failing(each)]
    if not failed and all(each.state.terminated for each in apps):
        return None  # stopped from outside, and nothing in the status says otherwise
    if failed and not pod.status.reason:
        cause, advice = f"its init container {names(failed[:1])} {ending(failed[0].last_end)}", read_log(pod, failed[0])
    else:
        cause = f"it was stopped ({pod.status.reason or 'no reason is given'}) before its app could start"
        advice = f"See {kubectl('describe pod', pod)}."
    end = apps[0].state.terminated
    said = f"terminated with exit code {end.exit_code}" if end else apps[0].waiting_for or "waiting"
    # Later kubelets say the same on purpose of a pod that was stopped from outside.
    misreported = bool(end and end.reason == "ContainerStatusUnknown" and not pod.status.reason)
    return Finding(
        "pod-failed-in-init",
        [each.name for each in failed],
        f"The pod has failed for good, because {cause}. The app never ran and never will, though it says {said}.",
        pod_fields(pod) | fields_of(*failed, apps[0]),
        "certain",
        "Failed is final, whatever a container's status says",
        f"{advice} To let the app handle a failure, have the init container exit with 0 and leave a status file."
        if failed and not pod.status.reason
        else advice,
        "unstarted-app-shown-terminated" if misreported else None,
    )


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


def _trouble(pod: Pod, init: Container) -> Finding | None:
    """The ordinary ways for an init container or a sidecar to go wrong."""
    who = f"The {'sidecar' if init.is_sidecar else 'init container'} {names([init])}"
    if init.waiting_for in _NO_IMAGE:
        id, happened = "init-waiting-for-image", f"{who} is waiting for its image, {init.spec.image}."
        advice = "Check the image's name and tag, the pull secrets, and that the node reaches the registry."
    elif init.waiting_for not in _ORDINARY_WAITS:
        id, happened = "init-cannot-start", f"{who} cannot be started: {init.waiting_for}."
        advice = f"See its message, and {kubectl('describe pod', pod)}."
    elif init.waiting_for == "CrashLoopBackOff" or (not init.is_sidecar and reruns.is_failing(init)):
        next_step = "The pod is about to fail" if pod.spec.restart_policy == "Never" and not init.is_sidecar else ""
        id = "init-failing"
        happened = f"{who} {ending(init.last_end)}. {next_step or 'The kubelet retries it, with growing pauses'}."
        advice = read_log(pod, init)
    else:
        return None
    return Finding(id, [init.name], happened, fields_of(init), "certain", _STATED, advice)


def _is_done(init: Container) -> bool:
    if init.is_sidecar:
        return init.status.started
    return bool(init.state.terminated and init.state.terminated.exit_code == 0)


def _note(id: str, pod: Pod, happened: str, *containers: Container) -> Finding:
    fields = pod_fields(pod) | fields_of(*containers)
    advice = f"If it lasts, see the events in {kubectl('describe pod', pod)}."
    return Finding(id, [each.name for each in containers], happened, fields, "certain", _STATED, advice, alarm=False)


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
        return _note("app-not-started", pod, "The init containers are done, and the app has not started.", *apps)
    if finding := _trouble(pod, init):
        return finding
    if not init.state.running:
        return _note("init-not-started", pod, f"The kubelet has yet to start {names([init])}.", init)
    if init.is_sidecar:
        return _note("sidecar-starting", pod, f"The app waits for the sidecar {names([init])} to start up.", init)
    return Finding(
        "init-still-running",
        [init.name],
        f"The init container {names([init])} is still running, and the app waits for it.",
        fields_of(init),
        "certain",
        f"{_STATED}, but not how long it should take",
        read_log(pod, init),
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


def examine(pod: Pod) -> list[Finding]:
    """The findings and notes for a pod. A healthy one has none."""
    expected = max(len(pod.spec.init_containers), len(pod.status.init_container_statuses))
    if not expected or pod.status.phase == "Succeeded" or pod.metadata.deletion_timestamp:
        return []  # a pod that is being deleted has its containers killed, which says nothing about them
    inits, apps = pod.inits(), pod.apps()
    if pod.status.phase == "Failed":
        return list(filter(None, [_failed_before_app(pod, inits, apps)]))
    if pod.status.phase == "Pending" and not (pod.status.init_container_statuses or pod.status.container_statuses):
        return [_note("init-not-started", pod, "No kubelet has reported on this pod's init containers yet.")]
    if len(inits) < expected or len(apps) < len(pod.spec.containers):
        happened = "It cannot be judged, because the containers in its status are not those in its spec."
        advice = "If the dump was edited, pass it whole."
        return [Finding("status-incomplete", [], happened, pod_fields(pod), "certain", _STATED, advice, alarm=False)]
    if any(each.state.running for each in apps):
        first = reruns.beside_app(pod, [each for each in inits if not each.is_sidecar], apps)
    elif ran := [each for each in apps if each.has_run]:
        first = _with_app_down(pod, inits, ran)
    else:
        first = _before_first_app(pod, inits, apps)
    sidecars = (_trouble(pod, each) for each in inits if each.is_sidecar)
    return list(filter(None, [first, *(each for each in sidecars if each != first)]))
