"""Which known bugs a set of nodes has, and what another version changes. Pure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from packaging.specifiers import SpecifierSet

from ..target import release
from ..verdicts.known_bugs import Bug, Scope
from .workloads import Workload

Change = Literal["new", "remains", "fixed"]

# Stands for a minor's newest patch, which cannot be known with no network.
NEWEST_PATCH = 999


class Stack(NamedTuple):
    version: str
    runtime: str = ""  # empty if it is not known
    runtime_version: str = ""


@dataclass(frozen=True)
class Entry:
    bug: Bug
    change: Change | None  # `None` with no version to compare with
    only_with: list[str]  # conditions that could not be seen, of which one must hold; empty if it always applies
    fixed_in: str | None
    measured: dict[str, bool]  # for `from`, `to` and `fixed_in`; otherwise it is inferred
    exposed: list[str]


def _scopes(bug: Bug, stacks: Iterable[Stack]) -> list[Scope]:
    def may_hold(scope: Scope, stack: Stack) -> bool:
        runtime = scope.runtime in (None, stack.runtime) and scope.has_runtime_version(stack.runtime_version)
        return scope.has_version(stack.version) and (runtime or not stack.runtime)

    return [scope for stack in stacks for scope in bug.applies if may_hold(scope, stack)]


def _conditions(scopes: Sequence[Scope], runtime_is_known: bool) -> list[str]:
    def unseen(scope: Scope) -> str:
        runtime = (
            [f"{scope.runtime} {scope.runtime_versions}".strip()] if scope.runtime and not runtime_is_known else []
        )
        return " and ".join([*runtime, *scope.node_settings])

    conditions = list(dict.fromkeys(map(unseen, scopes)))
    return [] if "" in conditions or {"cgroup v1", "cgroup v2"} <= {*conditions} else conditions


def _first_fix(bug: Bug, stacks: Sequence[Stack]) -> str | None:
    """The first release after the affected ones of `stacks` that is outside the bug's ranges."""
    ends = set()
    for bound in (bound for scope in bug.applies for bound in SpecifierSet(scope.versions)):
        if bound.operator in ("<", "<=", "==") and "*" not in bound.version:
            major, minor, patch = release(f"{bound.version}.0.0")
            ends.add((major, minor, patch + (bound.operator != "<")))
    newest = max(release(stack.version) for stack in stacks if _scopes(bug, [stack]))
    for version in (".".join(map(str, end)) for end in sorted(ends) if end > newest):
        if bug.status == "fixed" and not _scopes(bug, [stack._replace(version=version) for stack in stacks]):
            return version
    return None


def entries(bugs: Iterable[Bug], stacks: Sequence[Stack], to: str | None, workloads: Sequence[Workload]) -> list[Entry]:
    """New bugs first, and among each kind those that some workload is exposed to."""
    upgraded = [stack._replace(version=to) for stack in stacks] if to else []
    found = []
    for bug in bugs:
        before, after = _scopes(bug, stacks), _scopes(bug, upgraded)
        if not (before or after):
            continue
        change: Change | None = None if to is None else "fixed" if not after else "remains" if before else "new"
        fixed_in = _first_fix(bug, upgraded if after else stacks)
        seen = {release(each) for each in (*bug.measured.wrong, *bug.measured.right)}
        asked = {
            "from": [stack.version for stack in stacks],
            "to": [to] if to else [],
            "fixed_in": [fixed_in] if fixed_in else [],
        }
        measured = {key: set(map(release, versions)) <= seen for key, versions in asked.items() if versions}
        exposed = {each.name for each in workloads if any(s.fits(each.spec, static=each.static) for s in bug.shapes)}
        only_with = _conditions(after or before, all(stack.runtime for stack in stacks))
        found.append(Entry(bug, change, only_with, fixed_in, measured, sorted(exposed)))
    return sorted(found, key=lambda each: (["new", "remains", None, "fixed"].index(each.change), not each.exposed))
