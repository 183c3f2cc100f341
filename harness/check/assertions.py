"""`--assert`: the user's own test of the application, run before a fault and again once the pod has recovered."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..documents.source_text import shown
from ..errors import CommandError, UsageError, did_you_mean
from ..hiding.known import Secrets
from ..kube.namespace import Namespace
from ..kube.snapshots import Snapshot
from .hooks import Phase
from .workloads import Workload

_FORM = re.compile(r"\s*(?:([\w.-]+)/)?([a-z0-9-]+)\s*:\s*(\S.*)", re.DOTALL)


@dataclass(frozen=True)
class Assertion:
    workload: Workload
    container: str
    command: str
    shown: str  # the command, with credentials hidden

    def __str__(self) -> str:
        return f"{self.container}: {' '.join(self.shown.split())}"

    def comes_after(self, checked: Workload) -> bool:
        """Whether `checked` is a hook of Helm's, and has ended before this one's workload is installed."""
        is_early_hook = checked.turn.phase in (Phase.PRE_INSTALL, Phase.POST_INSTALL)
        return is_early_hook and self.workload.turn > checked.turn and not self.workload.obstacles

    def failure(self, namespace: Namespace, pod: Snapshot) -> str | None:
        """The command is the user's own, for that container's shell."""
        try:
            argv = ["sh", "-c", f"exec >&2\n{self.command}"]
            namespace.api.execute(f"{namespace.path}/pods/{pod.name}", self.container, argv)
        except CommandError as error:
            lines = namespace.recorder.clean(error.output).splitlines()[-5:]
            return "\n".join([f"exit code {error.status}", *(f"  | {line}" for line in lines)])
        return None


def parse(text: str, workloads: Sequence[Workload], secrets: Secrets) -> Assertion:
    if not (found := _FORM.fullmatch(text)):
        raise UsageError(
            f"--assert cannot take {secrets.hide(text)!r}.", "Write it like --assert 'db: test -e /data/ready'."
        )
    owner, container, command = found.groups()
    places = [(each, name) for each in workloads for name in (*each.named("sidecar"), *each.named("app"))]
    matching = [each for each, name in places if name == container and owner in (None, each.name)]
    if len(matching) > 1:
        choices = ", ".join(f"{shown(each.name)}/{container}" for each in matching)
        raise UsageError(f"--assert: several workloads have a container {container}.", f"Write one of {choices}.")
    if not matching:
        names = [f"{each.name}/{name}" if owner else name for each, name in places]
        typed = f"{owner}/{container}" if owner else container
        raise UsageError(
            f"--assert: the input has no app container or sidecar {typed}.",
            f"{did_you_mean(typed, names)}It must still be running when init has ended.",
        )
    return Assertion(matching[0], container, command, secrets.hide(command))
