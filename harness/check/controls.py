"""Before a fault is blamed, see what a second copy of the application does when no init container runs again."""

from ..engine.stage import Stage
from ..errors import StagingError
from ..waiting import stop_if_cancelled
from . import listings
from .copies import Copy
from .faults import kill_apps
from .other_workloads import OtherWorkloads
from .stand_in_data import NAME, StandInData
from .trial import Control, Trial


def _observe(stage: Stage, trial: Trial, with_stand_ins: bool) -> Control:
    """An app meets the stand-in data as it does after the fault: when it starts."""
    workload, ignored = trial.workload, trial.options.ignored
    ends = workload.runs_to_completion
    copy = Copy(stage, trial, gated=ends, hold_apps=ends, spare=True)
    copy.install()
    if ends:
        copy.wait_held()
    else:
        copy.wait_steady()
    others = OtherWorkloads(copy, workload.pod["spec"], ignored)
    at_first = others.listing()
    data = StandInData(stage, copy.pod, workload.pod["spec"] if with_stand_ins else {}, ignored)
    data.put()
    if ends and copy.gates.last:
        copy.gates.let_pass(copy.pod, copy.gates.last)
    elif with_stand_ins:
        kill_apps(stage.node, copy.pod)
    copy.wait_until(lambda: not data.give_way() and copy.state.stays(), "the app to run")
    _, loss = copy.state.hold(stop_if_cancelled)
    lost = frozenset(map(listings.pattern, data.lost()))
    data.take_away()
    failures = (f"--assert '{each}' fails" for each in copy.assertions if copy.failure_of(each, 0))
    habits = listings.Habits(others.differences(at_first, others.listing()))
    return Control(loss or next(failures, None), copy.failed_runs() if ends else 0, lost, habits)


def control_of(trial: Trial, stage: Stage, *, with_stand_ins: bool) -> Control | None:
    """`None` if two copies cannot run on one node. Raises if the application fails in that copy too."""
    if trial.application.uses_the_host:
        return None
    with trial.control_lock, stage.recorder.step("run a second copy, with no fault"):
        if with_stand_ins not in trial.controls:
            other = stage.another()
            try:
                trial.controls[with_stand_ins] = _observe(other, trial, with_stand_ins)
            except StagingError as error:
                trial.controls[with_stand_ins] = Control(other.recorder.clean_error(error))
            finally:
                other.undo.close()
    control = trial.controls[with_stand_ins]
    if control.failure and with_stand_ins:
        raise StagingError(
            f"A second copy fails with no repeated init container, only a restart of the app: {control.failure}",
            f"Each directory of its claims held a file {NAME}. If the app takes no foreign files, name those "
            "directories with --ignore.",
        )
    if control.failure:
        raise StagingError(f"A second copy fails with no fault at all: {control.failure}")
    return control
