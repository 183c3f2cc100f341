"""The HTML report, and one case's pictures as an SVG file. Both hold all that they need, and escape every value."""

import base64
import difflib
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from ..errors import UsageError
from ..verdicts.comparing import Change
from ..verdicts.results import STATES, Results
from . import changes, columns, evidence, messages, picture
from .attempts import embed_files, shown_attempts
from .findings import urgent_first

_TEMPLATES = Path(__file__).parent / "templates"


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {"say": messages, "layout": picture, "columns": columns, "place": evidence.place}
    return messages.printable(environment.get_template(template).render(values))


def html(results: Results, folder: Path, since: Sequence[Change] | None = None) -> str:
    """`folder` holds the results file, or for merged results all of them. `since` is a comparison to show."""
    tallies, shown = results.tallies(), shown_attempts(results, folder)
    embed_files([attempt for cell in shown.values() for attempt in cell])
    script = (_TEMPLATES / "keys.js").read_text(encoding="utf-8")
    return _render(
        "report.html",
        results=results,
        tallies=tallies,
        numbers={key: number for number, key in enumerate(tallies)},
        attempts=shown,
        findings=urgent_first(results),
        comparison=None if since is None else (changes.headline(since), list(changes.lines(since))),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def svg(results: Results, folder: Path, case: str) -> str:
    """The case's most urgent cell, beside one that behaved the other way if there is one."""
    if case not in results.cases:
        close = difflib.get_close_matches(case, results.cases) or list(results.cases)[:3]
        raise UsageError(f"These results have no case {case!r}.", f"They have, for example, {', '.join(close)}.")
    own = results.model_copy(update={"results": [each for each in results.results if each.case == case]})
    drawn = [shown for cell in shown_attempts(own, folder).values() for shown in cell if shown.picture]
    if not drawn:
        raise UsageError(f"There is no timeline of {case} in {folder}.", "Keep the evidence folder beside the results.")
    first = min(drawn, key=lambda each: (each.result.observed == "unknown", STATES.index(each.result.verdict)))
    return _render("pair.svg", results=results, case=case, pair=list(filter(None, (first, first.opposite))))
