"""All that one scenario learns from files: those of the pod's own volumes, and those of the other workloads."""

from collections.abc import Sequence

from . import listings
from .controls import control_of
from .copies import Copy
from .other_workloads import OtherWorkloads
from .own_volumes import OwnVolumes
from .recovery import FileWatcher
from .stand_in_data import ForAppsOnly, StandInData
from .trial import Control, Trial


class Comparisons:
    def __init__(self, copy: Copy, trial: Trial, *, init_meets_stand_ins: bool) -> None:
        """Just before the fault. The apps meet the stand-in data in any case."""
        self._copy, self._stage, self._trial = copy, copy.stage, trial
        spec, ignored = trial.workload.pod["spec"], trial.options.ignored
        self._data = StandInData(copy.stage, copy.pod, spec, ignored)
        self._own = OwnVolumes(copy.stage, copy.pod, spec, ignored, with_stand_ins=init_meets_stand_ins)
        self._others = None if copy.assertions or not copy.gates.after else OtherWorkloads(copy, spec, ignored)
        late_data = None if init_meets_stand_ins else ForAppsOnly(self._data)
        self.watchers: Sequence[FileWatcher] = [self._own, *filter(None, [self._others, late_data])]
        self.doubts: list[str] = []
        if init_meets_stand_ins:
            self._data.put()
        copy.gates.close(copy.pod)

    @property
    def has_stand_ins(self) -> bool:
        return bool(self._data)

    @property
    def has_found_harm(self) -> bool:
        return any(self._own.sentences(lasting=True))

    def _control(self) -> Control | None:
        return control_of(self._trial, self._stage, with_stand_ins=self.has_stand_ins)

    def _shown(self, paths: list[str]) -> str:
        return self._stage.recorder.clean(listings.some(paths))

    def _unjudged(self, who: str, files: list[str]) -> str:
        workload = self._trial.workload
        container = "CONTAINER" if workload.runs_to_completion else workload.named("app")[0]
        return (
            f"{who} wrote to another workload, which does not do that by itself: {self._shown(files)}\n"
            f"Add --assert '{container}: COMMAND', with a command that fails if that data is wrong. "
            "If the files are no data, excuse them with --ignore GLOB."
        )

    def at_last_gate(self) -> None:
        """The pod is held behind its init containers, so no write to another workload is the app's."""
        trial = self._trial
        written = self._others.written_by_inits(trial.require_no_unjudged_write) if self._others else {}
        for init, files in written.items():
            trial.unjudged_write = self._unjudged(f"Each time that it ran again, {init}", files)
        trial.require_no_unjudged_write()

    def while_recovering(self) -> None:
        if app := self._data.give_way():
            self._copy.note(f"{app} failed while its claims held initlab's stand-in files, so those were taken away.")

    def _lost_later(self) -> list[str]:
        """Stand-in data that the init containers spared, and that an app with no fault spares too."""
        lost = [path for path in self._data.lost() if path not in self._own.changed_paths]
        if not lost or self.has_found_harm:
            return []
        if (control := self._control()) is None:
            self.doubts.append(f"After the fault, {self._shown(lost)} went. If that is no data, use --ignore GLOB.")
            return []
        if lost := [path for path in lost if listings.pattern(path) not in control.lost_data]:
            return [f"when the pod had started again, initlab's stand-ins for your data were gone: {self._shown(lost)}"]
        return []

    def check_own_volumes(self, *, recovered: bool) -> None:
        own, tested = self._own, self._trial.tested
        for name in own.passed_over() if recovered else ():
            self.doubts.append(f"{name} ran again, but the kubelet passed over the gates that compare its files.")
        harm = "\n".join([*own.sentences(lasting=True), *(self._lost_later() if recovered else ())])
        if own.compared or harm:
            self._stage.expect.record("claims-unchanged", not harm, harm or "the claims' files are unchanged")
        for sentence in own.sentences(lasting=False):
            self._copy.note(f"{sentence}, in an emptyDir.")
        self.doubts += own.doubts
        tested.claims |= own.compared
        tested.not_compared |= set(map(self._stage.recorder.clean, own.not_compared))
        tested.stand_ins = max(tested.stand_ins, len(self._data))
        self._data.take_away()

    def check_other_workloads(self) -> None:
        if not (others := self._others):
            return
        control = self._control() if others.has_unexplained else None
        if files := others.not_explained_by((control or Control()).others):
            self.doubts.append(self._unjudged("While init ran again, or just after, something", files))
        self._trial.tested.others |= set(map(str, others.workloads))
        self._trial.tested.not_compared |= set(map(self._stage.recorder.clean, others.not_compared))
