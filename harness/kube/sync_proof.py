"""Prove that the kubelet has had its turn with a pod. Left alone, it may not look at one for 90 s."""

import itertools
import secrets
from typing import TYPE_CHECKING

from ..errors import CommandError
from ..waiting import poll
from .api import ApiError
from .manifests import SYNC_FOLDER
from .namespace import Namespace

if TYPE_CHECKING:
    from .pods import Pod

# A buggy kubelet has begun its re-run by the third sync after a fault, and never by the second.
# The other two give the container time to write its line, and the status time to reach the API.
_SYNCS = 5
_SYNC_KEY = "initlab/sync"

# A busy kubelet may fill the volume from the pod as it was, and then not again for a minute.
# So after this long the annotation is changed once more. Any of the changes proves the sync.
_ECHO_SECONDS = 5


def prove_synced(pod: "Pod", namespace: Namespace) -> None:
    if pod.deleted:  # there will be no further sync
        namespace.prove_kubelet_alive()
    elif not (_can_echo(pod, namespace) and all(_echo(pod, namespace) for _ in range(_SYNCS))):
        poll(namespace.require_sound, namespace.longest_sync_period(), 0.5)
        namespace.prove_kubelet_alive()


def _can_echo(pod: "Pod", namespace: Namespace) -> bool:
    now = pod.now
    reachable = namespace.files or any(each.state == "running" for each in now.containers.values())
    return bool(reachable) and not (now.finished or now.static_uid or pod.deleted)


def _echo(pod: "Pod", namespace: Namespace) -> bool:
    """One sync: change an annotation, and see it arrive in the pod's volume. False if the pod ends."""
    token, changes = secrets.token_hex(4), itertools.count()

    def arrived() -> bool:
        try:
            return not _can_echo(pod, namespace) or token in pod.read(f"{SYNC_FOLDER}/annotations")
        except (CommandError, ApiError):  # the pod may be ending under us
            return False

    def echoed() -> bool:
        pod.patch({"metadata": {"annotations": {_SYNC_KEY: f"{token}-{next(changes)}"}}})
        return poll(arrived, _ECHO_SECONDS, 0.2)

    namespace.wait(echoed, "the kubelet to sync the pod", 60)
    return _can_echo(pod, namespace)
