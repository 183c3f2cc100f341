"""Markdown for a job summary or a bug report: the grid, then each finding with the means to repeat it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from ..verdicts.comparing import Change
from ..verdicts.judging import Check
from ..verdicts.results import Results, Tally
from . import changes
from .columns import FACTS, fact_rows, families
from .evidence import Evidence
from .findings import Finding, urgent_first
from .headline import Headline, headline
from .messages import WORDS, by_detail, counted, how_often, printable, totals

# GitHub takes 65,536 characters in an issue. The page stops short of that, and says what it leaves out.
_MOST_CHARACTERS = 60_000
_ROOM_FOR_THAT = 200
_FILE_BYTES = 5_000
_MOST_CHANGES = 50
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= |$)")


def plain(text: str) -> str:
    """One line that renders as it reads. The joiner after an @ keeps a quoted name from being notified."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split())).replace("@", "@&#8288;")


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows))


def _cell(tally: Tally | None) -> str:
    if tally is None:
        return ""
    word = WORDS[tally.state]
    word = f"**{word}**" if word.isupper() else word
    if tally.flips:
        return f"{word} ({how_often(tally)})"
    return f"{word} {tally.counts[tally.state]}/{tally.attempts}" if tally.attempts > 1 else word


def _grids(results: Results, cases: Iterable[str]) -> Iterator[str]:
    tallies = results.tallies()
    for title, heads in families(results).items():
        rows = ([plain(case), *(_cell(tallies.get((case, target))) for target in heads)] for case in cases)
        yield f"### {plain(title)}\n\n{table(['Case', *map(plain, heads.values())], rows)}"


def _comparison(since: Sequence[Change]) -> Iterator[str]:
    lines = [f"- **{kind}**: {plain(line)}" for kind, line, _ in changes.lines(since)]
    if lines[_MOST_CHANGES:]:
        lines[_MOST_CHANGES:] = [f"- and {len(lines) - _MOST_CHANGES} more"]
    yield f"**{changes.headline(since)}**"
    yield "\n".join(lines)


def _check_rows(checks: Sequence[Check]) -> Iterator[list[str]]:
    for detail, group in by_detail(checks):
        for number, check in enumerate(group):
            seen = "as above" if number and detail else plain(detail[:500])
            yield [plain(check.name), "yes" if check.passed else "**NO**", seen]


def _finding(results: Results, directory: Path, finding: Finding) -> Iterator[str]:
    result = finding.example
    yield f"### {WORDS[finding.state]}: {plain(finding.heading)}"
    yield from (plain(paragraph[:_FILE_BYTES]) for paragraph in finding.paragraphs)
    links = [link for name in result.bugs for link in results.bugs[name].links]
    yield "\n".join(f"- <{quote(link, safe=':/?#=&%+,;@')}>" for link in links)
    if finding.state == "skipped":
        return
    yield "<details><summary>What was expected and seen, and how to repeat it</summary>"
    yield f"Case {plain(result.case)} on {plain(result.target)}: {result.verdict}."
    yield from map(plain, results.cases[result.case].story.split("\n\n"))
    if result.checks:
        yield table(["Expected", "Held", "Seen"], _check_rows(result.checks))
    evidence = Evidence(directory, result)
    for name, title in (("repeat.txt", "To repeat it"), ("manifest.yaml", "Manifest"), ("timeline.txt", "Timeline")):
        if file := evidence.tail(name, _FILE_BYTES):
            yield f"{title}{f', without its first {file.left_out:,} bytes' if file.left_out else ''}:"
            yield fenced(file.text)
    yield "</details>"


def _joined(blocks: Iterable[str]) -> str:
    return "".join(f"{block}\n\n" for block in blocks if block)


def markdown(
    results: Results, directory: Path, since: Sequence[Change] | None = None, *, verdict: Headline | None = None
) -> str:
    """`directory` holds the results file, or for merged results all of them."""
    opening = (verdict or headline(results, since)).text
    size = f"{counted(len(results.cases), 'case')} on {counted(len(results.targets), 'target')}"
    cut_short = "" if results.complete else " **Incomplete: a run ended early.**"
    grid = _joined(_grids(results, results.cases))
    notable = {tally.case: None for tally in results.tallies().values() if tally.state not in ("pass", "skipped")}
    if len(grid) > _MOST_CHARACTERS // 2:
        grid = _joined(["The grid leaves out the cases that only passed or were skipped.", *_grids(results, notable)])
    sections = [
        _joined([f"## initlab: {size}", f"**{opening}**", f"{totals(results)}.{cut_short}"]),
        _joined(_comparison(since) if since is not None else ()),
        grid,
        _joined(["### Targets", table(FACTS, ([*map(plain, row)] for row in fact_rows(results)))]),
        *(_joined(_finding(results, directory, finding)) for finding in urgent_first(results)),
    ]
    room, left_out = _MOST_CHARACTERS - _ROOM_FOR_THAT, 0
    for place, section in enumerate(sections):
        if len(section) > room:
            sections[place], left_out = "", left_out + 1
        room -= len(sections[place])
    if left_out:
        sections.append(f"Left out for length: {counted(left_out, 'section')}. The HTML report has them all.\n\n")
    sections.append(sections.pop(3))  # the targets have room before the findings, but stand after them
    return printable("".join(sections).rstrip() + "\n")
