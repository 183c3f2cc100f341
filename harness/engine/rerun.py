"""`--rerun`: the cells of an earlier run that were `fail` or `error`."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

from ..clusters import matrix
from ..errors import UsageError
from ..request import RUN, Request, flag_name, target_request
from ..target import Target
from ..verdicts.known_bugs import Bug
from ..verdicts.reading import read


class Rerun:
    def __init__(self, request: Request) -> None:
        assert request.rerun
        for each in dataclasses.fields(Request):
            if each.metadata["panel"] != RUN and getattr(request, each.name) != each.default:
                raise UsageError("--rerun takes its targets from the last run.", f"Leave out {flag_name(each.name)}.")
        place = Path(request.rerun).expanduser().resolve()
        self._earlier = read(place)
        if request.out and Path(request.out).expanduser().resolve() == (place if place.is_dir() else place.parent):
            raise UsageError("--out would replace the results that --rerun reads.", "Choose another --out.")
        self._bad = [each for each in self._earlier.results if each.verdict in ("fail", "error")]
        self.cells: set[tuple[str, str]] = set()  # case and target id; known once `targets` has been called

    @property
    def selectors(self) -> list[str]:
        return list(dict.fromkeys(self._earlier.cases[each.case].selector for each in self._bad))

    def targets(self, record: Sequence[Bug], say: Callable[[str], None], *, to_run: bool) -> list[Target]:
        found = []
        for old in dict.fromkeys(each.target for each in self._bad):
            request = target_request(self._earlier.targets[old].arguments)
            for target in matrix.targets(request, record, say, to_run=to_run):  # a rebuilt kubelet has a new id
                found.append(target)
                self.cells |= {(each.case, target.id) for each in self._bad if each.target == old}
        return found
