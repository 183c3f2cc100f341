"""`initlab diagnose`."""

import json
import sys
from typing import Annotated

import typer

from ..answers import exit_status
from ..errors import UsageError
from .live_cluster import AsJson, Context, Everywhere, Kubeconfig, Namespace, live_cluster


def diagnose(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="What kubectl printed (get, describe or cluster-info dump), a directory or an archive; - to pipe it.",
        ),
    ] = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    namespace: Namespace = None,
    everywhere: Everywhere = False,
    as_json: AsJson = False,
    logs: Annotated[bool, typer.Option("--logs", help="Show the end of each failing container's log.")] = False,
) -> None:
    """Explain pods that are sick because of their init containers.

    Exits with 1 if there are any, and with 3 if there was no pod, or one could not be judged.

    Reads files, standard input, or, with any of --kubeconfig, --context, -n and -A, a live cluster,
    which it does not change.

    Example: initlab diagnose -n shop --logs
    """
    from ..diagnose import output
    from ..diagnose.dumps import Dumps
    from ..diagnose.survey import survey

    cluster = live_cluster(files, kubeconfig, context, namespace, everywhere)
    if logs and not cluster:
        raise UsageError("--logs needs a live cluster.", "Add -n or -A.")
    if not (files or cluster) and sys.stdin.isatty():
        raise UsageError("There are no pods to read.", "Name a file, pipe in `kubectl get -o json`, or add -n or -A.")
    result = survey(cluster or Dumps(files or ["-"]), cluster.log_tail if cluster and logs else None)
    if as_json:
        print(json.dumps(output.as_json(result)))
    else:
        sys.stdout.writelines(f"{line}\n" for line in output.as_text(result))
    if result.unreadable and not result.findings:
        raise UsageError("Some files could not be read, so there may be sick pods.", "Mend or remove those files.")
    raise typer.Exit(exit_status(result.answer))
