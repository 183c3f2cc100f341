"""The answer of `initlab check`, in words and as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..answers import Answer
from ..kube.api import Json
from ..kube.pod_reader import times
from ..reports.messages import counted, printable
from ..verdicts.results import Result
from . import listings
from .checkup import Checked
from .trial import Tested

FORMAT = 1

_VERDICTS = {Answer.HOLDS: "survives", Answer.BROKEN: "DOES NOT SURVIVE", Answer.NOT_SHOWN: "NOT SHOWN TO SURVIVE"}
_STORED_VERDICTS = {Answer.HOLDS: "pass", Answer.BROKEN: "fail", Answer.NOT_SHOWN: "error"}
_INTERRUPTED: Json = {"verdict": "error", "detail": "The run was interrupted.", "checks": [], "evidence": None}


def _evidence(tested: Tested) -> Iterator[str]:
    yield from (f"{name} succeeded {times(runs)}" for name, runs in tested.runs.items())
    if tested.holds:
        yield f"the pod stayed Ready for {min(tested.holds):.0f} s after a fault"
    if tested.ended:
        yield "the app then ran and succeeded"
    if tested.claims or tested.stand_ins:
        ours = f", with {counted(tested.stand_ins, 'stand-in file')}" * bool(tested.stand_ins)
        yield f"compared the files of {listings.some(sorted(tested.claims)) or 'its claims'}{ours}"
    if tested.others:
        yield f"compared the files of {listings.some(sorted(tested.others))}"
    if tested.assertions:
        yield f"ran {counted(len(tested.assertions), '--assert')}"


def _tested(checked: Checked) -> list[str]:
    tested = checked.trial.tested
    judged = sum(bool(each and each.observed != "unknown") for each in checked.by_fault.values())
    lines = ["; ".join([f"Tested: {judged} of {counted(len(checked.by_fault), 'fault')}", *_evidence(tested)]) + "."]
    if tested.not_compared:
        lines.append(f"Not compared, as others write them too: {listings.some(sorted(tested.not_compared))}.")
    return lines


def _verdict(checked: Checked) -> str:
    if checked.answer != Answer.NOT_SHOWN:
        return _VERDICTS[checked.answer]
    if checked.faults_answer == Answer.HOLDS:
        return "NOT FULLY CHECKED"
    return "COULD NOT BE SET UP" if checked.trial.obstacle else _VERDICTS[Answer.NOT_SHOWN]


def _lines(result: Result | None) -> list[str]:
    if result is None:
        return ["not run to its end"]
    if result.observed == "unknown":
        return ["not shown", *result.detail.splitlines()]
    return [line for check in result.checks for line in check.detail.splitlines()]


def text(checked: Checked) -> str:
    workload, said = checked.trial.workload, list[list[str]]()
    lines = [f"{workload} ({workload.source}) on {checked.trial.target.id}: {_verdict(checked)}"]
    lines += [f"  {line}" for why in workload.unchecked.values() for line in why.splitlines()]
    lines += [f"  {line}" for line in _tested(checked)]
    lines += [f"  note: {note}" for note in dict.fromkeys(checked.trial.notes)]
    for fault, result in checked.by_fault.items():
        first, *rest = _lines(result)
        if result and result.observed == "unknown" and rest in said:
            first, rest = f"{first}, for the same reason", []
        said.append(rest)
        lines += [f"  {fault}: {first}", *(f"      {line[:400]}" for line in rest)]
    return printable("\n".join(lines))


def as_json(everything: Sequence[Checked], left_out: list[str], gaps: Mapping[str, str], directory: Path) -> Json:
    def entry(checked: Checked) -> Json:
        workload, shown = checked.trial.workload, {"verdict", "detail", "checks", "evidence"}
        return {
            **{key: getattr(workload, key) for key in ("kind", "name", "namespace", "source")},
            "target": checked.trial.target.id,
            "verdict": _STORED_VERDICTS[checked.answer],
            "tested": _tested(checked),
            "notes": list(dict.fromkeys(checked.trial.notes)),
            "unchecked": workload.unchecked,
            "faults": [
                {"fault": name} | (result.model_dump(include=shown) if result else _INTERRUPTED)
                for name, result in checked.by_fault.items()
            ],
        }

    workloads = list(map(entry, everything))
    return {
        "format": FORMAT,
        "results": str(directory),
        "left_out": left_out,
        "unchecked": gaps,
        "workloads": workloads,
    }
