"""Verdicts in plain words, shared by every kind of report."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from ..verdicts.judging import Check
from ..verdicts.known_bugs import Bug
from ..verdicts.results import Result, Results, Tally

WORDS = {
    "pass": "pass",
    "reproduced": "reproduced",
    "fixed": "FIXED",
    "fail": "FAIL",
    "flaky": "FLAKY",
    "disagree": "DISAGREE",
    "error": "ERROR",
    "skipped": "skipped",
    "not run": "not run",
}

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Logs and users' text must not steer a terminal, and XML cannot hold these characters at all."""
    return _CONTROL.sub("?", text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def how_often(tally: Tally) -> str:
    """`pass` after one attempt, and `1 fail, 2 pass` after several."""
    if tally.attempts == 1:
        return tally.state
    return ", ".join(f"{count} {verdict}" for verdict, count in tally.counts.items())


def flipping(tally: Tally) -> str:
    if tally.state == "flaky":
        return f"The verdict flips between attempts: {how_often(tally)}."
    shards = {each.shard: each.verdict for each in tally.results}
    return f"The shards disagree: {'; '.join(f'{verdict} in {shard}' for shard, verdict in shards.items())}."


def totals(results: Results) -> str:
    """How many cells are in each state."""
    tallies = results.tallies().values()
    counts = Counter(tally.state for tally in tallies)
    text = ", ".join(f"{counts[state]} {state}" for state in WORDS if counts[state]) or "No results"
    planned = sum(tally.attempts for tally in tallies)
    if planned == len(tallies):
        return text
    ended = len(results.results)
    return f"{text} ({ended if ended == planned else f'{ended} of {planned}'} attempts)"


def by_detail(checks: Iterable[Check]) -> list[tuple[str, list[Check]]]:
    """Checks in a row often describe the same pod, which need be said only once."""
    return [(detail, list(group)) for detail, group in groupby(checks, key=lambda check: check.detail)]


def remedies(bug: Bug) -> list[str]:
    no_fix = {"open": "There is no fix yet.", "unreported": "We know of no report or fix upstream."}
    fix = f"Fix: {bug.fix}" if bug.fix else no_fix.get(bug.status)
    return list(filter(None, (fix, bug.workaround and f"Workaround: {bug.workaround}")))


def meaning(result: Result) -> str:
    bugs, unmet = ", ".join(result.bugs), f"Expected, but not seen: {', '.join(result.failed_checks)}."
    return {
        "pass": "Right behaviour.",
        "reproduced": f"The known bug {bugs} showed. {unmet}",
        "fixed": f"Right behaviour, although {bugs} is a known bug of this target: a backport, or an outdated list.",
        "fail": f"Wrong behaviour that is not a known bug of this target. {unmet}"
        + (f" It looks like {bugs}." if bugs else ""),
        "error": "The case could not be set up or observed. This says nothing about Kubernetes.",
        "skipped": "The target cannot run this case.",
    }[result.verdict]


def verdict_text(results: Results, result: Result) -> str:
    """The first page of an evidence directory."""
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
    return printable("\n\n".join(filter(None, paragraphs)) + "\n")
