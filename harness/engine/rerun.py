"""`--rerun`: the cells of an earlier run that were `fail` or `error`, flipped, or never ended."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

from ..clusters import matrix
from ..errors import UsageError
from ..request import RUN, Request, flag_name, target_request
from ..target import Target
from ..verdicts.known_bugs import Bug
from ..verdicts.reading import read
from ..verdicts.results import Results, Tally


def _earlier(request: Request) -> tuple[Results, list[Tally]]:
    for flag in dataclasses.fields(Request):
        if flag.metadata["panel"] != RUN and getattr(request, flag.name) != flag.default:
            raise UsageError("--rerun takes its targets from the results.", f"Leave out {flag_name(flag.name)}.")
    place = Path(request.rerun or "").expanduser().resolve()
    if request.out and Path(request.out).expanduser().resolve() == (place if place.is_dir() else place.parent):
        raise UsageError("--out would replace the results that --rerun reads.", "Choose another --out.")
    results = read(place)
    return results, [
        tally
        for tally in results.tallies().values()
        if tally.not_run or tally.flips or tally.state in ("fail", "error")
    ]


def earlier_results(request: Request) -> Results:
    return _earlier(request)[0]


def selectors(request: Request) -> list[str]:
    results, bad = _earlier(request)
    return list(dict.fromkeys(results.cases[cell.case].selector for cell in bad))


def targets(
    request: Request, bugs: Sequence[Bug], say: Callable[[str], None], *, to_run: bool
) -> tuple[list[Target], set[tuple[str, str]]]:
    """With the case and the target's id of each cell. A kubelet that was rebuilt since gives a new id."""
    (results, bad), found, cells = _earlier(request), [], set[tuple[str, str]]()
    for old in dict.fromkeys(cell.target for cell in bad):
        for target in matrix.targets(target_request(results.targets[old].arguments), bugs, say, to_run=to_run):
            found.append(target)
            cells |= {(cell.case, target.id) for cell in bad if cell.target == old}
    return found, cells
