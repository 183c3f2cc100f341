"""Plan the faults for each workload on each target, and have the engine run them."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..answers import Answer, combined, shown_if
from ..documents.source_text import shown
from ..engine.attempt import Scenario
from ..engine.plan import Cell, Matrix, Needs, Plan
from ..engine.run import Finished, run_in_threads
from ..engine.stage import Stage
from ..errors import StagingError
from ..target import Target
from ..verdicts.results import CaseEntry, Result
from . import volumes
from .faults import faults_for
from .inputs import Application
from .resources import CLUSTER_WIDE
from .scenarios import scenario
from .steady_state import HOLDER
from .storage import claim_names
from .trial import Options, Trial
from .workloads import Workload

# Two copies of a pod with these may not fit on one node together. Only a checked pod keeps its requests.
_RESOURCES = re.compile(r'"(requests|limits)"')
_MOST_SCENARIOS, _MOST_WORKLOADS = 6, 24  # at once

_ANSWERS = {"right": Answer.HOLDS, "wrong": Answer.BROKEN, "unknown": Answer.NOT_SHOWN}


@dataclass(frozen=True)
class Checked:
    """One workload on one target."""

    trial: Trial
    by_fault: dict[str, Result | None]  # `None` if the run was interrupted first

    @property
    def faults_answer(self) -> Answer:
        return combined(*(_ANSWERS[each.observed if each else "unknown"] for each in self.by_fault.values()))

    @property
    def answer(self) -> Answer:
        return combined(self.faults_answer, shown_if(not self.trial.workload.unchecked))


def left_out(application: Application, provider: str) -> Iterator[str]:
    yield from (each.text for each in application.left_out)
    for each in (each for each in application.workloads if each.obstacles and not each.is_checked):
        yield f"{each.source}: {each} is left out. {' '.join(each.obstacles)}"
    for resource in application.resources if provider == "existing" else ():
        if resource.kind in CLUSTER_WIDE:
            yield f"{resource.source}: {resource.kind} {shown(resource.name)} is left out: it is cluster-wide."


def gaps(application: Application, options: Options) -> dict[str, str]:
    """What no workload's answer covers, by name, and the way to close each gap."""
    found = {
        each.name: f"{each.text} It may have init containers. To accept that, pass --skip-workload {each.name}."
        for each in application.left_out
        if each.has_init_containers
    }
    for number, assertion in enumerate(options.assertions, 1):
        if all(map(assertion.comes_after, application.checked)):
            found[f"--assert {number}"] = f"--assert '{assertion}' is never run: only earlier hooks are checked."
    return found


def _notes(trial: Trial) -> Iterator[str]:
    workload, provider = trial.workload, trial.target.provider
    yield from workload.notes
    if workload.runs_to_completion:
        yield f"It runs to completion, so it was run with OnFailure and kept open by {HOLDER}."
    if provider == "existing" and claim_names(workload.pod["spec"]):
        yield "On this cluster an emptyDir stands in for each claim, so no other pod shares its files."
    if provider == "existing" and workload.named("sidecar"):
        yield "The kubelet of your own cluster is not restarted."


def _is_crowded(application: Application) -> bool:
    return application.uses_the_host or any(
        _RESOURCES.search(json.dumps(each.pod["spec"])) for each in application.checked
    )


def _not_checked(why: str, _: Stage) -> None:
    """A cell of its own, so that no report of these results looks like a success."""
    raise StagingError(why)


class _Work:
    """The cells of a checkup, and their scenarios."""

    def __init__(self, application: Application) -> None:
        self._application, self.crowded = application, _is_crowded(application)
        self.cases: dict[str, CaseEntry] = {}
        self.cells: dict[str, Cell] = {}
        self.scenarios: dict[str, Scenario] = {}
        self.follows: dict[str, str] = {}

    def add(self, name: str, story: str, target: Target, work: Scenario, needs: Needs | None = None) -> str:
        needs = needs or Needs()
        services = ["services"] * (self._application.needs_services and target.provider != "existing")
        needs = needs.model_copy(update={"invariants": False, "features": [*needs.features, *services]})
        self.cases[name] = CaseEntry(story=story, selector=name, named=True)
        self.cells[name + target.id] = Cell(case=name, target=target, needs=needs)
        self.scenarios[name + target.id] = work
        return name + target.id

    def add_trial(self, trial: Trial, number: int) -> dict[str, str]:
        """Returns each fault's case."""
        workload, target, names, cell = trial.workload, trial.target, {}, ""
        faults = [fault for fault in faults_for(workload) if not (fault.whole_node and target.connection)]
        for fault, later in zip(faults, [*faults[1:], None], strict=True):
            name = names[fault.name] = f"{workload} #{number}: {fault.name}"
            needs = Needs(exclusive=fault.whole_node, features=["sidecars"] * bool(workload.named("sidecar")))
            work = partial(scenario, trial, fault, later if later and later.follows else None, self.crowded)
            before, cell = (
                cell,
                self.add(name, f"The pod of {workload.source} survives: {fault.name}.", target, work, needs),
            )
            self.follows |= {cell: before} if fault.follows else {}
        for init, why in workload.unchecked.items():
            name = f"{workload} #{number}: the init container {init}"
            self.add(name, f"The init container {init} is checked.", target, partial(_not_checked, why))
        return names


def _trial(application: Application, workload: Workload, target: Target, options: Options) -> Trial:
    trial = Trial(application, workload, target, options, "\n".join(workload.obstacles))
    trial.notes += _notes(trial)
    paths = volumes.host_paths_of(workload.pod["spec"], comparable=False)
    written = (volume for each in workload.init_containers for volume in volumes.writable(each, paths).values())
    trial.tested.not_compared |= {f"the node's {paths[volume]}" for volume in written}
    return trial


def checkup(
    matrix: Matrix,
    application: Application,
    options: Options,
    archives: list[Path],
    command: list[str],
    say: Callable[[str], None],
) -> tuple[Finished, list[Checked]]:
    """An init container that turns out to tune the host's kernel is left out, and all begins again."""
    while True:
        work, planned = _Work(application), []
        for target in matrix.targets:
            for number, workload in enumerate(application.checked, 1):
                trial = _trial(application, workload, target, options)
                planned.append((trial, work.add_trial(trial, number)))
            for name, why in gaps(application, options).items():
                work.add(name, f"{name} is checked.", target, partial(_not_checked, why))
        plan = Plan(matrix=matrix, cases=work.cases, cells=work.cells, image_archives=archives, command=command)
        workers = 1 if work.crowded else max(1, min(_MOST_SCENARIOS, _MOST_WORKLOADS // len(application.workloads)))
        finished = run_in_threads(plan, work.scenarios, work.follows, workers, say)
        results = {(each.case, each.target): each for each in finished.results.results}
        tuners = {(trial.workload, name): why for trial, _ in planned for name, why in trial.tuners.items()}
        if finished.interrupted or not tuners:
            return finished, [
                Checked(trial, {fault: results.get((case, trial.target.id)) for fault, case in cases.items()})
                for trial, cases in planned
            ]
        for (workload, name), why in tuners.items():
            workload.leave_out(name, why)
            say(f"{workload}: {shown(name)} tunes the host's kernel. Starting again without it.{finished.directions}")
        matrix = matrix.model_copy(update={"request": replace(matrix.request, out=str(finished.directory))})
