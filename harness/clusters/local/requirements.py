"""What the `local` provider needs of the machine. `initlab doctor` prints the same findings."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...node_ops.shell import NODE_PATH
from . import cgroups

_CAP_NET_ADMIN, _CAP_SYS_ADMIN = 12, 21
_CONTROLLERS = {"cpu", "cpuset", "memory", "pids"}
_PRIVILEGED = "In a container, start it with --privileged."


class Requirement(NamedTuple):
    name: str
    met: bool
    fix: str


def requirements() -> Iterator[Requirement]:
    """In order: each is worth checking only if those before it are met."""
    yield Requirement("Linux", sys.platform == "linux", "Use a Linux machine or virtual machine.")
    yield Requirement("root", os.geteuid() == 0, "Run it with sudo.")
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    needed = 1 << _CAP_NET_ADMIN | 1 << _CAP_SYS_ADMIN
    yield Requirement("CAP_SYS_ADMIN and CAP_NET_ADMIN", int(status["CapEff"], 16) & needed == needed, _PRIVILEGED)
    yield Requirement("nsenter", bool(shutil.which("nsenter", path=NODE_PATH)), "Install util-linux.")
    groups = cgroups.own()
    writable = bool(groups) and all(os.access(group, os.W_OK) for group in groups.values())
    yield Requirement(f"writable cgroups ({cgroups.mode()})", writable, _PRIVILEGED)
    offered = ",".join(groups).split(",")
    if cgroups.mode() == "v2":
        offered = (cgroups.ROOT / "cgroup.controllers").read_text().split()
    yield Requirement(
        f"the cgroup controllers {', '.join(sorted(_CONTROLLERS))}",
        set(offered) >= _CONTROLLERS,
        "Enable them on the kernel's command line, as in cgroup_enable=memory.",
    )


def first_unmet() -> Requirement | None:
    return next((each for each in requirements() if not each.met), None)
