"""Plan the faults for each workload on each target, and have the engine run them."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..documents.source_text import shown
from ..engine.plan import Cell, Matrix, Needs, Plan
from ..engine.run import Finished, run_in_threads
from ..verdicts.results import CaseEntry, Result
from .faults import Fault, faults_for
from .inputs import Application
from .resources import CLUSTER_WIDE
from .scenarios import HOLDER, Options, Trial, runs_to_completion, scenario
from .storage import claim_names

# Two copies of a pod with any of these may not fit on one node together. Only a checked pod keeps its requests.
_ON_THE_HOST, _RESOURCES = re.compile(r'"(hostPort|hostNetwork|hostPath)"'), re.compile(r'"(requests|limits)"')
_MOST_SCENARIOS, _MOST_WORKLOADS = 6, 24  # at once


@dataclass(frozen=True)
class Answer:
    trial: Trial
    by_fault: dict[str, Result]


def left_out(application: Application, provider: str) -> Iterator[str]:
    yield from application.left_out
    for each in (each for each in application.workloads if each.obstacles and not each.is_checked):
        yield f"{each.source}: {each} is left out. {' '.join(each.obstacles)}"
    for resource in application.resources if provider == "existing" else ():
        if resource.kind in CLUSTER_WIDE:
            yield f"{resource.source}: {resource.kind} {shown(resource.name)} is left out: it is cluster-wide."


def _notes(trial: Trial) -> Iterator[str]:
    workload, provider = trial.workload, trial.target.provider
    yield from workload.notes
    if runs_to_completion(workload.pod):
        yield f"It runs to completion, so it was run with OnFailure and kept open by {HOLDER}."
    if provider != "local" and claim_names(workload.pod["spec"]):
        yield "On this cluster an emptyDir stands in for each claim, so no other pod shares its files."
    if provider == "existing" and workload.named("sidecar"):
        yield "The kubelet of your own cluster is not restarted."


def _needs(trial: Trial, fault: Fault) -> Needs:
    features = ["sidecars"] if trial.workload.named("sidecar") else []
    features += ["services"] if trial.application.needs_services and trial.target.provider == "local" else []
    return Needs(invariants=False, exclusive=fault.whole_node, features=features)


def _is_crowded(application: Application) -> bool:
    specs = {workload: json.dumps(workload.pod["spec"]) for workload in application.workloads}
    return any(
        _ON_THE_HOST.search(text) or (each.is_checked and _RESOURCES.search(text)) for each, text in specs.items()
    )


def checkup(
    matrix: Matrix,
    application: Application,
    options: Options,
    archives: list[Path],
    command: list[str],
    say: Callable[[str], None],
) -> tuple[Finished, list[Answer]]:
    crowded = _is_crowded(application)
    cases, cells, scenarios, planned = {}, {}, {}, []
    for target in matrix.targets:
        for number, workload in enumerate(application.checked, 1):
            trial = Trial(application, workload, target, "\n".join(workload.obstacles))
            trial.notes += _notes(trial)
            faults = [fault for fault in faults_for(workload) if not (fault.whole_node and target.connection)]
            names = {fault: f"{workload} #{number}: {fault.name}" for fault in faults}
            planned.append((trial, names))
            for fault, name in names.items():
                cases[name] = CaseEntry(story=f"The pod of {workload.source} survives: {fault.name}.", selector=name)
                cells[name + target.id] = Cell(case=name, target=target, needs=_needs(trial, fault))
                scenarios[name + target.id] = partial(scenario, trial, fault, options, crowded)
    plan = Plan(matrix=matrix, cases=cases, cells=cells, image_archives=archives, command=command)
    workers = 1 if crowded else max(1, min(_MOST_SCENARIOS, _MOST_WORKLOADS // len(application.workloads)))
    finished = run_in_threads(plan, scenarios, workers, say)
    tallies = finished.results.tallies()
    return finished, [
        Answer(trial, {fault.name: tallies[name, trial.target.id].results[0] for fault, name in names.items()})
        for trial, names in planned
    ]
