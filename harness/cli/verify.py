"""`initlab verify`."""

import dataclasses
from typing import Annotated

import typer

from ..answers import exit_status
from ..errors import UsageError
from ..request import KIND, RUN, TARGET, Request
from .flags import Cases, Keywords, Marks, say, with_request


@with_request(
    TARGET, KIND, RUN, without=("rerun", "strict", "exact", "keep"), kube="The stock version, such as 1.20.3."
)
def verify(
    request: Request,
    cases: Cases = None,
    bug: Annotated[
        str | None, typer.Option("--bug", metavar="ID", help="The bug to be gone. By default, any that shows.")
    ] = None,
    marks: Marks = None,
    keywords: Keywords = None,
) -> None:
    """Prove that your kubelet (--kubelet) or your runtime (--runtime-dir) fixes a bug that the stock one has.

    Exits with 0 if the bug showed on stock, is gone with the candidate, and no case got worse.
    Otherwise with 1, or with 3 if a case could not be compared. If -m and -k leave no case of --bug, all are added.

    Example: initlab verify --kube 1.20.3 --kubelet ./kubelet --bug init-rerun-after-removal
    """
    from ..engine.plan import resolve
    from ..own_files import OwnFiles
    from ..plugin.launch import launch
    from ..plugin.selection import Selection
    from ..reports.terminal import show
    from ..reports.verification import verification_text
    from ..target import release
    from ..verdicts import known_bugs, verifying

    if not (request.kubelet or request.runtime_dir):
        raise UsageError(
            "There is no candidate.",
            "Write it like `initlab verify --kube 1.20.3 --kubelet ./kubelet`, or with --runtime-dir ./bin.",
        )
    matrix = resolve(request, say)
    required = list(known_bugs.find(matrix.known_bugs, bug).cases) if bug else []
    candidate, *more = matrix.targets
    if more:
        raise UsageError("A candidate is verified against one target.", "Name one version and one runtime.")
    (stock,) = resolve(dataclasses.replace(request, kubelet=None), lambda _: None).targets
    stock = stock.model_copy(update={"runtime_dir": None})  # of the runtime and the series that the directory holds
    if stock == candidate:
        raise UsageError("The candidate is the very file that --kube-dir runs.", "Name another with --kubelet.")
    if candidate.kubelet and candidate.kubelet_release[:2] != release(stock.version)[:2]:
        say(
            f"Warning: the candidate says that it is {candidate.kubelet.version}, and the control plane is "
            f"{stock.version}. That skew may itself change a case, and a kubelet newer than its API server "
            "is not supported upstream."
        )
    both = matrix.model_copy(update={"targets": [stock, candidate]})
    finished = launch(both, Selection(cases or [], marks, keywords, required), say)
    found = verifying.verify(finished.results, stock.id, candidate.id, bug)
    text = verification_text(finished.results, stock.id, candidate.id, found)
    OwnFiles(finished.directory).write("verify.txt", text)
    show(finished.results, finished.directory)
    say(f"\n{text.rstrip()}")
    if finished.interrupted:
        raise KeyboardInterrupt
    raise typer.Exit(exit_status(found.answer))
