"""Verdicts in plain words, shared by every kind of report."""

from ..verdicts.known_bugs import Bug
from ..verdicts.results import Result, Results


def failed_checks(result: Result) -> list[str]:
    return list(dict.fromkeys(check.name for check in result.checks if not check.passed))


def remedies(bug: Bug) -> list[str]:
    fix = f"Fix: {bug.fix}" if bug.fix else {"open": "There is no fix yet."}.get(bug.status)
    return list(filter(None, (fix, bug.workaround and f"Workaround: {bug.workaround}")))


def meaning(result: Result) -> str:
    bugs, failed = ", ".join(result.bugs), ", ".join(failed_checks(result))
    return {
        "pass": "Right behaviour.",
        "reproduced": f"The known bug {bugs} showed. Failed checks: {failed}.",
        "fixed": f"Right behaviour, although {bugs} is on record here: a backport, or a stale record.",
        "fail": f"Wrong behaviour that is not on record for this target. Failed checks: {failed}."
        + (f" It looks like {bugs}." if bugs else ""),
        "error": "The case could not be staged or observed. This says nothing about Kubernetes.",
        "skipped": "The target cannot run this case.",
    }[result.verdict]


def verdict_text(results: Results, result: Result) -> str:
    """The first page of an evidence folder."""
    checks = "\n".join(f"{'ok    ' if c.passed else 'FAILED'}  {c.name}: {c.detail}" for c in result.checks)
    bugs = [results.bugs[name] for name in result.bugs]
    paragraphs = (
        f"{result.case} on {result.target}: {result.verdict}",
        meaning(result),
        result.detail if result.observed == "unknown" else "",
        results.cases[result.case].story,
        checks,
        *("\n".join([f"{bug.id}: {bug.title}", *remedies(bug), *bug.links]) for bug in bugs),
    )
    return "\n\n".join(filter(None, paragraphs)) + "\n"
