"""Make one set of results from those of many runs. Nothing is overwritten, and their order does not matter."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from .results import Planned, Results, TargetEntry


def facts(entry: TargetEntry) -> dict[str, str]:
    """What makes two targets of one id different columns. Not the kernel, which hosted runners change weekly."""
    if not entry.measured:
        return {"measured": "never started"}
    found = {
        "kubernetes": entry.kubernetes,
        "cgroup": f"cgroup {entry.cgroup or 'unknown'}",
        "architecture": entry.architecture,
        "runtime": f"{entry.runtime} {entry.runtime_version}",
        "kubelet": f"kubelet {entry.kubelet_sha256 or 'unknown'}",
    }
    return {"measured": ""} | found


def _column(target: str, entry: TargetEntry, namesakes: Sequence[TargetEntry]) -> str:
    """The id, and after it the facts in which its namesakes differ."""
    if all(facts(other) == facts(entry) for other in namesakes):
        return target
    others = [facts(other) for other in namesakes if other.measured]
    own = [text for key, text in facts(entry).items() if any(other[key] != text for other in others)]
    if not entry.measured:
        own = list(facts(entry).values())
    digests = {other.kubelet_sha256 or "" for other in namesakes}
    label = ", ".join(own)
    if entry.kubelet_sha256 and len({digest[:8] for digest in digests}) == len(digests):
        label = label.replace(entry.kubelet_sha256, entry.kubelet_sha256[:8])
    return f"{target} ({label})" if label else target


def version_order(entry: TargetEntry) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", entry.kubernetes)[:3]]


def _distinct(shards: Mapping[str, Results]) -> dict[str, Results]:
    """A copy of a run is not a second run."""
    kept: dict[str, Results] = {}
    for name in sorted(shards):
        if shards[name] not in kept.values():
            kept[name] = shards[name]
    return kept


def _add_cells(merged: Results, name: str, shard: Results, columns: Mapping[str, str]) -> None:
    """Attempts are numbered on from those that the cell has already."""
    taken = Counter((each.case, each.target) for each in merged.planned)
    for tally in shard.tallies().values():
        target = columns[tally.target]
        ended = {each.attempt: each for each in tally.results}
        for number, attempt in enumerate(sorted([*ended, *tally.not_run]), taken[tally.case, target] + 1):
            merged.planned.append(Planned(case=tally.case, target=target, attempt=number))
            if attempt in ended:
                update = {"target": target, "attempt": number, "shard": name}
                merged.results.append(ended[attempt].model_copy(update=update))


def merge(shards: Mapping[str, Results]) -> Results:
    """Each result's `shard` is the name under which its run was given."""
    shards = _distinct(shards)
    runs = shards.values()
    merged = Results(
        complete=all(run.complete for run in runs),
        initlab=", ".join(sorted({run.initlab for run in runs} - {""})),
        started=min((run.started for run in runs), default=""),
        seconds=sum(run.seconds for run in runs),
    )
    entries: dict[str, list[TargetEntry]] = {}
    for name, shard in shards.items():
        columns = {
            target: _column(target, entry, [run.targets[target] for run in runs if target in run.targets])
            for target, entry in shard.targets.items()
        }
        for target, column in columns.items():
            entries.setdefault(column, []).append(shard.targets[target])
        merged.cases = merged.cases | shard.cases | merged.cases
        merged.bugs = merged.bugs | shard.bugs | merged.bugs
        _add_cells(merged, name, shard, columns)
    for column in sorted(entries, key=lambda each: (version_order(entries[each][0]), each)):
        kernels = ", ".join(sorted({entry.kernel for entry in entries[column]}))
        merged.targets[column] = entries[column][0].model_copy(update={"kernel": kernels})
    return merged
