"""`initlab run`."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Annotated

import typer

from ..answers import exit_status
from ..request import EXISTING, KIND, RUN, TARGET, Request, words
from .flags import Cases, Keywords, Marks, say, with_request

_VERSIONS = re.compile(r",|(,?[vV]?\d+\.\d+[\w.+-]*)+,?")


def _one_of(names: Collection[str]) -> Callable[[str], object]:
    return lambda text: set(words([text])) <= set(names)


def _take_strays(request: Request, arguments: list[str]) -> tuple[Request, list[str]]:
    """In `--kube 1.20, 1.34` the shell parts the second version from its flag. Give it back."""
    from ..runtimes.choosing import NAMES
    from ..target import OCI_RUNTIMES

    fits = {"runtime": _one_of(NAMES), "oci_runtime": _one_of(OCI_RUNTIMES)}
    fits["kube"] = _VERSIONS.fullmatch
    for flag in (flag for flag in fits if getattr(request, flag)):
        strays = list(filter(fits[flag], arguments))
        request = replace(request, **{flag: getattr(request, flag) + strays})
        arguments = [text for text in arguments if text not in strays]
    return request, arguments


@with_request(TARGET, KIND, EXISTING, RUN)
def run(
    request: Request,
    cases: Cases = None,
    marks: Marks = None,
    keywords: Keywords = None,
    workers: Annotated[
        int | None,
        typer.Option(
            "-n",
            metavar="N",
            min=0,
            help="Workers; 0 for none. By default, to suit the machine.",
        ),
    ] = None,
    git_bisect: Annotated[
        bool, typer.Option("--git-bisect", help="Exit 0 for right behaviour, 1 for wrong and 125 for unknown.")
    ] = False,
) -> None:
    """Run cases on a matrix of real clusters, and print a verdict for each cell.

    Exits with 0 if all wrong behaviour is a known bug of its target, 1 if some is not, 2 on a usage error,
    3 if a case could not be set up, and 130 if interrupted.

    Example: initlab run -m core --kube 1.20.3,1.34
    """
    from ..engine import plan, rerun
    from ..engine.run import Finished
    from ..plugin.launch import launch
    from ..plugin.selection import Selection
    from ..reports.headline import headline
    from ..reports.terminal import show
    from .git_bisect import step

    request, cases = _take_strays(request, cases or [])
    if request.rerun:
        if not (selectors := rerun.selectors(request)):
            earlier = headline(rerun.earlier_results(request), strict=request.strict, exact=request.exact)
            say(f"Every cell in {request.rerun} ended, and none was `fail` or `error`, so there is nothing to repeat.")
            say(earlier.text)
            raise typer.Exit(exit_status(earlier.answer))
        cases = cases or selectors
    selection = Selection(cases, marks, keywords, one_case=git_bisect)

    def carry_out(request: Request) -> Finished:
        finished = launch(plan.resolve(request, say), selection, say, workers)
        verdict = None if git_bisect else headline(finished.results, strict=request.strict, exact=request.exact)
        show(finished.results, finished.directory, verdict=verdict)
        if finished.directions:
            say(finished.directions)
        if finished.interrupted:
            raise KeyboardInterrupt
        return finished

    if git_bisect:
        raise typer.Exit(step(request, carry_out))
    raise typer.Exit(exit_status(carry_out(request).results.answer(strict=request.strict, exact=request.exact)))
