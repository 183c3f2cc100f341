"""The answer of `initlab verify`, in words."""

from ..answers import Answer
from ..verdicts.results import Results
from ..verdicts.verifying import Verification
from .columns import runtimes
from .messages import counted, printable

_QUESTIONS = ("Did the bug show on stock?", "Is it gone with the candidate?", "Did any other case get worse?")
_ANSWERS = {True: "yes", False: "no", None: "unknown"}
_CONCLUSIONS = {
    Answer.HOLDS: "The fix is verified.",
    Answer.BROKEN: "The fix is NOT verified.",
    Answer.NOT_SHOWN: "The fix could not be verified.",
}


def _side(role: str, results: Results, target: str) -> str:
    entry = results.targets[target]
    digest = entry.kubelet_sha256 or "unknown, as the cluster never started"
    own = f", with {entry.runtime_dir}, SHA-256 {entry.runtime_dir_sha256}" if entry.runtime_dir else ""
    lines = [f"{role:<10} kubelet {entry.kubernetes}, SHA-256 {digest}", runtimes(entry) + own, f"evidence/{target}"]
    return f"\n{'':<11}".join(lines)


def verification_text(results: Results, stock: str, candidate: str, found: Verification) -> str:
    reasons = (
        found.shown,
        [f"{bug} is gone" for bug in found.gone]
        + [f"{bug} remains, in {', '.join(cases)}" for bug, cases in found.remaining.items()],
        [f"{case} now fails {', '.join(checks)}" for case, checks in found.worse.items()]
        + [f"{case} could not be compared" for case in found.undecided]
        + [f"{counted(found.compared, 'case')} compared"],
    )
    lines = [_side("Stock", results, stock), _side("Candidate", results, candidate), ""]
    for question, answer, details in zip(_QUESTIONS, found.answers, reasons, strict=True):
        lines += [f"{question:<32}{_ANSWERS[answer]}", *(f"    {each}" for each in details)]
    return printable("\n".join([*lines, "", _CONCLUSIONS[found.answer]]) + "\n")
