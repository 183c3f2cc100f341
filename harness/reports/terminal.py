"""What a run prints: a line for each cell as it ends, then the grid and a few words on each finding."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.text import Text

from ..verdicts.results import Result, Results
from .grid import STYLES, WORDS, grid
from .sentences import meaning, remedies

# Details quote logs and users' text, which must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MOST_NAMES = 4


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def opening(results: Results) -> str:
    return f"Running {counted(len(results.cases), 'case')} on {counted(len(results.targets), 'target')}."


def progress_line(results: Results, result: Result) -> str:
    total = str(len(results.planned))
    count = f"[{len(results.results):{len(total)}}/{total}]"
    return f"{count} {WORDS[result.verdict]:<10}  {result.case}  {result.target}  {result.seconds:.0f} s"


def _some(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MOST_NAMES
    return ", ".join(distinct[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")


def _where(cells: Sequence[Result]) -> str:
    return f"{_some([each.case for each in cells])} on {_some([each.target for each in cells])}"


def _findings(results: Results, folder: Path) -> Iterator[tuple[str, str, list[str]]]:
    """(verdict, heading, paragraphs), the most urgent last, where the eye lands."""
    order = {(case, target): None for case in results.cases for target in results.targets}
    by_cell = sorted(results.results, key=lambda each: list(order).index((each.case, each.target)))
    for bug in results.bugs.values():
        if shown := [each for each in by_cell if each.verdict == "reproduced" and bug.id in each.bugs]:
            versions = ", ".join(dict.fromkeys(each.kubernetes for each in shown))
            yield "reproduced", f"{bug.id} on {versions}", [bug.title, *remedies(bug)]
    for verdict in ("skipped", "fixed", "error", "fail"):
        alike: dict[tuple[str, str], list[Result]] = {}
        for each in (each for each in by_cell if each.verdict == verdict):
            alike.setdefault((meaning(each), "" if verdict == "fixed" else each.detail), []).append(each)
        for (means, detail), cells in alike.items():
            paragraphs = [detail] if verdict == "skipped" else [means, detail]
            if verdict == "fail":
                paragraphs += [line for name in cells[0].bugs for line in remedies(results.bugs[name])]
            if cells[0].evidence:
                paragraphs.append(f"Evidence: {folder / cells[0].evidence}")
            yield verdict, _where(cells), paragraphs


def summary(results: Results, folder: Path, width: int) -> Text:
    if folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    text = Text("\n").append(grid(results, width))
    wrapper = textwrap.TextWrapper(min(width, 100), "  ", "  ", break_long_words=False, break_on_hyphens=False)
    for verdict, heading, paragraphs in _findings(results, folder):
        text.append(WORDS[verdict], STYLES[verdict]).append(f": {heading}\n", "bold")
        for line in _CONTROL.sub("?", "\n".join(filter(None, paragraphs))).splitlines():
            text.append(f"{wrapper.fill(line)}\n")
        text.append("\n")
    counts = Counter[str](each.verdict for each in results.results)
    counts["not run"] = len(results.planned) - len(results.results)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in WORDS if counts[verdict])
    return text.append(f"{tally} in {results.seconds:.0f} s. Results and evidence: {folder}")
