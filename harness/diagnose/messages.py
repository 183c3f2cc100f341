"""Pieces of the rules' sentences."""

import shlex
from collections.abc import Sequence

from .pods import Container, Ended, Pod

# A termination message can be 4 KiB of log, and its end says the most.
_LONGEST_MESSAGE = 300

_NEVER_STARTED = ("StartError", "ContainerCannotRun")
_SHELL_EXITS = {
    126: "A shell exits with 126 when a command is not executable.",
    127: "A shell exits with 127 when a command is not in the image.",
}


def clipped(message: str) -> str:
    message = message.strip()
    return message if len(message) <= _LONGEST_MESSAGE else f"...{message[-_LONGEST_MESSAGE:]}"


def names(containers: Sequence[Container]) -> str:
    return " and ".join(f'"{each.name}"' for each in containers)


def ending(end: Ended | None) -> str:
    if end is None:
        return "failed"
    if end.reason == "OOMKilled":
        return f"ran out of memory (exit code {end.exit_code})"
    if end.reason in _NEVER_STARTED:
        return f"could not be started ({clipped(end.message) or end.reason})"
    return f"exited with {end.exit_code}"


def kubectl(verb: str, pod: Pod, *more: str) -> str:
    namespace = ["-n", pod.metadata.namespace] if pod.metadata.namespace else []
    return f"`{shlex.join(['kubectl', *verb.split(), pod.metadata.name or 'POD', *namespace, *more])}`"


def failed_in_previous_run(container: Container) -> bool:
    return bool(container.state.running and container.status.last_state.terminated)


def advice_for(pod: Pod, container: Container) -> str:
    """What follows from the way in which the container last ended."""
    end = container.last_end
    if end and end.reason == "OOMKilled":
        if limit := container.spec.memory_limit:
            return f"Raise its memory limit, which is {limit}."
        return "Raise its memory limit. If it has none, the pod's was reached or the node ran short: raise its request."
    if end and end.reason in _NEVER_STARTED:
        return f"It has no log. Check its command and its mounts against its image, {container.spec.image}."
    previous = ["--previous"] if failed_in_previous_run(container) else []
    hint = _SHELL_EXITS.get(end.exit_code, "") if end else ""
    return f"{hint} Read its log with {kubectl('logs', pod, '-c', container.name, *previous)}.".lstrip()


def restarts(container: Container) -> str:
    count = container.status.restart_count
    return f"{count} restart{'s' * (count != 1)}"
