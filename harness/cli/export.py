"""`initlab export`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from ..errors import StagingError, UsageError
from ..files import write_atomically
from ..request import KIND, TARGET, Request
from .flags import say, with_request


@with_request(TARGET, KIND, "known_bugs", "timeout_scale", "case_timeout")
def export(
    request: Request,
    case: Annotated[str, typer.Argument(metavar="CASE or FILE", help="A bundled case, yours, or a finding's.")],
    out: Annotated[str, typer.Option("--out", metavar="DIR", help="A new or empty directory for the files.")],
) -> None:
    """Run a case, and write it for an upstream maintainer: manifest, kubectl and crictl steps, and the bug form.

    Of several targets, it takes the last on which the case sees wrong behaviour.

    Example: initlab export removed_init_not_rerun --kube 1.20.3 --out report
    """
    from ..engine.plan import resolve
    from ..export.files import STEPS, files_of
    from ..plugin.launch import launch
    from ..plugin.selection import Selection

    directory = Path(out).expanduser()
    if directory.is_dir() and any(each.name != "results" for each in directory.iterdir()):
        raise UsageError(f"{directory} is not empty.", "Choose another --out.")
    matrix = resolve(dataclasses.replace(request, out=str(directory / "results")), say)
    finished = launch(matrix, Selection([case], one_case=True), say)
    if finished.interrupted:
        raise KeyboardInterrupt
    results, order = finished.results, list(finished.results.targets)
    result = max(
        results.results, key=lambda r: (["unknown", "right", "wrong"].index(r.observed), order.index(r.target))
    )
    if result.observed == "unknown":
        raise StagingError(
            f"The case gave `{result.verdict}` on {result.target}, so there is nothing to export.", result.detail
        )
    files, not_by_hand = files_of(results, result, finished.directory)
    for name, text in files.items():
        write_atomically(directory / name, text, for_user=True)
    (directory / STEPS).chmod(0o755)
    for step in not_by_hand:
        say(f"This step cannot be done by hand: {step}")
    if result.observed == "right":
        say("The case saw right behaviour, so these steps show no bug there. Name another version with --kube.")
    say(f"Wrote {', '.join(files)} in {directory}, from the run on {result.target}.")
