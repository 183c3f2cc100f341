"""`initlab diagnose`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..errors import UsageError


def diagnose(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="What kubectl printed (get, describe or cluster-info dump), a directory or an archive; - to pipe it.",
        ),
    ] = None,
    kubeconfig: Annotated[str | None, typer.Option("--kubeconfig", metavar="FILE", help="Read this cluster.")] = None,
    context: Annotated[str | None, typer.Option("--context", metavar="NAME", help="Read this context.")] = None,
    namespace: Annotated[
        str | None, typer.Option("--namespace", "-n", metavar="NAME", help="Read this namespace of the cluster.")
    ] = None,
    everywhere: Annotated[bool, typer.Option("--all-namespaces", "-A", help="Read the whole cluster.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    logs: Annotated[bool, typer.Option("--logs", help="Show the end of each failing container's log.")] = False,
) -> None:
    """Explain pods that are sick because of their init containers. Exits with 1 if there are any.

    Reads files, standard input, or, with any of --kubeconfig, --context, -n and -A, a live cluster,
    which it does not change.
    """
    from ..diagnose import output
    from ..diagnose.dumps import Dumps
    from ..diagnose.sources import LiveCluster
    from ..diagnose.survey import survey

    named = {"--kubeconfig": kubeconfig, "--context": context, "-n": namespace}
    for flag in (flag for flag, value in named.items() if value == ""):
        raise UsageError(f"{flag} is empty.", "Give it a value, or leave it out.")
    live = everywhere or any(named.values())
    if files and live:
        raise UsageError("--kubeconfig, --context, -n and -A are for a live cluster.", "Leave out them or the files.")
    if logs and not live:
        raise UsageError("--logs needs a live cluster.", "Add -n or -A.")
    if namespace and everywhere:
        raise UsageError("-n and -A contradict each other.", "Leave out one.")
    if not (files or live) and sys.stdin.isatty():
        raise UsageError("There are no pods to read.", "Name a file, pipe in `kubectl get -o json`, or add -n or -A.")
    kubeconfig = kubeconfig and str(Path(kubeconfig).expanduser())
    cluster = LiveCluster(kubeconfig, context, namespace, everywhere) if live else None
    result = survey(cluster or Dumps(files or ["-"]), cluster.log_tail if cluster and logs else None)
    if as_json:
        print(json.dumps(output.as_json(result)))
    else:
        sys.stdout.writelines(f"{line}\n" for line in output.as_text(result))
    raise typer.Exit(result.exit_status)
