"""`initlab check`."""

import json
import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..answers import exit_status, shown_if
from ..errors import UsageError
from ..request import EXISTING, KIND, TARGET, Request
from .flags import NEWEST, say, with_request

_START_SECONDS = 300.0


def _repeated(flag: str, metavar: str, text: str) -> object:
    return typer.Option(flag, metavar=metavar, help=f"{text} May be repeated.")


@with_request(TARGET, KIND, EXISTING, "out", "keep", "timeout_scale", without=("image", "no_node_access"), kube=NEWEST)
def check(
    request: Request,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Manifests, directories, or - for input.")],
    swap: Annotated[list[str] | None, _repeated("--image", "OLD=NEW", "Swap an image.")] = None,
    given: Annotated[list[Path] | None, _repeated("--image-archive", "FILE", "What `docker save` wrote.")] = None,
    tests: Annotated[
        list[str] | None, _repeated("--assert", "'CONTAINER: COMMAND'", "Must exit with 0 before and after a fault.")
    ] = None,
    ignored: Annotated[list[str] | None, _repeated("--ignore", "GLOB", "Paths that a second run may change.")] = None,
    skipped: Annotated[
        list[str] | None,
        _repeated("--skip-init", "NAME", "Leave out an init container, and accept that it is unchecked."),
    ] = None,
    skipped_workloads: Annotated[
        list[str] | None, _repeated("--skip-workload", "KIND/NAME", "Accept that this one is unchecked.")
    ] = None,
    allow_host_access: Annotated[
        bool,
        typer.Option("--allow-host-access", help="kind, existing: run privileged pods, host namespaces and hostPath."),
    ] = False,
    start_timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long a workload, or a hook, may take to be Ready or to end.")
    ] = _START_SECONDS,
    as_json: Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")] = False,
) -> None:
    """Find out whether your application survives its init containers running again, and its sidecars dying.

    Exits with 0 if it survives, 1 if not, 2 on a usage error, and 3 if that could not be shown.

    Example: helm template shop ./chart | initlab check -
    """
    from ..check import assertions, checkup, host_access, images, inputs, kernel_tuning, summary, user_ids
    from ..check.trial import Options
    from ..clusters import matrix, providers
    from ..clusters.local import ids
    from ..clusters.registry import ClusterDir
    from ..engine.plan import Matrix
    from ..hiding.known import Secrets
    from ..reports.messages import printable

    def tell(line: str) -> None:
        print(printable(line) + "\n", end="", file=sys.stderr if as_json else sys.stdout, flush=True)

    if not 0 < start_timeout < math.inf:
        raise UsageError(f"--start-timeout must be a number above 0, not {start_timeout}.")
    if given and request.provider == "existing":
        raise UsageError("An existing cluster pulls its own images.", "Leave out --image-archive.")
    application, secrets = inputs.read(files, skipped_workloads or []), Secrets()
    for thing in application.objects:
        secrets.learn(thing)
    options = Options(
        start_timeout, ignored or [], [assertions.parse(each, application.workloads, secrets) for each in tests or []]
    )
    busybox = images.swap(application, swap or [])
    for name in dict.fromkeys(skipped or []):
        kernel_tuning.skip(application.workloads, name)
    provider = providers.choose(request.provider)[0]
    if not allow_host_access:
        host_access.refuse(application, provider)
    targets = matrix.targets(request, [], tell, to_run=True)
    providers.require_supported(targets)
    if provider == "local":
        for workload in application.workloads:
            kernel_tuning.leave_out_by_command(workload)
        user_ids.fit(application.workloads, ids.count())
    flags = {
        "image": swap,
        "image-archive": [path.resolve() for path in given or []],
        "assert": [secrets.hide(each) for each in tests or []],
        "ignore": ignored,
        "skip-init": skipped,
        "skip-workload": skipped_workloads,
    }
    command = ["initlab", "check", *(name if name == "-" else str(Path(name).resolve()) for name in files)]
    command += [f"--{flag}={value}" for flag, values in flags.items() for value in values or []]
    command += [f"--start-timeout={start_timeout:g}"] if start_timeout != _START_SECONDS else []
    command += ["--allow-host-access"] * allow_host_access
    scratch = ClusterDir("run")  # the next run removes it if this one is killed
    try:
        if request.provider == "existing":
            archives, targets = [], [target.model_copy(update={"image": busybox}) for target in targets]
        else:
            archives = images.gather(application, given or [], scratch.directory, tell)
        for line in (left_out := list(checkup.left_out(application, provider))):
            tell(line)
        resolved = Matrix(request=request, known_bugs=[], targets=targets)
        finished, everything = checkup.checkup(resolved, application, options, archives, command, tell)
    finally:
        scratch.remove()
    gaps = checkup.gaps(application, options)
    if as_json:
        say(json.dumps(summary.as_json(everything, left_out, gaps, finished.directory), indent=1))
    for checked in () if as_json else everything:
        tell(f"\n{summary.text(checked)}")
    for why in gaps.values():
        tell(f"\nNOT CHECKED: {why}")
    tell(f"{finished.directions}\nResults and evidence: {finished.directory}")
    if finished.interrupted:
        raise KeyboardInterrupt
    raise typer.Exit(exit_status(*(checked.answer for checked in everything), shown_if(not gaps)))
