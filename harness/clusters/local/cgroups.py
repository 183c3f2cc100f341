"""A cluster's cgroups: always beneath the caller's own, so that the caller's limits hold for it too."""

import contextlib
import errno
import os
import signal
import time
from pathlib import Path
from typing import Literal

ROOT = Path("/sys/fs/cgroup")

# On v2 a cgroup that hands out controllers may hold no process, so processes live in this child of it.
LEAF = "initlab-leaf"


def mode() -> Literal["v1", "v2"]:
    return "v2" if (ROOT / "cgroup.controllers").exists() else "v1"


def own() -> dict[str, Path]:
    """This process's cgroup in each mounted hierarchy, by controller list. v2 has the one key ''."""
    mounts = []
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        where, _, what = line.partition(" - ")
        kind, *_, options = what.split()
        if kind == ("cgroup2" if mode() == "v2" else "cgroup"):
            _, _, _, top, point, *_ = where.split()
            mounts.append(({""} if kind == "cgroup2" else set(options.split(",")), top, Path(point)))
    found = {}
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        for offered, top, directory in mounts:
            if directory.is_relative_to(ROOT) and set(controllers.split(",")) <= offered:
                found[controllers] = directory / Path(path).relative_to(top)
    return found


def planned(name: str) -> dict[str, Path]:
    return {key: (path.parent if path.name == LEAF else path) / name for key, path in own().items()}


def create(groups: dict[str, Path]) -> None:
    for controllers, group in groups.items():
        if not controllers:
            hand_out_controllers(group.parent)
        group.mkdir()
        if "cpuset" in controllers.split(","):
            for setting in ("cpuset.cpus", "cpuset.mems"):
                (group / setting).write_text((group.parent / setting).read_text())


def hand_out_controllers(group: Path) -> None:
    """v2: let the children of `group` use its controllers, moving its processes to `LEAF` if it has any."""
    enabled = (group / "cgroup.subtree_control").read_text().split()
    missing = [name for name in (group / "cgroup.controllers").read_text().split() if name not in enabled]
    if not missing:
        return
    if (group / "cgroup.type").exists():  # the machine's root cgroup lacks it, and may keep its processes
        (group / LEAF).mkdir(exist_ok=True)
        while pids := (group / "cgroup.procs").read_text().split():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    (group / LEAF / "cgroup.procs").write_text(pid)
    (group / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in missing))


def limit_memory(groups: dict[str, Path], limit: int) -> None:
    """With no swap, so that the limit is all that the node can take."""
    settings = {"memory.limit_in_bytes": limit, "memory.swappiness": 0, "memory.max": limit, "memory.swap.max": 0}
    for group in groups.values():
        for name, value in settings.items():
            if (group / name).exists():
                (group / name).write_text(str(value))


def join(groups: dict[str, Path]) -> None:
    for group in groups.values():
        (group / "cgroup.procs").write_text("0")


def destroy(groups: list[Path], seconds: float = 60) -> None:
    """Kill all that is in the groups, and remove them."""
    deadline = time.monotonic() + seconds
    while remaining := [Path(path) for group in groups for path, _, _ in os.walk(group, topdown=False)]:
        for group in remaining:
            try:
                _empty(group)
                group.rmdir()
            except OSError as error:
                if error.errno not in (errno.ENOENT, errno.ENODEV) and time.monotonic() > deadline:
                    raise
        time.sleep(0.02)  # not `wait_until`: the supervisor keeps to the standard library, to start fast


def _empty(group: Path) -> None:
    if (group / "freezer.state").exists():  # a frozen process does not die
        (group / "freezer.state").write_text("THAWED")
    for pid in filter(None, map(int, (group / "cgroup.procs").read_text().split())):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
