"""Wait for an application to start, and give up early where it is plain that it never will."""

import base64
import re
import time
from collections.abc import Callable, Iterator

from ..engine.stage import Stage
from ..errors import StagingError
from ..history import ContainerStatus
from ..kube.api import Json
from ..kube.manifests import command_of, containers_of
from ..kube.pods import IMAGE_ERRORS
from ..kube.snapshots import Snapshot
from ..waiting import poll, scaled
from .installation import Installation
from .runs import executions, log_tail
from .workloads import Workload

# The kubelet restarts a container at once, after 10 s, and after 20 s more.
_CRASH_LOOP = 3
# How long a container may wait for something that does not exist, in case it only tries and then goes on.
_PATIENCE_SECONDS = 20

_CRASHED = ("CrashLoopBackOff", "RunContainerError")
_UNCONFIGURED = "CreateContainerConfigError"
_UNKNOWN_HOST = re.compile(
    r"bad address|NXDOMAIN|no such host|(can't|could not|unable to) resolve|could not translate host name"
    r"|name or service not known|failure in name resolution|unknown (mysql server )?host",
    re.IGNORECASE,
)


def _variables(container: Json, applied: list[Json]) -> dict[str, str]:
    def data(source: Json) -> dict[str, str]:
        for field, kind in (("configMap", "ConfigMap"), ("secret", "Secret")):
            name = (source.get(f"{field}Ref") or source.get(f"{field}KeyRef") or {}).get("name")
            for found in (each for each in applied if (each["kind"], each["metadata"].get("name")) == (kind, name)):
                values: dict[str, str] = found.get("data", {})
                if kind == "Secret":
                    values = {key: base64.b64decode(text).decode(errors="replace") for key, text in values.items()}
                return values | dict(found.get("stringData", {}))
        return {}

    found = {s.get("prefix", "") + key: text for s in container.get("envFrom", []) for key, text in data(s).items()}
    for variable in container.get("env", []):
        source = variable.get("valueFrom", {})
        key = "".join(reference.get("key", "") for reference in source.values())
        found[variable["name"]] = variable.get("value") or data(source).get(key, "")
    return found


def mentions(container: Json, applied: list[Json], log: str, host: str) -> bool:
    """Whether the container's command, a variable that it uses, or its log has that name where a host's may stand."""
    command = command_of(container)
    own = {variable["name"] for variable in container.get("env", [])}
    used = [
        text for name, text in _variables(container, applied).items() if (name in command if command else name in own)
    ]
    return bool(re.search(rf"(//|(?<![\w./-])){re.escape(host)}(?![\w-])", " ".join([command, *used, log])))


class Startup:
    def __init__(self, stage: Stage, installation: Installation, seconds: float, give_up: Callable[[], None]) -> None:
        """`give_up` raises if it is known from elsewhere that there is no hope."""
        self._stage, self._installation, self._seconds, self._give_up = stage, installation, seconds, give_up
        self._since: dict[object, float] = {}
        self._restarts_at_rest: dict[tuple[str, str], int] = {}

    def _lasts(self, state: object) -> bool:
        return time.monotonic() - self._since.setdefault(state, time.monotonic()) > scaled(_PATIENCE_SECONDS)

    def _is_at_rest(self, pod: Snapshot) -> bool:
        """Up, or else stuck. An app that is merely slow to be Ready is neither."""
        containers = pod.containers.values()
        crashing = any(each.restarts >= _CRASH_LOOP for each in containers)
        waiting = not any(each.role == "app" and each.id for each in containers) and self._lasts((pod.uid, pod.status))
        return pod.ready or pod.finished or crashing or waiting

    def others_at_rest(self, but: Workload | None = None) -> bool:
        groups = [self._installation.pods_of(each) for each in self._installation.beside if each is not but]
        return all(pods and all(map(self._is_at_rest, pods)) for pods in groups)

    def _services(self) -> Iterator[tuple[str, list[Snapshot]]]:
        """Each that selects pods, with those pods."""
        pods = list(self._stage.recorder.latest.values())
        for service in (each for each in self._stage.namespace.applied if each["kind"] == "Service"):
            if selector := service["spec"].get("selector"):
                own = [pod for pod in pods if selector.items() <= pod.object["metadata"].get("labels", {}).items()]
                yield service["metadata"]["name"], own

    def require_servers(self, pod: Snapshot) -> None:
        """What an init container does to a server cannot be seen while that server is down."""

        def unserved() -> Iterator[tuple[str, str, bool]]:
            for name, servers in self._services():
                for init in () if any(each.ready or each.uid == pod.uid for each in servers) else inits:
                    if mentions(init, self._stage.namespace.applied, "", name):
                        yield init["name"], name, bool(servers)

        inits = [each for each in containers_of(pod.object["spec"]) if pod.container(each["name"]).role == "init"]
        poll(
            lambda: self.others_at_rest() or not any(has_pods for *_, has_pods in unserved()), scaled(self._seconds), 1
        )
        for init, service, _ in unserved():
            raise StagingError(
                f"{init} names the Service {service}, which has no Ready pod. So what it does there cannot be seen.",
                "Pass the workload behind that Service too, with all that it needs.",
            )

    def _log(self, pod: Snapshot, name: str) -> str:
        return "\n".join(log_tail(self._stage, executions(self._stage, pod.uid, name)))

    def _why_it_waits(self, pod: Snapshot, status: ContainerStatus, at_rest: bool) -> str | None:
        log = self._log(pod, status.name)
        container = next(each for each in containers_of(pod.object["spec"]) if each["name"] == status.name)
        for name in (name for name, servers in self._services() if not servers):
            if mentions(container, self._stage.namespace.applied, log, name):
                return f"waits for the Service {name}, which has no pods. Pass the workload behind it too"
        if at_rest and self._stage.access.placement.disposable and len(_UNKNOWN_HOST.findall(log)) > 1:
            return "waits for a host that the test cluster does not have. Pass its Service and workload too"
        return None

    def _cause(self, pod: Snapshot, status: ContainerStatus, at_rest: bool) -> str | None:
        if status.reason in IMAGE_ERRORS:
            return f"has no image: {status.message}"
        if status.role == "init" and status.state == "running" and self._lasts(status.id):
            return self._why_it_waits(pod, status, at_rest)
        if not at_rest:  # it may only be waiting for them
            self._restarts_at_rest.pop((pod.uid, status.name), None)
            return None
        if status.reason == _UNCONFIGURED and self._lasts((pod.uid, status.name)):
            return f"cannot be created: {status.message}"
        earlier = self._restarts_at_rest.setdefault((pod.uid, status.name), status.restarts)
        if (status.exit_code or status.reason in _CRASHED) and status.restarts >= max(_CRASH_LOOP, earlier + 1):
            message = (
                f": {self._stage.recorder.clean(status.message)}"
                if status.message and status.reason != _CRASHED[0]
                else ""
            )
            return f"fails with no fault at all{message}"
        return None

    def _require_hope(self, workload: Workload) -> None:
        at_rest = self.others_at_rest(but=workload)
        for pod in self._installation.pods_of(workload):
            for condition in pod.object["status"].get("conditions", []):
                message = condition.get("message", "")
                if condition.get("reason") == "Unschedulable" and "persistentvolumeclaim" not in message.lower():
                    raise StagingError(f"The pod of {workload} does not fit the node: {message}")
            for status in pod.containers.values():
                if cause := self._cause(pod, status, at_rest):
                    raise StagingError(f"{status.name}, in {workload}, {cause}.", self._log(pod, status.name))

    def _last_warning(self, pod: Snapshot) -> str:
        events = self._stage.namespace.events(fieldSelector=f"involvedObject.uid={pod.uid},type=Warning")
        clean = self._stage.namespace.recorder.clean
        return "".join(f"{event['reason']}: {clean(event.get('message', ''))}" for event in events[-1:])

    def _state(self, workload: Workload) -> str:
        """Of its last pod: the first container that has not done its part."""
        for pod in self._installation.pods_of(workload)[-1:]:
            for each in pod.containers.values():
                if each.exit_code != 0 if each.role == "init" else not each.ready:
                    state = f"STATUS {pod.status}; {each.name} is {each.reason or each.state or 'unreported'}."
                    return f"{state}\n{self._log(pod, each.name) or self._last_warning(pod)}".strip()
        return ""

    def wait(self, workload: Workload, started: Callable[[], object], what: str) -> None:
        def look() -> object:
            self._give_up()
            self._stage.namespace.require_sound()
            self._require_hope(workload)
            try:
                return started()
            except StagingError as error:
                raise StagingError(str(error), self._state(workload)) from error

        with self._stage.recorder.step(f"wait for {what}"):
            if not poll(look, scaled(self._seconds), 0.5):
                raise StagingError(
                    f"Timed out after {scaled(self._seconds):.0f} s waiting for {what}. If it is only slow, raise "
                    "--start-timeout.",
                    self._state(workload),
                )
