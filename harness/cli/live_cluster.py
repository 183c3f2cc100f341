"""The flags of the commands that read either files or a live cluster."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import UsageError

if TYPE_CHECKING:
    from ..diagnose.sources import LiveCluster

Kubeconfig = Annotated[str | None, typer.Option("--kubeconfig", metavar="FILE", help="Read this cluster.")]
Context = Annotated[str | None, typer.Option("--context", metavar="NAME", help="Read this context.")]
Namespace = Annotated[
    str | None, typer.Option("--namespace", "-n", metavar="NAME", help="Read this namespace of the cluster.")
]
Everywhere = Annotated[bool, typer.Option("--all-namespaces", "-A", help="Read the whole cluster.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def live_cluster(
    files: list[str] | None, kubeconfig: str | None, context: str | None, namespace: str | None, everywhere: bool
) -> "LiveCluster | None":
    """Only if a flag asks for one."""
    named = {"--kubeconfig": kubeconfig, "--context": context, "-n": namespace}
    for flag in (flag for flag, value in named.items() if value == ""):
        raise UsageError(f"{flag} is empty.", "Give it a value, or leave it out.")
    if not (everywhere or any(named.values())):
        return None
    if files:
        raise UsageError("--kubeconfig, --context, -n and -A are for a live cluster.", "Leave out them or the files.")
    if namespace and everywhere:
        raise UsageError("-n and -A contradict each other.", "Leave out one.")
    from ..diagnose.sources import LiveCluster

    return LiveCluster(kubeconfig and str(Path(kubeconfig).expanduser()), context, namespace, everywhere)
