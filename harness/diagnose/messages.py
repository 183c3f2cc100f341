"""Pieces of the rules' sentences."""

import shlex
from collections.abc import Sequence

from .pods import Container, Ended, Pod


def names(containers: Sequence[Container]) -> str:
    return " and ".join(f'"{each.name}"' for each in containers)


def ending(end: Ended | None) -> str:
    if end is None:
        return "failed"
    if end.reason == "OOMKilled":
        return f"ran out of memory (exit code {end.exit_code})"
    return f"exited with {end.exit_code}"


def kubectl(verb: str, pod: Pod, *more: str) -> str:
    namespace = ["-n", pod.metadata.namespace] if pod.metadata.namespace else []
    return f"`{shlex.join(['kubectl', *verb.split(), pod.metadata.name, *namespace, *more])}`"


def read_log(pod: Pod, container: Container) -> str:
    previous = ["--previous"] if container.state.running and container.status.last_state.terminated else []
    return f"Read its log with {kubectl('logs', pod, '-c', container.name, *previous)}."
