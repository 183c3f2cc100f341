"""`initlab check`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from ..errors import UsageError
from ..request import EXISTING, KIND, TARGET, Request
from .flags import say, with_request


@with_request(TARGET, KIND, EXISTING, "timeout_scale", without=("image", "no_node_access"))
def check(
    request: Request,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Manifests, folders of them, or - for input.")],
    swap: Annotated[
        list[str] | None, typer.Option("--image", metavar="OLD=NEW", help="Swap an image. May be repeated.")
    ] = None,
    given: Annotated[
        list[Path] | None,
        typer.Option("--image-archive", metavar="FILE", help="Take images from what `docker save` wrote."),
    ] = None,
) -> None:
    """Find out whether your workload survives its init containers running again. By default on the newest version.

    Exits with 0 if it survives, 1 if not, 2 on a wrong call, and 3 if it could not be staged.
    The workload really runs: a privileged one is root on this machine.
    """
    from ..check import checkup, images, inputs, summary
    from ..clusters import matrix, providers
    from ..clusters.registry import ClusterDir
    from ..engine.plan import Matrix
    from ..kube.manifests import long_name
    from ..reports.messages import printable

    subjects, left_out = inputs.read(files)
    for line in left_out:
        say(printable(line))
    swaps = images.swaps(swap or [])
    for unused in swaps.keys() - set(map(long_name, checkup.images_of(subjects))):
        raise UsageError(f"--image names {unused}, which no workload uses.", "Write OLD as the manifest has it.")
    checkup.rename_images(subjects, swaps)
    if given and request.provider == "existing":
        raise UsageError("An existing cluster pulls its own images.", "Leave out --image-archive.")
    targets = matrix.targets(request, [], say, to_run=True)
    providers.require_supported(targets)
    statuses = set()
    scratch = ClusterDir("run")  # the next run removes it if this one is killed
    try:
        archives: list[Path] = []
        if request.provider != "existing":
            archives, names = images.gather(checkup.images_of(subjects), given or [], scratch.folder, say)
            checkup.rename_images(subjects, names, imagePullPolicy="Never")
        request = dataclasses.replace(request, out=str(scratch.folder / "results"))
        resolved = Matrix(request=request, known_bugs=[], targets=targets)
        for subject, by_fault in checkup.checkup(resolved, subjects, archives, lambda line: say(printable(line))):
            say(f"\n{summary.text(subject, by_fault)}")
            statuses.add(summary.exit_status(by_fault.values()))
    finally:
        scratch.remove()
    raise typer.Exit(1 if 1 in statuses else max(statuses))
