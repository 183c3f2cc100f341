"""Rules for a pod whose app has run, so that its init containers had all finished."""

from collections.abc import Sequence

from .findings import Finding, fields_of
from .messages import advice_for, ending, kubectl, names
from .pods import Container, Pod

_REMOVAL_BUG = "init-rerun-after-removal"
_NO_APP_BUG = "init-rerun-when-no-app-runs"

RESTARTING_ALL = "RestartingAllContainers"


def is_failing(init: Container) -> bool:
    """It failed last time, even if the next attempt has begun."""
    end = init.last_end
    # The kubelet makes up exit code 137 for a container that it cannot find, or has removed to restart all.
    made_up = ("ContainerStatusUnknown", RESTARTING_ALL)
    return init.waiting_for == "CrashLoopBackOff" or bool(end and end.exit_code and end.reason not in made_up)


def is_failing_again(init: Container, apps: Sequence[Container]) -> bool:
    """`lastState` may still hold a failure from before the init container first succeeded."""
    if not is_failing(init):
        return False
    if init.waiting_for == "CrashLoopBackOff" or init.state.terminated:
        return True
    start = init.last_end and init.last_end.start
    return bool(start and all(each.last_start and start > each.last_start for each in apps))


def _started_after(init: Container, other: Container) -> bool:
    """Times are in whole seconds, so an init container and its app often start in the same one."""
    return bool(init.last_start and other.last_start and init.last_start > other.last_start)


def beside_app(pod: Pod, inits: Sequence[Container], apps: Sequence[Container]) -> Finding | None:
    """Some app is running. A reboot or a new sandbox stops every app first, so neither leads here."""
    running = [each for each in apps if each.state.running]
    # An app that was restarted since is no witness, but one is enough.
    witness = min(running, key=lambda each: each.last_start.timestamp() if each.last_start else float("inf"))
    again = [
        each
        for each in inits
        if _started_after(each, witness) or each.state.running or each.waiting_for == "CrashLoopBackOff"
    ]
    because = "no init container may run while an app of its pod does"
    if failing := [each for each in again if is_failing(each)]:
        down = [each for each in apps if not each.state.running]
        cost = f"{names(down)} is down, and stays down until it succeeds." if down else ""
        return Finding(
            "init-crash-loop-under-app",
            [each.name for each in failing],
            f"The init container {names(failing)} was started again while the app {names([witness])} ran, and "
            f"{ending(failing[0].last_end)}. {cost or 'An app that dies now is not restarted until it succeeds.'}",
            fields_of(*failing, witness, *down),
            "certain",
            because,
            f"{advice_for(pod, failing[0])} To recover now, replace the pod.",
            _REMOVAL_BUG,
        )
    if again:
        uncounted = all(each.status.restart_count == 0 for each in again)
        return Finding(
            "init-rerun-beside-app",
            [each.name for each in again],
            f"The init container{'s' * (len(again) > 1)} {names(again)} ran again after the app {names([witness])} "
            f"had started{', although restartCount is 0' * uncounted}.",
            fields_of(*again, witness),
            "certain",
            f"{because}; only a node clock that was set back could look the same",
            "Look for what removes exited containers on the node: a scheduled prune, or the kubelet's own collector.",
            _REMOVAL_BUG,
        )
    if lost := [each for each in inits if each.state.waiting]:
        return Finding(
            "init-status-lost",
            [each.name for each in lost],
            f"The app {names([witness])} is running, yet the init container {names(lost)} is shown as waiting. "
            "The kubelet no longer knows that it ran, as happens once the exited container is removed.",
            fields_of(*lost, witness),
            "likely",
            "an app starts only after every init container has finished, but the removal itself leaves no trace here",
            "Look again in two minutes. A kubelet before 1.21 will have run the init container again by then.",
            "static-pod-shown-initializing" if pod.is_static else _REMOVAL_BUG,
        )
    return _skipped(inits, witness)


def _skipped(inits: Sequence[Container], app: Container) -> Finding | None:
    """The pod started over, for its first init container ran again, but a later one still shows its old run."""
    if not (skipped := [each for each in inits[1:] if _started_after(inits[0], each)]):
        return None
    return Finding(
        "init-skipped",
        [each.name for each in skipped],
        f"The pod started over and {names(inits[:1])} ran again, but the app was started without {names(skipped)}.",
        fields_of(inits[0], *skipped, app),
        "likely",
        "init containers run in order, but one that was removed at once may have left its old status behind",
        "If the app needs what it provides, replace the pod.",
        # An app that was created and never started has no earlier end.
        "stale-init-record-trusted" if app.status.last_state.terminated else "inits-skipped-after-reboot",
    )


def failing_with_app_down(pod: Pod, init: Container, apps: Sequence[Container]) -> Finding:
    """No app is running, but one has, and `init` is failing."""
    # A reboot ends the app with no stated cause, for which runtimes report 255.
    ends = [each.last_end for each in apps if each.last_end]
    if any(end.exit_code == 255 or end.reason in ("Unknown", "ContainerStatusUnknown") for end in ends):
        return Finding(
            "init-failing-after-reboot",
            [init.name],
            f"The node rebooted or the pod lost its sandbox, so the init containers run again, as they should. "
            f"This time {names([init])} {ending(init.last_end)}, and the app stays down until it succeeds.",
            fields_of(init, *apps),
            "likely",
            "the app ended as containers do in a reboot",
            f"{advice_for(pod, init)} It may need something that is not back yet, or fail on its first run's files.",
        )
    return Finding(
        "init-rerun-keeps-app-down",
        [init.name],
        f"The init container {names([init])} had succeeded once, ran again after the app stopped, and "
        f"{ending(init.last_end)}. The app stays down until it succeeds.",
        fields_of(init, *apps),
        "likely",
        "the failed re-run is certain, but a reboot or a new sandbox causes one just as this bug does",
        f"{advice_for(pod, init)} To recover now, replace the pod.",
        _NO_APP_BUG,
    )


def starting_over(pod: Pod, init: Container, apps: Sequence[Container]) -> Finding:
    return Finding(
        "init-starting-over",
        [init.name],
        f"No app is running, and the pod is initializing again, now at {names([init])}. This is normal after a reboot.",
        fields_of(init, *apps),
        "certain",
        "the app has run before",
        f"If it lasts, see {kubectl('describe pod', pod)}.",
        alarm=False,
    )
