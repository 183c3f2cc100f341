"""The case x target grid for a terminal. Words carry the meaning; colour only repeats it."""

from collections.abc import Mapping, Sequence

from rich.text import Text

from ..verdicts.results import Results, TargetEntry

STYLES = {
    "pass": "green",
    "reproduced": "yellow",
    "fixed": "bold cyan",
    "fail": "bold red",
    "error": "bold magenta",
    "skipped": "dim",
    "not run": "dim",
}
WORDS = {verdict: verdict for verdict in STYLES} | {"fixed": "FIXED", "fail": "FAIL", "error": "ERROR"}
_SHORT = WORDS | {"reproduced": "repro", "skipped": "skip", "not run": "-"}
_GAP = 2


def _family(entry: TargetEntry) -> str:
    """What the targets under one heading share. Their columns then need only the version."""
    parts = [entry.runtime, entry.provider]
    parts += [f"cgroup {entry.cgroup}"] if entry.cgroup else []
    parts += [f"kubelet {entry.kubelet}"] if entry.kubelet else []
    parts += entry.settings.flags
    parts += [f"{key}={value}" for key, value in (entry.settings.config | entry.feature_gates).items()]
    return ", ".join(parts)


def grid(results: Results, width: int) -> Text:
    cells = {(each.case, each.target): "not run" for each in results.planned}
    cells |= {(each.case, each.target): each.verdict for each in results.results}
    families: dict[str, list[str]] = {}
    for target, entry in results.targets.items():
        families.setdefault(_family(entry), []).append(target)
    room = width - max(map(len, results.cases), default=0)

    def widths(words: Mapping[str, str]) -> dict[str, int]:
        return {
            target: _GAP + max(len(entry.kubernetes), *(len(words[v]) for (_, t), v in cells.items() if t == target))
            for target, entry in results.targets.items()
        }

    fits = all(sum(widths(WORDS)[target] for target in family) <= room for family in families.values())
    words = WORDS if fits else _SHORT
    text = Text()
    for title, family in families.items():
        for columns in _side_by_side(family, widths(words), room):
            text.append(f"{title}\n", "bold")
            text.append(_block(results, cells, {target: widths(words)[target] for target in columns}, words))
    if legend := [f"{words[v]} = {v}" for v in WORDS if words[v] != WORDS[v] and v in cells.values()]:
        text.append(f"{', '.join(legend)}\n\n", "dim")
    return text


def _side_by_side(targets: Sequence[str], widths: Mapping[str, int], room: int) -> list[list[str]]:
    blocks: list[list[str]] = [[]]
    for target in targets:
        if blocks[-1] and sum(widths[each] for each in (*blocks[-1], target)) > room:
            blocks.append([])
        blocks[-1].append(target)
    return blocks


def _block(
    results: Results, cells: Mapping[tuple[str, str], str], widths: Mapping[str, int], words: Mapping[str, str]
) -> Text:
    first = max(map(len, results.cases)) + _GAP
    heads = (results.targets[target].kubernetes.ljust(width) for target, width in widths.items())
    lines = [Text(" " * first + "".join(heads), "bold")]
    for case in results.cases:
        lines.append(Text(case.ljust(first)))
        for target, width in widths.items():
            verdict = cells.get((case, target))
            lines[-1].append((words[verdict] if verdict else "").ljust(width), STYLES[verdict or "not run"])
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines).append("\n\n")
