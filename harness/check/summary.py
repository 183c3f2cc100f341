"""The answer of `initlab check`, in words and as an exit status."""

from collections.abc import Iterator, Sequence

from ..kube.pods import times
from ..reports.messages import printable
from .inputs import Subject
from .trials import HOLDER, InitOutcome, Trial, runs_to_completion

_VERDICTS = {0: "survives", 1: "DOES NOT SURVIVE", 3: "COULD NOT BE STAGED"}


def exit_status(trials: Sequence[Trial]) -> int:
    if any(not each.recovered and not each.error for each in trials):
        return 1
    return 3 if any(each.error for each in trials) else 0


def _init(outcome: InitOutcome) -> Iterator[str]:
    failures = [code for code in outcome.exit_codes if code]
    again = "ran again" + (f" ({times(outcome.reruns)})" if outcome.reruns > 1 else "")
    if not outcome.reruns:
        yield f"{outcome.name} did not run again"
    elif failures:
        later = ", but succeeded later" if outcome.exit_codes[-1] == 0 else ""
        yield f"{outcome.name} {again} and FAILED with exit code {failures[-1]}{later}"
        yield from (f"  | {line[:200]}" for line in outcome.log)
    else:
        yield f"{outcome.name} {again} and {'succeeded' if outcome.exit_codes else 'has not ended'}"


def text(subject: Subject, target: str, trials: Sequence[Trial]) -> str:
    lines = [f"{subject.kind} {subject.name} ({subject.source}) on {target}: {_VERDICTS[exit_status(trials)]}"]
    lines += [f"  note: {note}" for note in subject.notes]
    if runs_to_completion(subject.pod):
        lines.append(f"  note: it runs to completion, so it was run with OnFailure and kept open by {HOLDER}.")
    if len(errors := {each.error for each in trials}) == 1 and errors != {""}:
        return printable("\n  ".join(["\n".join(lines), *errors.pop().splitlines()]))
    for each in trials:
        outcome = "not staged" if each.error else "the pod recovered" if each.recovered else "the pod DID NOT RECOVER"
        lines.append(f"  {each.fault}: {outcome}" + (f" ({each.state})" if each.state else ""))
        details = each.error.splitlines() or [line for init in each.inits for line in _init(init)]
        lines += [f"      {line}" for line in details]
    return printable("\n".join(lines))
