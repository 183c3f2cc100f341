"""One copy of the user's application in a namespace of its own: start it, and ask it the user's questions."""

import copy
import time
from collections.abc import Callable
from functools import partial

from ..engine.stage import Stage
from ..errors import StagingError
from ..kube.api import Json
from ..kube.manifests import BUSYBOX, containers_of
from ..kube.pods import Pod
from ..waiting import poll, scaled
from . import kernel_tuning
from .assertions import Assertion
from .gates import UNPRIVILEGED, Gates
from .installation import Installation
from .runs import executions, learn_secrets, log
from .startup import Startup
from .steady_state import HOLDER, SteadyState
from .trial import Trial
from .workloads import Workload, without_requests

# For the other workloads to be Ready, and for a running app to pass the user's tests.
READY_SECONDS = 30
# An app with no readiness probe is Ready before it has done anything.
_WARM_UP_SECONDS = 3


def _held_open(workload: Workload) -> Json:
    """A pod that runs to completion may end before a fault takes effect, and `Never` re-runs nothing in place."""
    pod = copy.deepcopy(workload.pod)
    if workload.runs_to_completion:
        pod["spec"].pop("activeDeadlineSeconds", None)
        pod["spec"]["restartPolicy"] = "OnFailure"
        holder = {"name": HOLDER, "image": BUSYBOX, "command": ["sleep", "86400"]}
        pod["spec"]["containers"].append(holder | {"securityContext": UNPRIVILEGED})
    pod["spec"]["terminationGracePeriodSeconds"] = 1
    for container in containers_of(pod["spec"]):
        container.get("livenessProbe", {}).pop("terminationGracePeriodSeconds", None)
    return pod


def _runs_on_after(workload: Workload, start_seconds: float) -> float:
    """When a pod that runs to completion is taken for a server. One with a port or a probe is, at once."""
    if workload.is_meant_to_end:
        return float("inf")
    serves = any(each.keys() & {"ports", "readinessProbe"} for each in workload.pod["spec"]["containers"])
    return 0 if serves else start_seconds / 2


class Copy:
    pod: Pod
    state: SteadyState

    def __init__(self, stage: Stage, trial: Trial, *, gated: bool, hold_apps: bool, spare: bool = False) -> None:
        """With `hold_apps` the pod stops at its last gate. A `spare` copy must fit on the node beside another."""
        self.stage, self._trial = stage, trial
        self._manifest = without_requests(_held_open(trial.workload)) if spare else _held_open(trial.workload)
        self.gates = Gates(stage, self._manifest["spec"] if gated else {}, hold_apps=hold_apps)
        self.installation = Installation(stage, trial.application, trial.target.provider, self.note)
        self._startup = Startup(stage, self.installation, trial.options.start_seconds, trial.require_no_obstacle)
        self._logs_read: set[str] = set()
        self.assertions: list[Assertion] = []  # those that can be run here
        self.not_run: list[str] = []  # why others cannot

    def note(self, text: str) -> None:
        self.stage.recorder.note("step", f"note: {text}")
        self._trial.notes.append(self.stage.recorder.clean_own(text))

    def _require_no_tuner(self) -> None:
        for name in (each["name"] for each in kernel_tuning.suspects(self._trial.workload)):
            ended = [run for run in executions(self.stage, self.pod.uid, name) if run.finished]
            if not ended or ended[-1].id in self._logs_read:
                continue
            self._logs_read.add(ended[-1].id)
            if why := kernel_tuning.refusal_in(name, log(self.stage, ended)):
                self._trial.tuners[name] = why
                raise StagingError(why)

    def install(self) -> None:
        workload, installation = self._trial.workload, self.installation
        for thing in self._trial.application.objects:
            self.stage.recorder.secrets.learn(thing)

        def wait_for_hook(hook: Workload) -> None:
            self._startup.wait(hook, partial(installation.has_completed, hook), f"the hook {hook} to complete")

        self.pod = installation.install(workload, self._manifest, wait_for_hook)
        patience = _runs_on_after(workload, scaled(self._trial.options.start_seconds))
        self.state = SteadyState(self.stage, self.pod, ends=workload.runs_to_completion, runs_on_after=patience)
        for assertion in self._trial.options.assertions:
            if assertion.workload in (workload, *installation.beside):
                self.assertions.append(assertion)
            elif assertion.comes_after(workload):
                self.note(f"--assert '{assertion}' is not for this hook, which runs before {assertion.workload}.")
            else:
                why = " ".join(assertion.workload.obstacles) or "It does not run beside this workload."
                self.not_run.append(f"--assert '{assertion}' could not be run in {assertion.workload}. {why}")

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        """With no fault so far."""

        def look() -> object:
            if self.pod.last_seen.finished or self.pod.deleted:
                message = self.pod.last_seen.object["status"].get("message", "")
                raise StagingError(f"The pod has ended with no fault at all. {message}")
            holds = condition()
            if self._trial.target.provider == "local":
                self._require_no_tuner()
            return holds

        self._startup.wait(self._trial.workload, look, what)

    def wait_held(self) -> None:
        self.wait_until(lambda: self.gates.reached(self.pod) == self.gates.last, "the init containers to end")
        self.wait_for_others()

    def wait_steady(self) -> None:
        what = f"the workload to {'end' if self._trial.workload.runs_to_completion else 'be Ready'}"
        self.wait_until(self.state.is_reached, what)
        reached = time.monotonic()
        self.wait_for_others()
        poll(lambda: False, reached + scaled(_WARM_UP_SECONDS) - time.monotonic())
        self.wait_until(self.state.is_reached, what)
        for assertion in self.assertions:
            if failure := self.failure_of(assertion, scaled(READY_SECONDS)):
                raise StagingError(f"--assert '{assertion}' fails with no fault at all: {failure}")

    def wait_for_others(self) -> None:
        poll(self._startup.others_at_rest, scaled(READY_SECONDS))
        self._startup.require_servers(self.pod.last_seen)
        learn_secrets(self.stage)

    def failure_of(self, assertion: Assertion, seconds: float) -> str | None:
        """`None` as soon as it passes."""
        failures: list[str | None] = []

        def passes() -> bool:
            pods = self.installation.pods_of(assertion.workload)
            running = [pod for pod in pods if pod.container(assertion.container).state == "running"]
            failures.extend(assertion.failure(self.stage.namespace, pod) for pod in running[:1])
            return failures[-1:] == [None]

        poll(passes, seconds, 2)
        if not failures:
            raise StagingError(
                f"--assert cannot be run: {assertion.container}, in {assertion.workload}, is not running."
            )
        return failures[-1]

    def ready_others(self) -> set[Workload]:
        servers = (each for each in self.installation.beside if not each.runs_to_completion)
        return {each for each in servers if any(pod.ready for pod in self.installation.pods_of(each))}

    def failed_runs(self) -> int:
        """Of its apps."""
        runs = (run for name in self._trial.workload.named("app") for run in executions(self.stage, self.pod.uid, name))
        return sum(bool(run.exit_code) for run in runs)
