"""`initlab bisect`."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..answers import Answer, exit_status
from ..errors import StagingError, UsageError
from ..request import KIND, RUN, TARGET, Request, words
from .flags import say, with_request

if TYPE_CHECKING:
    from ..verdicts.bisecting import Bisection
    from ..verdicts.judging import Observed

_COMPARISON = "https://github.com/kubernetes/kubernetes/compare/v{}...v{}"


def _row(request: Request, ends: list[str]) -> list[str]:
    """The two ends, and the available versions between them."""
    from packaging.version import Version

    from ..clusters import matrix
    from ..clusters.providers import PROVIDERS

    if len(words(request.runtime)) > 1 or len(words(request.oci_runtime)) > 1:
        raise UsageError("A bisection has one runtime.", "Name one with --runtime, and at most one --oci-runtime.")
    if len(words(ends)) != 2:
        raise UsageError("--from and --to each take one version, and not the same.", "Such as --from 1.20 --to 1.34.")
    targets = matrix.targets(dataclasses.replace(request, kube=ends), [], say, to_run=True)
    if len(targets) < 2:
        raise UsageError(f"Of --from and --to, only {targets[0].version} is left.", "Name two versions that can run.")
    low, high = sorted((each.version for each in targets), key=Version)
    offered = PROVIDERS[targets[0].provider].available()
    return [low, *(each for each in offered if Version(low) < Version(each) < Version(high)), high]


def _observe(request: Request, case: str, version: str, directory: Path) -> "Observed":
    from ..engine.plan import resolve
    from ..plugin.launch import launch
    from ..plugin.selection import Selection

    step = dataclasses.replace(request, kube=[version], out=str(directory / version))
    try:
        finished = launch(resolve(step, lambda _: None), Selection([case], one_case=True), lambda _: None)
    except StagingError as error:  # such as a download that fails
        say(f"{version:<9} stepping round it: {str(error).splitlines()[0]}")
        return "unknown"
    if finished.interrupted:
        raise KeyboardInterrupt
    results = finished.results.results
    first = next((each for each in results if each.observed == "unknown"), results[0])
    if first.observed == "unknown":
        say(f"{version:<9} stepping round it, as it gave `{first.verdict}`: {first.detail.splitlines()[0]}")
    elif len({each.observed for each in results}) > 1:
        say(f"{version:<9} stepping round it, as it is flaky")
        return "unknown"
    else:
        say(f"{version:<9} {first.observed}" + (f": {', '.join(first.failed_checks)}" if first.failed_checks else ""))
    return first.observed


def _answer(found: "Bisection") -> str:
    if found.before == found.after:
        return (
            f"The behaviour is {found.before} on both {found.low} and {found.high}, so there is no change to find. "
            "It may still differ between them: `initlab run --kube` tries chosen versions."
        )
    doubt = f"\nNo answer came from {', '.join(found.between)} in between." if found.between else ""
    return (
        f"The behaviour changes from {found.before} to {found.after}: {found.low} -> {found.high}{doubt}\n"
        + _COMPARISON.format(found.low, found.high)
    )


@with_request(TARGET, KIND, RUN, without=("kube", "kubelet", "kube_dir", "rerun", "strict", "exact", "keep"))
def bisect(
    request: Request,
    case: Annotated[str, typer.Argument(metavar="CASE", help="A bundled case, a file of one, or FILE::test_name.")],
    start: Annotated[str, typer.Option("--from", metavar="VERSION", help="One end.")],
    end: Annotated[str, typer.Option("--to", metavar="VERSION", help="The other.")],
) -> None:
    """Find the two neighbouring versions between which a case's behaviour changes.

    Exits with 0 if it found them, 1 if the ends behave alike, and 3 if too few versions gave an answer.

    Example: initlab bisect removed_init_not_rerun --from 1.17 --to 1.34
    """
    from ..engine.results_directory import new_directory
    from ..verdicts import bisecting

    versions = _row(request, [start, end])
    directory = Path(request.out).expanduser() if request.out else new_directory()
    say(f"Bisecting {case} over {len(versions)} versions. Results and evidence: {directory}")
    found = bisecting.bisect(versions, lambda version: _observe(request, case, version, directory))
    if found is None:
        raise StagingError("Fewer than two versions gave an answer.", "The lines above say why.")
    say(f"\n{_answer(found)}")
    raise typer.Exit(exit_status(Answer.BROKEN if found.before == found.after else Answer.HOLDS))
