"""The known-bug list as a Markdown page: which version has which bug, and whether that was measured or inferred."""

from collections.abc import Iterable, Sequence

from ..target import Facts, release
from ..verdicts.known_bugs import Bug
from .markdown import table
from .messages import remedies

_HEAD = """# Which version has which bug

`initlab bugs` writes this page from the known-bug list.

| cell | meaning |
|---|---|
| **BUG** | measured: the bug showed on a real kubelet of that version |
| ok | measured: its cases behaved |
| (bug) | inferred: within the affected range, but not measured |
| (-) | inferred: outside the affected range, or the version lacks the feature |

The table is for containerd, cgroup v1, and stock settings but for those that a case sets. "Affects" below gives the
other conditions, and the [reference](reference.md#what-has-been-run) the builds and runtimes that were measured.
"""


def _cell(bug: Bug, version: str) -> str:
    if version in bug.measured.wrong:
        return "**BUG**"
    if version in bug.measured.right:
        return "ok"
    facts = Facts(kubernetes=version, runtime="containerd", runtime_version="", cgroup="v1")
    return "(bug)" if bug.may_affect(facts, bug.applies[0].kubelet if bug.applies else {}) else "(-)"


def _section(bug: Bug) -> str:
    facts = [
        f"Status: {bug.status}.",
        f"Affects: {bug.where}.".replace("<", "&lt;"),
        *remedies(bug),
        f"Cases: {', '.join(f'`{case}`' for case in bug.cases)}.",
        *(f"<{link}>" for link in bug.links),
    ]
    return "\n".join([f"## {bug.id}", "", bug.title, "", *(f"- {each}" for each in facts), ""])


def bug_table(bug_list: Sequence[Bug], other_versions: Iterable[str]) -> str:
    """There is a column for each measured version, and for each of `other_versions` whose minor has none."""
    measured = {each for bug in bug_list for each in (*bug.measured.wrong, *bug.measured.right)}
    minors = {release(each)[:2] for each in measured}
    versions = sorted(measured | {each for each in other_versions if release(each)[:2] not in minors}, key=release)
    rows = [[f"[{bug.id}](#{bug.id})", *(_cell(bug, version) for version in versions)] for bug in bug_list]
    return "\n".join([_HEAD, table(["bug", *versions], rows), "", *map(_section, bug_list)])
