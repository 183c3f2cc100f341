"""`initlab verify`."""

import dataclasses
from typing import Annotated

import typer

from ..errors import UsageError
from ..files import write_atomically
from ..request import KIND, RUN, TARGET, Request
from .flags import Cases, Keywords, Marks, say, with_request


@with_request(TARGET, KIND, RUN, without=("rerun", "strict", "exact", "keep"))
def verify(
    request: Request,
    cases: Cases = None,
    bug: Annotated[
        str | None, typer.Option("--bug", metavar="ID", help="The bug to be gone. By default, any that shows.")
    ] = None,
    marks: Marks = None,
    keywords: Keywords = None,
) -> None:
    """Prove that the kubelet given by --kubelet fixes a bug that the stock kubelet of --kube has.

    Exits with 0 if the bug showed on stock, is gone with the candidate, and no case got worse.
    Otherwise with 1, or with 3 if a case could not be compared. If -m and -k leave no case of --bug, all are added.
    """
    from rich.console import Console

    from ..clusters import matrix
    from ..plugin.launch import launch
    from ..reports.terminal import summary
    from ..reports.verification import verification_text
    from ..target import release
    from ..verdicts import known_bugs, verifying

    if not request.kubelet:
        raise UsageError("There is no candidate.", "Write it like `initlab verify --kube 1.20.3 --kubelet ./kubelet`.")
    record = known_bugs.load(request.known_bugs or [])
    required = list(known_bugs.find(record, bug).cases) if bug else []
    candidate, *more = matrix.targets(request, record, say, to_run=True)
    if more:
        raise UsageError("A candidate is verified against one target.", "Name one version and one runtime.")
    (stock,) = matrix.targets(dataclasses.replace(request, kubelet=None), record, lambda _: None, to_run=True)
    if stock == candidate:
        raise UsageError("The candidate is the very file that --kube-dir runs.", "Name another with --kubelet.")
    assert candidate.kubelet
    if candidate.kubelet_release[:2] != release(stock.version)[:2]:
        say(
            f"Warning: the candidate says that it is {candidate.kubelet.version}, and the control plane is "
            f"{stock.version}. That skew may itself change a case, and a kubelet newer than its API server "
            "is not supported upstream."
        )
    finished = launch(request, cases or [], say, marks, keywords, targets=[stock, candidate], required=required)
    found = verifying.verify(finished.results, stock.id, candidate.id, bug)
    text = verification_text(finished.results, stock.id, candidate.id, found)
    write_atomically(finished.folder / "verify.txt", text)
    console = Console(soft_wrap=True)
    console.print(summary(finished.results, finished.folder, console.width))
    say(f"\n{text.rstrip()}")
    if finished.interrupted:
        raise KeyboardInterrupt
    raise typer.Exit(found.exit_status)
