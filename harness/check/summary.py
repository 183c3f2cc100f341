"""The answer of `initlab check`, in words and as an exit status."""

from collections.abc import Collection, Mapping

from ..reports.messages import printable
from ..verdicts.results import Result
from .inputs import Subject
from .scenarios import HOLDER, runs_to_completion

_VERDICTS = {0: "survives", 1: "DOES NOT SURVIVE", 3: "COULD NOT BE STAGED"}


def exit_status(results: Collection[Result]) -> int:
    observed = {result.observed for result in results}
    return 1 if "wrong" in observed else 3 if "unknown" in observed else 0


def text(subject: Subject, by_fault: Mapping[str, Result]) -> str:
    results = list(by_fault.values())
    lines = [
        f"{subject.kind} {subject.name} ({subject.source}) on {results[0].target}: {_VERDICTS[exit_status(results)]}"
    ]
    lines += [f"  note: {note}" for note in subject.notes]
    if runs_to_completion(subject.pod):
        lines.append(f"  note: it runs to completion, so it was run with OnFailure and kept open by {HOLDER}.")
    if {(result.observed, result.detail) for result in results} == {("unknown", results[0].detail)}:
        return printable("\n  ".join(["\n".join(lines), *results[0].detail.splitlines()]))
    for fault, result in by_fault.items():
        first, *rest = ["could not be set up"] * (result.observed == "unknown") + result.detail.splitlines()
        lines += [f"  {fault}: {first}", *(f"      {line[:400]}" for line in rest)]
    return printable("\n".join(lines))
