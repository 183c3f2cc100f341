"""Put one fault to a copy of the user's application, and see whether one of its workloads bears it."""

from ..engine.attempt import Scenario
from ..engine.stage import Stage
from ..errors import StagingError
from ..waiting import scaled
from . import listings, stand_in_data
from .controls import control_of
from .copies import READY_SECONDS, Copy
from .faults import Fault
from .other_workloads import OtherWorkloads
from .own_volumes import OwnVolumes
from .recovery import Recovery
from .runs import learn_secrets, successes
from .stand_in_data import ForAppsOnly, StandInData
from .trial import Control, Trial, UnjudgedWrite


class _Scenario:
    """It starts as not shown: it raises unless each of its checks has been made."""

    def __init__(self, copy: Copy, trial: Trial, fault: Fault) -> None:
        self._copy, self._trial, self._fault = copy, trial, fault
        self._stage, self._spec, self._ignored = copy.stage, trial.workload.pod["spec"], trial.options.ignored
        self._ends = trial.workload.runs_to_completion
        self._others: OtherWorkloads | None = None
        self._own: OwnVolumes | None = None
        self._data: StandInData | None = None
        self._doubts: list[str] = []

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
        """Raises if the application fails there too."""
        control = control_of(self._trial, self._stage, with_stand_ins=bool(self._data))
        if control and control.failure and self._data:
            raise StagingError(
                f"With a file {stand_in_data.NAME} in each directory of its claims, the app fails when it starts, "
                f"even if no init container runs again: {control.failure}",
                "If it takes no foreign files there, name those directories with --ignore.",
            )
        if control and control.failure:
            raise StagingError(f"A second copy fails with no fault at all: {control.failure}")
        return control

    def _prepare_comparisons(self, recovery: Recovery) -> None:
        pod, twice = self._copy.pod, self._fault.twice
        data = self._data = StandInData(self._stage, pod, self._spec, self._ignored)
        self._own = OwnVolumes(self._stage, pod, self._spec, self._ignored, with_stand_ins=twice)
        if twice:
            data.put()
        if not self._copy.assertions:
            self._others = OtherWorkloads(self._copy, self._spec, self._ignored)
        recovery.watchers = [self._own, *filter(None, [self._others, None if twice else ForAppsOnly(data)])]
        self._copy.gates.close(pod)

    def _repeat_again(self, recovery: Recovery) -> bool:
        """The app does not start in between. Another fault shows it what one repeat leaves."""
        if not recovery.reach_last_gate():
            return False
        recovery.excuse_running()
        self._fault.inject(self._stage.node, self._copy.pod)
        return True

    def _judge_writes(self) -> None:
        """While the pod is held behind its init containers, so that no write is the app's."""
        trial = self._trial
        written = self._others.written_by_inits(trial.require_no_unjudged_write) if self._others else {}
        for init, files in written.items():
            trial.unjudged_write = self._unjudged(f"Each time that it ran again, {init}", files)
        trial.require_no_unjudged_write()

    def _unjudged(self, who: str, files: list[str]) -> str:
        container = "CONTAINER" if self._ends else self._trial.workload.named("app")[0]
        shown = self._stage.recorder.clean(listings.some(files))
        return (
            f"{who} wrote to another workload, which does not do that by itself: {shown}\n"
            f"Add --assert '{container}: COMMAND', with a command that fails if that data is wrong. "
            "If the files are no data, excuse them with --ignore GLOB."
        )

    def _recover(self, recovery: Recovery) -> tuple[bool, str]:
        """Whether the pod is back for good, and that in words."""
        pod, tested = self._copy.pod, self._trial.tested
        if not recovery.reach_steady_state(self._judge_writes):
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
        pod = self._copy.pod
        recovered, words = self._inject_and_recover(recovery)
        learn_secrets(self._stage)
        if not (recovered or self._ends):  # our idle container makes STATUS misleading
            words += f" (STATUS {pod.last_seen.status}, {'Ready' if pod.last_seen.ready else 'not Ready'})"
        story = list(recovery.story(restarted_on_purpose=self._fault.repeats_init))
        if (
            not (recovered or recovery.init_has_failed)
            and (self._data or self._fault.early)
            and not self._has_changes()
        ):
            self._control()
        self._stage.expect.record("pod-recovers", recovered, "\n".join([words, *story]))
        return recovered

    def _has_changes(self) -> bool:
        return bool(self._own and any(self._own.sentences(lasting=True)))

    def _lost_later(self, own: OwnVolumes) -> list[str]:
        """Stand-in data that the init containers spared, and that an app with no fault spares too."""
        lost = [path for path in (self._data.lost() if self._data else ()) if path not in own.changed_paths]
        if not lost or self._has_changes():
            return []
        if (control := self._control()) is None:
            self._doubts.append(f"After the fault, {listings.some(lost)} went. If that is no data, use --ignore GLOB.")
            return []
        lost = [path for path in lost if listings.pattern(path) not in control.lost_data]
        paths = self._stage.recorder.clean(listings.some(lost))
        return [f"when the pod had started again, initlab's stand-ins for your data were gone: {paths}"] if lost else []

    def _check_files(self, *, recovered: bool) -> None:
        own, tested = self._own, self._trial.tested
        if own is None:
            return
        for name in own.passed_over() if recovered else ():
            self._doubts.append(f"{name} ran again, but the kubelet passed over the gates that compare its files.")
        harm = [*own.sentences(lasting=True), *(self._lost_later(own) if recovered else ())]
        if own.compared or harm:
            self._stage.expect.record(
                "claims-unchanged", not harm, "\n".join(harm) or "the claims' files are unchanged"
            )
        for sentence in own.sentences(lasting=False):
            self._copy.note(f"{sentence}, in an emptyDir.")
        self._doubts += own.doubts
        tested.claims |= own.compared
        tested.not_compared |= set(map(self._stage.recorder.clean, own.not_compared))
        if self._data:
            tested.stand_ins = len(self._data)
            self._data.take_away()

    def _check_others(self) -> None:
        if not ((others := self._others) and self._copy.gates.after):
            return
        control = self._control() if others.has_unexplained else None
        if files := others.not_explained_by((control or Control()).others):
            self._doubts.append(self._unjudged("While init ran again, or just after, something", files))
        self._trial.tested.others |= set(map(str, others.workloads))
        self._trial.tested.not_compared |= set(map(self._stage.recorder.clean, others.not_compared))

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
        recovery = Recovery(self._copy, self._trial.options.start_seconds, ends=self._ends)
        if self._fault.repeats_init:
            self._prepare_comparisons(recovery)
        try:
            recovered = self._check_recovery(recovery)
        except UnjudgedWrite as unjudged:
            recovered = False
            self._doubts.append(str(unjudged))
        self._check_files(recovered=recovered)
        if recovered:
            self._check_assertions(recovery)
        if recovered and not self._is_broken:
            self._check_others()
        runs = self._trial.tested.runs
        for name in self._trial.workload.named("init"):
            runs[name] = max(runs.get(name, 0), self._runs(name))
            if recovered and self._fault.twice and self._runs(name) < 3:
                self._doubts.append(f"The kubelet did not run {name} again each time that the sandbox was recreated.")
        if not self._is_broken and (doubts := [*self._doubts, *self._copy.not_run]):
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
        trial.obstacle = trial.obstacle or stage.recorder.clean_own(str(error))
        raise StagingError(trial.obstacle) from error
    if not (first.run() and sequel):
        return None

    def go_on(_: Stage) -> None:
        _Scenario(copy, trial, sequel).run()

    return go_on
