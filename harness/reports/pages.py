"""The HTML report, and one case's pictures as an SVG file. Both hold all that they need, and escape every value."""

import base64
import difflib
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2

from ..errors import UsageError
from ..verdicts.comparing import Change
from ..verdicts.results import STATES, Result, Results, Tally
from . import changes, columns, evidence, messages, picture
from .attempts import ShownAttempt, embed_files, shown_attempts
from .findings import urgent_first
from .headline import Headline, headline

_TEMPLATES = Path(__file__).parent / "templates"


class Baseline(NamedTuple):
    results: Results
    directory: Path
    changes: Sequence[Change]


class _Side:
    """The cells that the page shows of one set of results: this run's, or the baseline's."""

    def __init__(
        self, results: Results, directory: Path, cells: Sequence[Tally], page: Path, is_baseline: bool
    ) -> None:
        self.results, self.cells, self.is_baseline, self._page = results, cells, is_baseline, page
        self.attempts = shown_attempts(results, directory, cells)

    def anchor(self, cell: Tally | Result) -> str:
        case, target = (quote(name, safe="@+", errors="replace") for name in (cell.case, cell.target))
        return f"{'baseline:' if self.is_baseline else ''}{case}/{target}"

    def link(self, shown: ShownAttempt) -> str | None:
        """From the page to the evidence, so that it holds when the two are moved together."""
        directory = shown.evidence.directory()
        return f"./{quote(os.fsencode(os.path.relpath(directory, self._page)))}/" if directory else None


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {
        "say": messages,
        "layout": picture,
        "columns": columns,
        "changes": changes,
        "place": evidence.place,
    }
    return messages.printable(environment.get_template(template).render(values))


def html(
    results: Results,
    directory: Path,
    baseline: Baseline | None = None,
    *,
    verdict: Headline | None = None,
    written_to: Path | None = None,
) -> str:
    """`directory` holds the results file, or for merged results all of them. By default the page goes there too."""
    tallies, page = results.tallies(), (written_to or directory).resolve()
    sides = [_Side(results, directory, list(tallies.values()), page, is_baseline=False)]
    if baseline:
        changed = [change.before for change in baseline.changes if change.before]
        sides.append(_Side(baseline.results, baseline.directory, changed, page, is_baseline=True))
    embed_files([attempt for side in sides for cell in side.attempts.values() for attempt in cell])
    script = (_TEMPLATES / "report.js").read_text(encoding="utf-8")
    return _render(
        "report.html",
        results=results,
        tallies=tallies,
        sides=sides,
        headline=verdict or headline(results),
        findings=urgent_first(results),
        since=baseline and baseline.changes,
        states=[state for state in STATES if any(state in (each.state, *each.counts) for each in tallies.values())],
        bugs=sorted({name for each in results.results for name in each.bugs}),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def svg(results: Results, directory: Path, case: str) -> str:
    """The case's most urgent cell, beside one that behaved the other way if there is one."""
    if case not in results.cases:
        close = difflib.get_close_matches(case, results.cases) or list(results.cases)[:3]
        raise UsageError(f"These results have no case {case!r}.", f"They have, for example, {', '.join(close)}.")
    own = [tally for tally in results.tallies().values() if tally.case == case]
    drawn = [shown for cell in shown_attempts(results, directory, own).values() for shown in cell if shown.chart]
    if not drawn:
        raise UsageError(
            f"There is no timeline of {case} in {directory}.", "Keep the evidence directory beside the results."
        )
    first = min(drawn, key=lambda each: (each.result.observed == "unknown", STATES.index(each.result.verdict)))
    return _render("pair.svg", results=results, case=case, pair=first.pair)
