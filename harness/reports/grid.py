"""The case x target grid for a terminal. Words carry the meaning; colour only repeats it."""

from collections.abc import Mapping, Sequence

from rich.text import Text

from ..verdicts.results import Results, Tally
from .columns import families
from .messages import WORDS

STYLES = {
    "pass": "green",
    "reproduced": "yellow",
    "fixed": "bold cyan",
    "fail": "bold red",
    "flaky": "bold red",
    "disagree": "bold red",
    "error": "bold magenta",
    "skipped": "dim",
    "not run": "dim",
}
_SHORT = WORDS | {"reproduced": "repro", "skipped": "skip", "not run": "-"}
_GAP = 2


def _cell(tally: Tally, words: Mapping[str, str]) -> str:
    if tally.attempts == 1:
        return words[tally.state]
    if tally.flips:
        return f"{words[tally.state]} ({', '.join(f'{n} {words[v]}' for v, n in tally.counts.items())})"
    return f"{words[tally.state]} {tally.counts[tally.state]}/{tally.attempts}"


def grid(results: Results, width: int) -> Text:
    tallies, groups = results.tallies(), families(results)
    heads = {target: head for family in groups.values() for target, head in family.items()}
    room = width - max(map(len, results.cases), default=0)

    def widths(words: Mapping[str, str]) -> dict[str, int]:
        found = {target: _GAP + len(head) for target, head in heads.items()}
        for tally in tallies.values():
            found[tally.target] = max(found[tally.target], _GAP + len(_cell(tally, words)))
        return found

    full = widths(WORDS)
    words = WORDS if all(sum(full[target] for target in family) <= room for family in groups.values()) else _SHORT
    wide, text = widths(words), Text()
    for title, family in groups.items():
        for columns in _side_by_side(list(family), wide, room):
            text.append(f"{title}\n", "bold")
            text.append(_block(list(results.cases), tallies, {t: heads[t].ljust(wide[t]) for t in columns}, words))
    shown = {verdict for tally in tallies.values() for verdict in tally.counts}
    if legend := [f"{words[v]} = {v}" for v in WORDS if words[v] != WORDS[v] and v in shown]:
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
    cases: Sequence[str], tallies: Mapping[tuple[str, str], Tally], heads: Mapping[str, str], words: Mapping[str, str]
) -> Text:
    """`heads` are padded to the widths of their columns."""
    first = max(map(len, cases), default=0) + _GAP
    lines = [Text(" " * first + "".join(heads.values()), "bold")]
    for case in cases:
        lines.append(Text(case.ljust(first)))
        for target, head in heads.items():
            tally = tallies.get((case, target))
            word, style = (_cell(tally, words), STYLES[tally.state]) if tally else ("", None)
            lines[-1].append(word.ljust(len(head)), style)
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines).append("\n\n")
