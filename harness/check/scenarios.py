"""Put one fault to a copy of the user's application, and see whether one of its workloads bears it."""

from ..engine.attempt import Scenario
from ..engine.stage import Stage
from ..errors import StagingError
from ..waiting import scaled
from .comparisons import Comparisons
from .controls import control_of
from .copies import READY_SECONDS, Copy
from .faults import Fault
from .recovery import Recovery
from .runs import learn_secrets, successes
from .trial import Control, Trial, UnjudgedWrite

_RUNS_OF_INIT = 3


class _Scenario:
    """It starts as not shown: it raises unless each of its checks has been made."""

    def __init__(self, copy: Copy, trial: Trial, fault: Fault) -> None:
        self._copy, self._trial, self._fault = copy, trial, fault
        self._stage, self._ends = copy.stage, trial.workload.runs_to_completion
        self._files: Comparisons | None = None

    def arrange(self) -> None:
        copy = self._copy
        copy.install()
        if not self._fault.early:
            copy.wait_steady()
        elif self._fault.repeats_init:
            copy.wait_held()
        else:
            copy.wait_until(lambda: copy.state.is_reached(to_the_end=False), "the workload to start")

    def _control(self) -> Control | None:
        return control_of(self._trial, self._stage, with_stand_ins=bool(self._files and self._files.has_stand_ins))

    def _repeat_again(self, recovery: Recovery) -> bool:
        """The app does not start in between. Another fault shows it what one repeat leaves."""
        if not recovery.reach_last_gate():
            return False
        recovery.excuse_running()
        self._fault.inject(self._stage.node, self._copy.pod)
        return True

    def _recover(self, recovery: Recovery) -> tuple[bool, str]:
        """Whether the pod is back for good, and that in words."""
        pod, tested = self._copy.pod, self._trial.tested
        if not recovery.reach_steady_state():
            return False, "the pod DID NOT RECOVER"
        if not (recovery.anything_ran or self._fault.whole_node):
            return True, "the kubelet synced the pod, and left it as it was"
        seconds, loss = self._copy.state.hold(self._trial.require_no_unjudged_write)
        if loss := loss or next(iter(recovery.lost_others()), None):
            self._control()
            return False, f"the pod came back, but DID NOT STAY: {loss}"
        if not self._copy.state.has_ended:
            tested.holds.append(seconds)
            return True, f"the pod recovered, and stayed so for {seconds:.0f} s (STATUS {pod.last_seen.status})"
        failed = self._copy.failed_runs() if self._fault.early else 0
        if failed and failed != (self._control() or Control()).failed_runs:
            return False, "the app DID NOT END as it does with no fault"
        tested.ended |= self._fault.early and self._fault.repeats_init
        return True, "the pod recovered" + (", and its app then succeeded" * self._fault.early)

    def _inject_and_recover(self, recovery: Recovery) -> tuple[bool, str]:
        node, pod, inits = self._stage.node, self._copy.pod, self._trial.workload.named("init")
        self._fault.inject(node, pod)
        if self._fault.twice and inits and not self._repeat_again(recovery):
            return False, "the pod DID NOT RECOVER"
        recovered, words = self._recover(recovery)
        if recovered and self._fault.follows and not self._ends and any(self._runs(name) < 2 for name in inits):
            recovery.excuse_running()
            node.stop_sandbox(pod)
            recovered, words = self._recover(recovery)
            return recovered, f"{words}. Its sandbox was then recreated too, for every init container to run again"
        return recovered, words

    def _runs(self, init: str) -> int:
        return successes(self._stage, self._copy.pod, init)

    def _check_recovery(self, recovery: Recovery) -> bool:
        pod, files = self._copy.pod, self._files
        recovered, words = self._inject_and_recover(recovery)
        learn_secrets(self._stage)
        if not (recovered or self._ends):  # our idle container makes STATUS misleading
            words += f" (STATUS {pod.last_seen.status}, {'Ready' if pod.last_seen.ready else 'not Ready'})"
        story = list(recovery.story(restarted_on_purpose=self._fault.repeats_init))
        blames_init = recovery.init_has_failed or (files and files.has_found_harm)
        if not (recovered or blames_init) and (self._fault.early or (files and files.has_stand_ins)):
            self._control()  # the app has not yet been seen to start as it had to now
        self._stage.expect.record("pod-recovers", recovered, "\n".join([words, *story]))
        return recovered

    def _check_assertions(self, recovery: Recovery) -> None:
        """After a hold they have had their time."""
        was_held = recovery.anything_ran and not self._copy.state.has_ended
        for assertion in self._copy.assertions:
            failure = self._copy.failure_of(assertion, 1 if was_held else scaled(READY_SECONDS))
            if failure and self._fault.early:  # it could not be tried before the fault
                self._control()
            detail = f"--assert '{assertion}' " + (f"FAILED with {failure}" if failure else "holds")
            number = self._trial.options.assertions.index(assertion) + 1
            self._stage.expect.record(f"assert-{number}", not failure, detail)
            self._trial.tested.assertions.add(assertion)

    @property
    def _is_broken(self) -> bool:
        return not all(check.passed for check in self._stage.expect.checks)

    def run(self) -> bool:
        """Whether the fault left the copy as it was."""
        doubts = list(self._copy.not_run)
        if self._fault.repeats_init:
            self._files = Comparisons(self._copy, self._trial, init_meets_stand_ins=self._fault.twice)
        recovery = Recovery(self._copy, self._trial.options.start_seconds, self._files, ends=self._ends)
        try:
            recovered = self._check_recovery(recovery)
        except UnjudgedWrite as unjudged:
            recovered = False
            doubts.append(str(unjudged))
        if self._files:
            self._files.check_own_volumes(recovered=recovered)
        if recovered:
            self._check_assertions(recovery)
        if self._files and recovered and not self._is_broken:
            self._files.check_other_workloads()
        runs = self._trial.tested.runs
        for name in self._trial.workload.named("init"):
            runs[name] = max(runs.get(name, 0), self._runs(name))
            if recovered and self._fault.twice and self._runs(name) < _RUNS_OF_INIT:
                doubts.append(f"The kubelet did not run {name} again each time that the sandbox was recreated.")
        doubts += self._files.doubts if self._files else []
        if doubts and not self._is_broken:
            raise StagingError("\n".join(dict.fromkeys(doubts)))
        return not recovery.anything_ran


def scenario(trial: Trial, fault: Fault, sequel: Fault | None, make_room: bool, stage: Stage) -> Scenario | None:
    """Returns the scenario of `sequel` on the same copy, if that proves as much as a fresh one would."""
    trial.require_no_obstacle()
    gated = fault.repeats_init or sequel is not None
    copy = Copy(stage, trial, gated=gated, hold_apps=fault.early and gated)
    if make_room:
        stage.undo.callback(copy.installation.remove)
    first = _Scenario(copy, trial, fault)
    try:
        first.arrange()
    except StagingError as error:
        learn_secrets(stage)
        trial.obstacle = trial.obstacle or stage.recorder.clean_error(error)
        raise StagingError(trial.obstacle) from error
    if not (first.run() and sequel):
        return None

    def go_on(_: Stage) -> None:
        _Scenario(copy, trial, sequel).run()

    return go_on
