"""A node is something that runs commands. Every transport offers this one method."""

import subprocess
from collections.abc import Sequence
from typing import Protocol

from ..errors import CommandError, StagingError
from ..kube.waiting import scaled

NODE_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
COMMAND_SECONDS = 120


class Shell(Protocol):
    def run(self, argv: Sequence[str], stdin: bytes = b"") -> bytes:
        """Run as root on the node and return standard output. Raises `CommandError` on failure."""


def run_here(
    argv: Sequence[str], stdin: bytes = b"", env: dict[str, str] | None = None, timeout: float = COMMAND_SECONDS
) -> bytes:
    """Run a program of this machine."""
    try:
        done = subprocess.run(argv, input=stdin, env=env, capture_output=True, timeout=scaled(timeout))
    except FileNotFoundError as error:
        raise StagingError(f"`{argv[0]}` is not installed.", "Install it, or add it to PATH.") from error
    except subprocess.TimeoutExpired as error:
        raise CommandError(argv, -9, f"no answer in {error.timeout:.0f} s".encode()) from error
    if done.returncode:
        raise CommandError(argv, done.returncode, done.stderr or done.stdout)
    return done.stdout


def write_file(shell: Shell, path: str, content: bytes) -> None:
    """The file appears whole, so that a kubelet watching its folder never reads half of it."""
    folder, _, name = path.rpartition("/")
    script = 'mkdir -p "$1" && head -c "$3" > "$1/.$2" && mv "$1/.$2" "$1/$2"'
    shell.run(["sh", "-c", script, "sh", folder, name, str(len(content))], content)
