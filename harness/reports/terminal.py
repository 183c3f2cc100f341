"""What a run prints: a line for each cell as it ends, then the grid and a few words on each finding."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from ..answers import Answer
from ..verdicts.comparing import Change
from ..verdicts.results import Result, Results
from . import changes
from .evidence import place
from .findings import findings
from .grid import STYLES, grid
from .headline import Headline
from .messages import WORDS, counted, printable, totals

_MOST_CELLS = 5


def opening(results: Results) -> str:
    most = max((each.attempt for each in results.planned), default=1)
    times = f", {most} times each" if most > 1 else ""
    return f"Running {counted(len(results.cases), 'case')} on {counted(len(results.targets), 'target')}{times}."


def progress_line(results: Results, result: Result, repeated: bool) -> str:
    total = str(len(results.planned))
    count = f"[{len(results.results):{len(total)}}/{total}]"
    attempt = f" #{result.attempt}" if repeated else ""
    return f"{count} {WORDS[result.verdict]:<10}  {result.case}{attempt}  {result.target}  {result.seconds:.0f} s"


def _harmless(text: Text) -> Text:
    text.plain = printable(text.plain)
    return text


def summary(results: Results, directory: Path, width: int) -> Text:
    if directory.is_relative_to(Path.cwd()):
        directory = directory.relative_to(Path.cwd())
    text = Text("\n").append(grid(results, width))
    wrapper = textwrap.TextWrapper(min(width, 100), "  ", "  ", break_long_words=False, break_on_hyphens=False)
    for state, heading, paragraphs, example in findings(results):  # the most urgent last, where the eye lands
        text.append(WORDS[state], STYLES[state]).append(f": {heading}\n", "bold")
        if example.evidence and state != "reproduced":
            paragraphs = [*paragraphs, f"Evidence: {directory / place(example)}"]
        for line in printable("\n".join(paragraphs)).splitlines():
            text.append(f"{wrapper.fill(line)}\n")
        text.append("\n")
    if not results.complete:
        text.append("Incomplete: a run ended early, or is still going.\n", "bold")
    return _harmless(text.append(f"{totals(results)} in {results.seconds:.0f} s. Results and evidence: {directory}"))


def ending(verdict: Headline) -> Text:
    text = Text(verdict.text, STYLES[{Answer.HOLDS: "pass", Answer.BROKEN: "fail"}.get(verdict.answer, "error")])
    lines = [f"{WORDS[each.state]:<10}  {each.case} on {each.target}" for each in verdict.cells]
    if lines[_MOST_CELLS + 1 :]:
        lines[_MOST_CELLS:] = [f"and {len(lines) - _MOST_CELLS} more"]
    return _harmless(Text("\n  ").join([text, *map(Text, lines)]))


def show(
    results: Results,
    directory: Path,
    since: Sequence[Change] | None = None,
    *,
    verdict: Headline | None = None,
    stderr: bool = False,
) -> None:
    """A command that draws a conclusion of its own gives no `verdict`."""
    console = Console(soft_wrap=True, stderr=stderr)
    console.print(summary(results, directory, console.width))
    if since is not None:
        console.print(comparison(since))
    if verdict:
        console.print(ending(verdict))


def comparison(found: Sequence[Change]) -> Text:
    text = Text("\n").append(changes.headline(found), "bold")
    for kind, line, _ in changes.lines(found):
        text.append(f"\n  {kind:<8} ", STYLES["fail"] if kind == "worse" else None).append(line)
    return _harmless(text)
