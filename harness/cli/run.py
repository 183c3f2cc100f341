"""`initlab run`."""

import re
from typing import Annotated

import typer

from ..request import EXISTING, KIND, RUN, TARGET, Request
from .flags import Cases, Keywords, Marks, say, with_request

_VERSIONS = re.compile(r",|(,?[vV]?\d+\.\d+[\w.-]*)+,?")


def _take_strays(request: Request, arguments: list[str]) -> list[str]:
    """In `--kube 1.20, 1.34` the shell parts the second version from its flag. Give it back."""
    cases = []
    for argument in arguments:
        if request.kube and _VERSIONS.fullmatch(argument):
            request.kube.append(argument)
        elif request.runtime and argument.strip(",") in ("containerd", "docker"):
            request.runtime.append(argument)
        else:
            cases.append(argument)
    return cases


@with_request(TARGET, KIND, EXISTING, RUN)
def run(
    request: Request,
    cases: Cases = None,
    marks: Marks = None,
    keywords: Keywords = None,
    workers: Annotated[
        int | None, typer.Option("-n", metavar="N", min=0, help="Cases at once. By default, to suit the machine.")
    ] = None,
) -> None:
    """Run cases on a matrix of real clusters, and print a verdict for each cell.

    Exits with 0 if all is as on record, 1 on wrong behaviour that is not, 2 on a wrong call,
    3 if a case could not be staged, and 130 if interrupted.
    """
    from rich.console import Console

    from ..engine.rerun import Rerun
    from ..plugin.launch import launch
    from ..reports.terminal import summary

    cases = _take_strays(request, cases or [])
    if request.rerun:
        if not (selectors := Rerun(request).selectors):
            say(f"No cell in {request.rerun} was `fail` or `error`, so there is nothing to repeat.")
            return
        cases = cases or selectors
    finished = launch(request, cases, say, marks, keywords, workers)
    console = Console(soft_wrap=True)
    console.print(summary(finished.results, finished.folder, console.width))
    if finished.directions:
        say(finished.directions)
    if finished.interrupted:
        raise KeyboardInterrupt
    raise typer.Exit(finished.results.exit_status(strict=request.strict, exact=request.exact))
