"""Rules for sidecars, which have probes, are always restarted, and stop last."""

from collections.abc import Sequence

from ..kube.restart_rules import is_restarted
from .findings import STATED, Finding, fields_of, note, pod_fields
from .messages import advice_for, ending, kubectl, names, restarts
from .pods import Container, Pod

PROBE_KILLS = "sidecar-killed-by-probe"

# SIGKILL and SIGTERM.
_KILLED = (137, 143)
# One restart is no loop.
_LOOP = 2


def _killing_probe(sidecar: Container) -> str | None:
    end, spec = sidecar.last_end, sidecar.spec
    if not end or end.exit_code not in _KILLED or end.reason == "OOMKilled":
        return None
    probes = {"startup": None if sidecar.status.started else spec.startup_probe, "liveness": spec.liveness_probe}
    return " or ".join(name for name, probe in probes.items() if probe is not None) or None


def _looping(pod: Pod, sidecar: Container) -> Finding:
    who = f"The sidecar {names([sidecar])}"
    if probe := _killing_probe(sidecar):
        return Finding(
            PROBE_KILLS,
            [sidecar.name],
            f"{who} was killed {sidecar.status.restart_count} times, probably by its {probe} probe.",
            fields_of(sidecar),
            "likely",
            "it has that probe, and its last run ended on a signal",
            f"Correct the probe, or raise its failureThreshold. {advice_for(pod, sidecar)}",
        )
    happened = (
        f"{who} {ending(sidecar.last_end)}, after {restarts(sidecar)}. The kubelet retries it, with growing pauses."
    )
    return Finding(
        "init-failing", [sidecar.name], happened, fields_of(sidecar), "certain", STATED, advice_for(pod, sidecar)
    )


def _frozen(pod: Pod, sidecar: Container) -> Finding:
    return Finding(
        "sidecar-status-frozen",
        [sidecar.name],
        f"The sidecar {names([sidecar])} {ending(sidecar.last_end)}, and is not shown as restarted.",
        pod_fields(pod) | fields_of(sidecar),
        "possible",
        "every sidecar shows this for a moment when it exits. The bug is in the API server, whose version is not seen",
        f"If its log goes on after that exit, the status is frozen. {advice_for(pod, sidecar)}",
        "sidecar-status-frozen",
        note_on="unaffected",
    )


def _unready(pod: Pod, sidecar: Container) -> Finding:
    return Finding(
        "sidecar-unready",
        [sidecar.name],
        f"The app is ready, but the sidecar {names([sidecar])} is not, and that alone keeps the pod unready.",
        {f"{sidecar.path}.ready": "false"} | fields_of(sidecar),
        "certain",
        f"{STATED}, but not for how long",
        f"See why its readiness probe fails, in {kubectl('describe pod', pod)}.",
    )


def trouble(pod: Pod, sidecar: Container, apps: Sequence[Container]) -> Finding | None:
    status, always = sidecar.status, pod.spec.restart_policy == "Always"
    if sidecar.waiting_for == "CrashLoopBackOff":
        return _looping(pod, sidecar)
    if apps and all(each.state.terminated for each in apps) and not always:
        return None  # the pod is ending, and its sidecars are being stopped
    if status.restart_count >= _LOOP and sidecar.last_end and not (sidecar.state.running and status.started):
        return _looping(pod, sidecar)
    if sidecar.state.terminated and not always:
        return _frozen(pod, sidecar)
    if sidecar.state.running and status.ready is False and apps and all(each.status.ready for each in apps):
        return _unready(pod, sidecar)
    return None


def app_not_restarted(pod: Pod, sidecars: Sequence[Container], apps: Sequence[Container]) -> Finding | None:
    probed = [each for each in sidecars if each.spec.startup_probe is not None and each.status.started]
    due = [
        each
        for each in apps
        if (end := each.state.terminated)
        and is_restarted(each.spec.restart_policy or pod.spec.restart_policy, None, end.exit_code)
    ]
    if not (probed and due):
        return None
    return Finding(
        "app-not-restarted",
        [each.name for each in due],
        f"The app {names(due)} {ending(due[0].last_end)}, and has not been restarted. "
        f"The sidecar {names(probed)} has a startup probe.",
        pod_fields(pod) | fields_of(*due, *probed),
        "possible",
        "an app in a crash loop shows the same between its runs",
        "If its restartCount stands still for more than five minutes, delete the pod.",
        "app-not-restarted-behind-sidecar",
        note_on="unaffected or unknown",
    )


def in_shutdown(pod: Pod) -> Finding | None:
    """Containers are being killed, so how they end says nothing. Only what holds the pod up counts."""
    sidecars = [each for each in pod.inits() if each.is_sidecar]
    running = [each for each in sidecars if each.state.running]
    if not running or any(each.state.running for each in pod.apps()):
        return None
    if sidecars[-1].has_run:
        return note("sidecar-stopping", pod, f"The pod is deleted, and waits for {names(running)} to exit.", *running)
    return Finding(
        "sidecar-holds-shutdown",
        [each.name for each in running],
        f"The pod was deleted before the sidecar {names(sidecars[-1:])} had started, and {names(running)} still runs.",
        {"metadata.deletionTimestamp": pod.metadata.deletion_timestamp} | fields_of(*running, sidecars[-1]),
        "likely",
        "an affected kubelet waits for the later sidecar to stop first, for the whole grace period",
        f"To end it now, run {kubectl('delete pod', pod, '--grace-period=1', '--wait=false')}, and then restart the "
        "node's kubelet. Neither step is enough alone.",
        "sidecar-sigterm-withheld",
        note_on="unaffected or unknown",
    )
