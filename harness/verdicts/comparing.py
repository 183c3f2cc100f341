"""What changed since a baseline."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from ..errors import UsageError
from .merging import facts, version_order
from .results import Results, Tally, TargetEntry

Kind = Literal["worse", "better", "changed", "new", "gone"]

# `error` and `skipped` have no place here, as they say nothing about Kubernetes.
_BADNESS = {"pass": 0, "fixed": 0, "reproduced": 1, "fail": 2}

# What two targets of one set-up must share to be compared, the closest likeness first.
_LIKENESSES: tuple[Callable[[TargetEntry], object], ...] = (
    lambda entry: (entry.kubernetes, facts(entry), entry.runtime_variant, entry.runtime_dir_sha256),
    lambda entry: (
        (entry.kubernetes, entry.cgroup, entry.architecture),
        (bool(entry.kubelet), entry.runtime_variant, bool(entry.runtime_dir)),
    ),
    lambda entry: (entry.kubernetes, entry.runtime_variant),
    lambda entry: (version_order(entry)[:2], entry.runtime_variant),
    lambda entry: entry.kubernetes,
    lambda entry: version_order(entry)[:2],
    lambda entry: entry.runtime_variant,
    lambda entry: None,
)


class Change(NamedTuple):
    kind: Kind
    case: str
    target: str
    before: Tally | None
    after: Tally | None
    lost: bool = False  # the baseline shows something here, these results do not, and the user has not excused that


def _alike(targets: dict[str, TargetEntry], model: TargetEntry, likeness: Callable[[TargetEntry], object]) -> list[str]:
    def key(entry: TargetEntry) -> object:
        return entry.runtime, entry.provider, entry.settings, entry.feature_gates, likeness(entry)

    return [target for target, entry in targets.items() if key(entry) == key(model)]


def counterparts(baseline: Results, now: Results) -> dict[str, str]:
    """The baseline's target for each of today's that has one. Ids will not do: a rebuilt kubelet has a new one."""
    old, new, pairs = dict(baseline.targets), dict(now.targets), {}
    for likeness in _LIKENESSES:
        for target, entry in list(new.items()):
            candidates = _alike(old, entry, likeness)
            if target in candidates:
                candidates = [target]
            elif len(_alike(new, entry, likeness)) > 1:
                continue
            if len(candidates) == 1:
                pairs[target] = candidates[0]
                del old[candidates[0]], new[target]
    return pairs


def _badness(tally: Tally | None) -> list[int]:
    return sorted(_BADNESS[each] for each in (tally.verdicts if tally else ()) if each in _BADNESS)


def _failed_checks(tally: Tally) -> set[str]:
    return {name for each in tally.results if each.verdict == "fail" for name in each.failed_checks}


def _kind(before: Tally | None, after: Tally) -> Kind | None:
    old, new = _badness(before), _badness(after)
    if "fail" in after.verdicts and not (before and "fail" in before.verdicts):
        return "worse"
    if before is None:
        return "new"
    if _failed_checks(after) - _failed_checks(before):
        return "worse"
    if old and new and (old[-1], old[0]) != (new[-1], new[0]):
        return "worse" if (new[-1], new[0]) > (old[-1], old[0]) else "better"
    return None if before.verdicts == after.verdicts else "changed"


def compare(baseline: Results, now: Results, may_be_missing: Sequence[str] = ()) -> list[Change]:
    """`may_be_missing` has globs for cases, targets and versions."""

    def change(kind: Kind, case: str, target: str, before: Tally | None, after: Tally | None) -> Change:
        names = (case, target, *((before.target, baseline.targets[before.target].kubernetes) if before else ()))
        excused = any(name == glob or fnmatchcase(name, glob) for name in names for glob in may_be_missing)
        missing = before and before.state != "skipped" and (after is None or after.state == "skipped")
        return Change(kind, case, target, before, after, bool(missing) and not excused)

    pairs, unmatched = counterparts(baseline, now), baseline.tallies()
    changes, compared = [], False
    for (case, target), after in now.tallies().items():
        before = unmatched.pop((case, pairs[target]), None) if target in pairs else None
        compared |= bool(before and before.results)
        if kind := _kind(before, after):
            changes.append(change(kind, case, target, before, after))
    if not compared:
        raise UsageError(
            "The baseline has no finished cell in common with these results.",
            "Compare runs of the same cases, with the same runtime, provider and kubelet settings.",
        )
    return changes + [change("gone", case, target, before, None) for (case, target), before in unmatched.items()]
