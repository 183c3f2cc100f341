"""Reach a `local` node: enter the namespaces of its first process."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import StagingError
from .shell import NODE_PATH, run_here


def process_birth(pid: int) -> str | None:
    """When a live process started. With its id, that names it for good: ids alone are used again."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state == "Z" else fields[18]


class NamespaceShell:
    def __init__(self, pid: int, birth: str) -> None:
        self._pid, self._birth = pid, birth

    def command(self, argv: Sequence[str]) -> list[str]:
        if process_birth(self._pid) != self._birth:
            raise StagingError("The node is gone: its first process has ended.")
        spaces = ["--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup"]
        return ["nsenter", f"--target={self._pid}", *spaces, "--", *argv]

    def run(self, argv: Sequence[str], stdin: bytes = b"") -> bytes:
        return run_here(self.command(argv), stdin, env={"PATH": NODE_PATH})

    def host_path(self, path: str) -> str:
        return f"/proc/{self._pid}/root{path}"
