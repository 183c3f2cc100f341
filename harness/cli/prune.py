"""`initlab prune`."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InitlabError, StagingError, UsageError
from .flags import say

if TYPE_CHECKING:
    from ..node_ops.runtime import Container
    from ..prune.plan import PrunePlan


def _name(container: "Container") -> str:
    place = "/".join(filter(None, (container.namespace, container.pod_name, container.name)))
    return f"container {container.id[:12]}  {place}"


def _carry_out(plan: "PrunePlan", yes: bool) -> int:
    """Returns how many removals failed."""
    from ..reports.messages import counted, printable

    steps: list[tuple[str, Callable[[], None]]] = [
        (_name(each), partial(plan.runtime.remove, each.id)) for each in plan.remove
    ]
    for image in plan.images:
        name = f"image {(*image.names, image.id)[0]}  ({image.size / 1e6:.0f} MB)"
        steps.append((name, partial(plan.runtime.remove_image, image)))
    for each in plan.spare:
        say(printable(f"{'spare':<13} {_name(each)}"))
    failed = 0
    for name, remove in steps:
        try:
            if yes:
                remove()
            say(printable(f"{'removed' if yes else 'would remove':<13} {name}"))
        except StagingError as error:
            failed += 1
            say(printable(f"{'FAILED':<13} {name}: {error}"))
    spared = f"{counted(len(plan.spare), 'exited container')} spared, as the kubelet would run them again"
    if yes:
        say(f"Node {plan.node}: {len(steps) - failed} removed, {spared}.")
    else:
        say(f"Node {plan.node}: {len(steps)} to remove, {spared}." + " Add --yes to do it." * bool(steps))
    return failed


def _text(flag: str, metavar: str, text: str) -> object:
    return typer.Option(flag, metavar=metavar, help=text)


def prune(
    yes: Annotated[bool, typer.Option("--yes", help="Remove them. Without it, only list them.")] = False,
    images: Annotated[bool, typer.Option("--images", help="Unused images too, but never the sandbox's.")] = False,
    node_ssh: Annotated[str | None, _text("--node-ssh", "USER@HOST", "The node. By default, this machine.")] = None,
    kubeconfig: Annotated[str | None, _text("--kubeconfig", "FILE", "By default, the one that kubectl uses.")] = None,
    context: Annotated[str | None, _text("--context", "NAME", "By default, the current context.")] = None,
    node: Annotated[str | None, _text("--node", "NAME", "Its name, if you may not list nodes.")] = None,
    socket: Annotated[str | None, _text("--runtime-socket", "PATH", "The runtime's socket on the node.")] = None,
    cluster: Annotated[str | None, _text("--cluster", "NAME", "Try it on a cluster from `initlab up`.")] = None,
) -> None:
    """Remove a node's exited containers, but spare those that the kubelet would run again.

    Example: initlab prune --node-ssh admin@worker-3 --images --yes
    """
    from ..clusters import detached
    from ..clusters.connect import shell_of
    from ..clusters.existing import node_access
    from ..kube.api import Api
    from ..node_ops.shell import OwnShell
    from ..prune.plan import plan_for

    if cluster and (node_ssh or kubeconfig or context):
        raise UsageError(
            "--cluster brings its own way to the node.", "Leave out --node-ssh, --kubeconfig and --context."
        )
    if not (node_ssh or cluster) and os.geteuid():
        raise StagingError("Only root can reach this machine's runtime.", "Use sudo, or --node-ssh for another node.")
    own = detached.find(cluster).access if cluster else None
    api = Api(own.kubeconfig, own.context) if own else Api(kubeconfig, context)
    with ExitStack() as undo:
        way = own.node if own else node_access.by_ssh(node_ssh, undo) if node_ssh else None
        shell = shell_of(way, api) if way else OwnShell()
        try:
            plan = plan_for(api, shell, node, own.runtime_socket if own else socket, images=images)
        except InitlabError as error:
            error.args = (f"{error}\nNothing was removed.",)
            raise
        if _carry_out(plan, yes):
            raise typer.Exit(StagingError.exit_status)
