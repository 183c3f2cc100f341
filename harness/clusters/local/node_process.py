"""The owner's handle on a supervisor, and the removal of what a killed supervisor left."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...errors import StagingError
from ..registry import ClusterDir, leftovers
from . import cgroups


class NodeProcess:
    def __init__(
        self,
        home: ClusterDir,
        files: Mapping[str, str | bytes],
        cached: Sequence[Path],
        binaries: Mapping[str, str],
        memory: int,
    ) -> None:
        """Boot a node with `files` on top of the `cached` layers, and `binaries` in /usr/local/bin."""
        self._home = home
        for path, content in files.items():
            home.write(f"files{path}", content, 0o600 if path.startswith("/etc/kubernetes/") else 0o755)
        layers = [str(home.directory / "files"), *map(str, cached)]
        home.write("node.json", json.dumps({"layers": layers, "binaries": binaries, "memory": memory}))
        argv = [sys.executable, "-P", "-m", f"{__package__}.supervisor", str(home.directory)]
        if cgroups.mode() == "v2" and Path("/run/systemd/system").is_dir():
            # The caller's cgroup is systemd's to manage, so ask for one that is ours.
            scope = ["--scope", "--quiet", "--collect", f"--unit={home.name}", "--property=Delegate=yes"]
            argv = ["systemd-run", *scope, "--property=TasksMax=infinity", "--property=OOMPolicy=continue", *argv]
        with (home.directory / "supervisor.log").open("w") as log:
            self._process = subprocess.Popen(
                argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, start_new_session=True, cwd="/"
            )

    def wait_booted(self) -> tuple[int, int]:
        """The host's id for the node's first process, and the loopback port of the API."""
        assert self._process.stdout
        line = self._process.stdout.readline()
        answer = json.loads(line) if line else {"error": (self._home.directory / "supervisor.log").read_text()}
        if "error" in answer:
            raise StagingError(
                f"The node could not be set up: {answer['error']}",
                "It needs namespaces, cgroups, overlayfs and a bridge. `initlab doctor` checks the machine.",
            )
        return int(answer["pid"]), int(answer["port"])

    def stop(self) -> None:
        self._process.communicate()
        _remove_cgroups(self._home.directory)


def _remove_cgroups(directory: Path) -> None:
    try:
        groups = json.loads((directory / "cgroups.json").read_bytes())
    except (FileNotFoundError, ValueError):  # the list is written before any cgroup is made
        return
    cgroups.destroy([Path(group) for group in groups])


def reap() -> list[str]:
    reaped = []
    for directory in leftovers("local"):
        _remove_cgroups(directory)
        reaped.append(directory.name)
    return reaped
