"""The state that a pod is in when all is well: how it is known, how long it has to last, and how it was lost."""

import time
from collections.abc import Callable, Collection

from ..engine.stage import Stage
from ..history import ContainerStatus, Execution
from ..kube.api import Json
from ..kube.manifests import containers_of
from ..kube.pods import Pod
from ..waiting import poll
from .runs import executions

HOLDER = "initlab-holder"

_SHORTEST_HOLD = 30
# From a probe's last failure until the container has been stopped, or the status shows it.
_REACTION_SECONDS = 4
# A probe that fails now and then prolongs the hold no more often than this.
_MOST_HOLDS = 3


def seconds_to_fail(container: Json, age: float) -> float:
    """How long its probes may take to act, if they fail from now on. It has been running for `age` seconds."""

    def of_probe(probe: Json, delay: float) -> float:
        period, timeout = probe.get("periodSeconds") or 10, probe.get("timeoutSeconds") or 1
        return float(delay + (probe.get("failureThreshold") or 3) * max(period, timeout) + timeout + _REACTION_SECONDS)

    liveness, readiness = container.get("livenessProbe"), container.get("readinessProbe")
    return max(
        of_probe(liveness, max(0, liveness.get("initialDelaySeconds", 0) - age)) if liveness else 0,
        of_probe(readiness, 0) if readiness else 0,
    )


class SteadyState:
    def __init__(self, stage: Stage, pod: Pod, *, ends: bool, runs_on_after: float) -> None:
        """If the pod `ends`, its apps must succeed, unless they are still running after `runs_on_after` seconds."""
        self._stage, self._pod, self._ends, self._runs_on_after = stage, pod, ends, runs_on_after
        self._since, self._first_state, self._running = 0.0, 0, dict[str, str]()

    def _last_run(self, name: str) -> Execution | None:
        return next(reversed(executions(self._stage, self._pod.uid, name)), None)

    def _age(self, status: ContainerStatus) -> float:
        """By this machine's clock, and so a little too low."""
        states = (each for each in list(self._stage.recorder.snapshots) if each.uid == self._pod.uid)
        return time.time() - next(each.time for each in states if each.container(status.name).id == status.id)

    def _has_done_its_part(self, status: ContainerStatus, *, to_the_end: bool) -> bool:
        if (last := self._last_run(status.name)) is None:
            return False
        is_to_end = self._ends and status.role == "app" and status.name != HOLDER
        if status.role == "init" or (is_to_end and last.finished):
            return last.exit_code == 0
        is_up = (
            not (last.finished or last.removed) and (status.state, status.id) == ("running", last.id) and status.ready
        )
        return is_up and not (is_to_end and to_the_end and self._age(status) < self._runs_on_after)

    def is_reached(self, *, to_the_end: bool = True) -> bool:
        """By the runtime and by the API, which must be speaking of the same containers."""
        self._stage.node.containers(self._pod)
        pod = self._pod.last_seen
        parts = (self._has_done_its_part(each, to_the_end=to_the_end) for each in pod.containers.values())
        return all(parts) and pod.initialized and (pod.ready or self._ends)

    def _running_now(self) -> dict[str, str]:
        return {each.name: each.id for each in self._pod.last_seen.containers.values() if each.state == "running"}

    def stays(self) -> bool:
        """Whether it is reached, and still is once the kubelet has synced the pod. The hold counts from here."""
        if not self.is_reached():
            return False
        self._since, self._running = time.monotonic(), self._running_now()
        self._pod.settle()
        self._first_state = len(self._stage.recorder.snapshots)
        return self.is_reached() and self._running_now() == self._running

    @property
    def has_ended(self) -> bool:
        apps = (each for each in self._pod.last_seen.containers.values() if each.role == "app" and each.name != HOLDER)
        return self._ends and not any(each.name in self._running for each in apps)

    def _loss(self) -> str | None:
        after = f"after {time.monotonic() - self._since:.0f} s"
        for name, container_id in self._running.items():
            run = self._stage.recorder.executions[container_id]
            has_succeeded = self._ends and run.role == "app" and run.exit_code == 0
            if (run.finished or run.removed) and not has_succeeded:
                return f"{name} ended {after}" + (f", with exit code {run.exit_code}" * (run.exit_code is not None))
        for pod in (each for each in self._stage.recorder.snapshots[self._first_state :] if each.uid == self._pod.uid):
            for status in pod.containers.values():
                if status.state == "running" and status.role != "init" and not status.ready:
                    return f"{status.name} turned unready {after}"
        return None

    def _failed_probes(self) -> int:
        events = self._stage.namespace.events(fieldSelector=f"involvedObject.uid={self._pod.uid},reason=Unhealthy")
        return sum(each.get("count", 1) for each in events)

    def _seconds_to_fail(self, names: Collection[str]) -> float:
        pod = self._pod.last_seen
        own = (each for each in containers_of(pod.object["spec"]) if each["name"] in names)
        return max((seconds_to_fail(each, self._age(pod.container(each["name"]))) for each in own), default=0)

    def hold(self, give_up: Callable[[], None]) -> tuple[float, str | None]:
        """For how long it was watched, and how it was lost. A probe that begins to fail is given its time to act."""

        def loss() -> str | None:
            give_up()
            self._stage.namespace.require_sound()
            return self._loss()

        seconds = max(_SHORTEST_HOLD - (time.monotonic() - self._since), self._seconds_to_fail(self._running))
        with self._stage.recorder.step(f"watch the pod for {seconds:.0f} s"):
            for _ in range(0 if self.has_ended else _MOST_HOLDS):
                failed_probes = self._failed_probes()
                if poll(loss, seconds, 0.5) or self._failed_probes() == failed_probes:
                    break
                seconds = self._seconds_to_fail(self._running)
        self._stage.node.containers(self._pod)
        return time.monotonic() - self._since, loss()
