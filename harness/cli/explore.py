"""`initlab explore`."""

import math
import time
from typing import Annotated

import typer

from ..answers import exit_status
from ..errors import UsageError
from ..request import KIND, TARGET, Request
from .flags import NEWEST, say, with_request


@with_request(TARGET, KIND, "out", "known_bugs", "timeout_scale", "max_clusters", kube=NEWEST)
def explore(
    request: Request,
    minutes: Annotated[float, typer.Option("--minutes", metavar="N", help="The most that the command takes.")] = 10,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="The same seed gives the same schedules.")] = 1,
    faults: Annotated[
        int, typer.Option("--faults", metavar="N", min=0, max=3, help="The most faults in one schedule.")
    ] = 3,
    schedules: Annotated[
        int | None, typer.Option("--schedules", metavar="N", min=1, help="Stop after this many schedules.")
    ] = None,
    at_once: Annotated[
        int | None, typer.Option("--at-once", metavar="N", min=1, help="Pods at once. By default, to suit the machine.")
    ] = None,
) -> None:
    """Look for bugs that nobody has reported: generate pods and faults, and write a case for each broken rule.

    With several targets, or with --kubelet beside the stock one, say where they differ. Exits with 0 if every
    finding is a known bug, 1 if one is not, and 3 if a suspect is unconfirmed or most schedules could not be judged.

    Example: initlab explore --kube 1.34.3 --minutes 10 --seed 1 --out found
    """
    began = time.monotonic()
    from ..engine.plan import resolve
    from ..explore import findings, search

    if not 0 < minutes < math.inf:
        raise UsageError(f"--minutes must be a number above 0, not {minutes}.")
    if request.provider == "existing":
        raise UsageError("explore restarts the node's kubelet and runtime.", "Use --provider local or kind.")
    matrix = resolve(request, say)
    if not (request.kube or request.kube_dir or request.node_image):
        newest = matrix.targets[-1].version
        matrix.targets = [each for each in matrix.targets if each.version == newest]
    if request.kubelet:
        matrix.targets = [each for own in matrix.targets for each in (own.model_copy(update={"kubelet": None}), own)]
    say(f"Exploring {', '.join(each.id for each in matrix.targets)} for {minutes:g} min with seed {seed}.")
    for each in matrix.targets:
        if each.kubelet:
            say(f"{each.id} has your kubelet, {each.kubelet.version}.")
    found, finished = search.explore(matrix, search.Limits(seed, minutes * 60, began, faults, schedules, at_once), say)
    say("\n".join(["", *findings.summary(found), f"Findings, cases and evidence: {finished.directory}"]))
    if finished.interrupted:
        raise KeyboardInterrupt
    if found.unconfirmed:
        say("Some suspects are not confirmed, so there may be more bugs. Raise --minutes, or lower --schedules.")
    if not found.judged_enough:
        say("Too few schedules were judged to say anything. Raise --minutes or --timeout-scale, or lower --at-once.")
    raise typer.Exit(exit_status(found.answer))
