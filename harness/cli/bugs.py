"""`initlab bugs`."""

import json
import sys
from functools import partial
from typing import Annotated

import typer

from ..answers import exit_status
from ..errors import UsageError
from ..request import Request
from .flags import say, with_request
from .live_cluster import AsJson, Context, Everywhere, Kubeconfig, Namespace, live_cluster


@with_request("known_bugs")
def bugs(
    request: Request,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Your manifests, or directories of them; - to pipe.")
    ] = None,
    kube: Annotated[str | None, typer.Option("--kube", metavar="VERSION", help="The version that you run.")] = None,
    to: Annotated[str | None, typer.Option("--to", metavar="VERSION", help="The version to upgrade to.")] = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    namespace: Namespace = None,
    everywhere: Everywhere = False,
    as_json: AsJson = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if a workload is exposed to a new bug.")] = False,
) -> None:
    """List a version's known bugs, what an upgrade changes, and which of your workloads each can touch.

    With no version and no cluster, print the bug x version table as Markdown. Exits with 3 if some workloads
    could not be read.

    Example: initlab bugs --kube v1.29.4-eks-036c24b --to 1.33.4 manifests/
    """
    from ..clusters.kind.official_images import pinned
    from ..reports.bug_table import bug_table
    from ..upgrade import changes, output, sources, workloads
    from ..verdicts import known_bugs

    known = known_bugs.load(request.known_bugs or [])
    cluster = live_cluster(files, kubeconfig, context, namespace, everywhere)
    remark = partial(print, file=sys.stderr) if as_json else say
    if kube is not None:
        stacks = [changes.Stack(sources.version_of(kube, remark))]
    elif cluster:
        stacks = sources.stacks_of(cluster)
    elif files or to is not None or as_json or strict:
        raise UsageError(
            "There is no version to report on.", "Name yours with --kube, or read a cluster with -n or -A."
        )
    else:
        say(bug_table(known, pinned()).rstrip())
        return
    if strict and not (to and (files or cluster)):
        raise UsageError("--strict needs an upgrade and workloads to judge.", "Add --to, and files, -n or -A.")
    later = None if to is None else sources.version_of(to, remark)
    unread: list[str] = []
    found = workloads.workloads(
        sources.in_cluster(cluster, unread) if cluster else sources.in_files(files or [], unread)
    )
    if files and not (found or unread):
        raise UsageError(
            "The files hold no pod and no pod template.", "Pass manifests, such as `helm template` prints."
        )
    count = len({each.name for each in found}) if files or cluster else None
    report = output.Report(stacks, later, count, changes.entries(known, stacks, later, found), unread)
    say(json.dumps(output.as_json(report)) if as_json else "\n".join(output.as_text(report)))
    raise typer.Exit(exit_status(report.answer(strict=strict)))
