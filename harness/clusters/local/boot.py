"""Become a node's first process: build a private root and network, then hand over to runit.

All that the node writes is on tmpfs in its own mount namespace, and vanishes with its last process.
"""

import os
import signal
import socket
import stat
import subprocess
from pathlib import Path
from typing import NoReturn

from ...supply.node_settings import BRIDGE, GATEWAY, SHADOWED_SYSCTLS
from . import cgroups
from .syscalls import (
    BIND,
    NEW_CGROUP,
    NEW_IPC,
    NEW_MOUNT,
    NEW_UTS,
    PRIVATE,
    READ_ONLY,
    RECURSIVE,
    REMOUNT,
    SHARED,
    mount,
    pivot_to_working_directory,
    unshare,
)

NODE_NAME = "initlab-node"
NODE_ADDRESS = GATEWAY  # the node has no interface but the pods' bridge

_SERVICES = "/etc/service"
_ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root"}

# The minor numbers of Linux's memory devices. The node sees none of the machine's disks.
_DEVICES = {"null": 3, "zero": 5, "full": 7, "random": 8, "urandom": 9, "kmsg": 11}


def boot(home: Path, layers: list[str], binaries: dict[str, str], groups: dict[str, Path]) -> NoReturn:
    """`layers` make the root, topmost first; `binaries` are mounted into /usr/local/bin."""
    os.umask(0o022)
    cgroups.join(groups)
    unshare(NEW_MOUNT | NEW_UTS | NEW_IPC | NEW_CGROUP)
    mount("none", "/", flags=RECURSIVE | PRIVATE)
    socket.sethostname(NODE_NAME)
    _enter_overlay(home, layers)
    for name, path in binaries.items():
        _bind_file(path, f"usr/local/bin/{name}")
    for directory in ("run", "tmp", "var/lib", "var/log"):  # a runtime's overlays cannot sit on ours
        _mount_new("tmpfs", directory, data="mode=755")
    Path("var/run").symlink_to("../run")
    _mount_devices()
    _mount_proc()
    _mount_sys(list(groups))
    pivot_to_working_directory()
    mount("none", "/", flags=RECURSIVE | SHARED)
    _build_network()
    for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)  # an ignored signal would stay ignored in every container
    os.utime(_SERVICES, (0, 0))  # runit sleeps for a second before it reads a directory that has just changed
    os.execve("/usr/bin/catatonit", ["init", "--", "runsvdir", _SERVICES], _ENVIRONMENT)


def _mount_new(kind: str, at: str | Path, flags: int = 0, data: str = "") -> None:
    Path(at).mkdir(parents=True, exist_ok=True)
    mount(kind, at, kind, flags, data)


def _bind_file(source: str, at: str) -> None:
    Path(at).parent.mkdir(parents=True, exist_ok=True)
    Path(at).touch()
    mount(source, at, flags=BIND)
    mount("none", at, flags=BIND | REMOUNT | READ_ONLY)


def _enter_overlay(home: Path, layers: list[str]) -> None:
    _mount_new("tmpfs", home / "mount", data="mode=700")
    os.chdir(home / "mount")
    # Short relative names, because overlay options cannot hold every character that a path can.
    names = [f"layer{number}" for number in range(len(layers))]
    for name in (*names, "upper", "work"):
        Path(name).mkdir()
    for layer, name in zip(layers, names, strict=True):
        mount(layer, name, flags=BIND)
    _mount_new("overlay", "root", data=f"lowerdir={':'.join(names)},upperdir=upper,workdir=work")
    os.chdir("root")


def _mount_devices() -> None:
    _mount_new("tmpfs", "dev", data="mode=755")
    for name, minor in _DEVICES.items():
        os.mknod(f"dev/{name}", stat.S_IFCHR, os.makedev(1, minor))
        Path("dev", name).chmod(0o400 if name == "kmsg" else 0o666)
    os.mknod("dev/tty", stat.S_IFCHR | 0o666, os.makedev(5, 0))
    _mount_new("devpts", "dev/pts", data="newinstance,ptmxmode=666")
    _mount_new("tmpfs", "dev/shm")
    Path("dev/ptmx").symlink_to("pts/ptmx")
    Path("dev/fd").symlink_to("/proc/self/fd")


def _mount_proc() -> None:
    _mount_new("proc", "proc")
    mount("proc/sys", "proc/sys", flags=BIND)
    mount("proc/sys/net", "proc/sys/net", flags=BIND)  # stays writable: it belongs to our namespace
    mount("none", "proc/sys", flags=BIND | REMOUNT | READ_ONLY)
    for name, value in SHADOWED_SYSCTLS.items():
        if Path("proc/sys", name).exists():
            shadow = Path("..", name.replace("/", "."))
            shadow.write_text(f"{value}\n")
            mount(shadow, f"proc/sys/{name}", flags=BIND)


def _mount_sys(hierarchies: list[str]) -> None:
    _mount_new("sysfs", "sys", READ_ONLY)
    top = Path("sys/fs/cgroup")
    if hierarchies == [""]:
        _mount_new("cgroup2", top)
        cgroups.hand_out_controllers(top)
        return
    _mount_new("tmpfs", top, data="mode=755")
    for controllers in hierarchies:
        name = controllers.removeprefix("name=")
        _mount_new("cgroup", top / name, data=controllers if name == controllers else f"none,{controllers}")
        for alias in set(name.split(",")) - {name}:
            (top / alias).symlink_to(name)


def _build_network() -> None:
    """A bridge with a default route, which Kubernetes insists on, and no way out."""
    commands = (
        "link set lo up",
        f"link add {BRIDGE} type bridge",
        f"address add {NODE_ADDRESS}/24 dev {BRIDGE}",
        f"link set {BRIDGE} up",
        f"route add default dev {BRIDGE}",
    )
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True, env=_ENVIRONMENT)
