"""Reach a node of the user's own cluster: over ssh, or through a privileged pod on it."""

import shlex
from collections.abc import Sequence

from ..kube.api import Api
from .shell import NODE_PATH, run_here, with_closed_stdin

AGENT_CONTAINER = "agent"

_WITH_PATH = ("/usr/bin/env", f"PATH={NODE_PATH}")


def ssh_command(destination: str, control_socket: str, *options: str) -> list[str]:
    """The system's ssh, with the user's own configuration. It never asks, as nobody is there to answer."""
    return [
        "ssh",
        "-T",
        "-o",
        "BatchMode=yes",
        "-o",
        "ConnectTimeout=20",
        "-S",
        control_socket,
        *options,
        "--",
        destination,
    ]


class SshShell:
    def __init__(self, destination: str, control_socket: str, sudo: bool) -> None:
        self._ssh = ssh_command(destination, control_socket, "-o", "ControlMaster=no")
        self._sudo = ["sudo", "-n"] if sudo else []

    def run(self, argv: Sequence[str], stdin: bytes = b"") -> bytes:
        # ssh hands the login shell one string, so here the arguments are quoted.
        return run_here([*self._ssh, shlex.join([*self._sudo, *_WITH_PATH, *argv])], stdin)


class PodShell:
    def __init__(self, api: Api, pod_path: str) -> None:
        self._api, self._pod_path = api, pod_path

    def run(self, argv: Sequence[str], stdin: bytes = b"") -> bytes:
        on_node = ["nsenter", "-t", "1", "-m", "-u", "-i", "-n", "--", *_WITH_PATH, *with_closed_stdin(argv, stdin)]
        return self._api.execute(self._pod_path, AGENT_CONTAINER, on_node, stdin)
