"""Plan the three faults for each workload on each target, and have the engine run them."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..engine.plan import Cell, Matrix, Needs, Plan
from ..engine.run import run_in_threads
from ..kube.manifests import containers_of, long_name
from ..verdicts.results import CaseEntry, Result
from .inputs import Subject
from .scenarios import FAULTS, scenario

# Two pods that claim any of these may not fit on one node together.
_CLAIMS = re.compile(r'"(hostPort|hostNetwork|hostPath|requests|limits)"')


def images_of(subjects: Sequence[Subject]) -> list[str]:
    return list(dict.fromkeys(c.get("image", "") for each in subjects for c in containers_of(each.pod["spec"])))


def rename_images(subjects: Sequence[Subject], names: Mapping[str, str], **fields: str) -> None:
    """`names` goes by the long form of each old name. `fields` are set on the containers that it covers."""
    for container in (c for each in subjects for c in containers_of(each.pod["spec"])):
        if new := names.get(long_name(container.get("image", ""))):
            container.update(image=new, **fields)


def checkup(
    matrix: Matrix, subjects: Sequence[Subject], archives: list[Path], say: Callable[[str], None]
) -> Iterator[tuple[Subject, dict[str, Result]]]:
    """For each target and workload, the results by fault."""
    names = [{fault: f"{s.kind} {s.name} #{n}: {fault}" for fault in FAULTS} for n, s in enumerate(subjects, 1)]
    cases, cells, scenarios = {}, {}, {}
    for target in matrix.targets:
        for subject, own in zip(subjects, names, strict=True):
            for fault, name in own.items():
                cases[name] = CaseEntry(story=f"The pod of {subject.source} survives: {fault}.", selector=name)
                cells[name + target.id] = Cell(case=name, target=target, needs=Needs(invariants=False))
                scenarios[name + target.id] = partial(scenario, subject, fault)
    plan = Plan(matrix=matrix, cases=cases, cells=cells, image_archives=archives)
    workers = 1 if any(_CLAIMS.search(json.dumps(subject.pod["spec"])) for subject in subjects) else 6
    tallies = run_in_threads(plan, scenarios, workers, say).results.tallies()
    for target in matrix.targets:
        for subject, own in zip(subjects, names, strict=True):
            yield subject, {fault: tallies[name, target.id].results[0] for fault, name in own.items()}
