"""Notice that a node has reached a limit: its own on memory, or one that it shares with other nodes.

A pod that reaches its own limit does not count. Each gauge gives a number that rises when its limit is reached.
"""

import os
import re
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..errors import StagingError
from .machine import Machine, read_file

_FEWER = "Lower -n or --max-clusters, or start initlab in a cgroup with a higher limit."

Gauge = tuple[Callable[[], int], str]  # with what to say if it rises


def _counted(text: str, name: str = "") -> int:
    return sum(map(int, re.findall(rf"^{name} ?(\d+)$", text, re.MULTILINE)))


def _count(path: Path, name: str = "") -> int:
    with suppress(OSError):  # the cgroup has gone, or this kernel has no such file
        return _counted(path.read_text(), name)
    return 0


def _own_memory_message(limit: int) -> str:
    return f"The node reached its memory limit of {limit // 2**20}Mi. Its files count too. Raise --node-memory."


class _OutOfMemoryEvents:
    """v1 keeps no count, but tells a listener whenever this cgroup, or one above it, is out of memory."""

    def __init__(self, group: Path) -> None:
        self._events, self._count = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC), 0
        weakref.finalize(self, os.close, self._events)
        self._group = group
        with (group / "memory.oom_control").open() as control:
            (group / "cgroup.event_control").write_text(f"{self._events} {control.fileno()}")

    def __call__(self) -> int:
        with suppress(BlockingIOError):
            events = os.eventfd_read(self._events)
            self._count += events if self._group.exists() else 0  # its removal is an event too
        return self._count


def _refused_processes(group: Path) -> int:
    """Most kernels count a refusal only in the cgroup that asked, so look there once the limit has been touched."""
    shared = group.parent
    if max(_count(shared / "pids.peak"), _count(shared / "pids.current")) < _count(shared / "pids.max"):
        return 0
    return 1 + sum(_count(Path(directory, "pids.events"), "max") for directory, _, _ in os.walk(group))


def _of_cgroups(groups: Sequence[Path], own_limit: int) -> Iterator[Gauge]:
    for group in groups:
        shared = group.parent
        size = (_count(shared / "memory.max") or _count(shared / "memory.limit_in_bytes")) // 2**20
        no_memory = f"The nodes together ran out of memory. They share a limit of {size}Mi. {_FEWER}"
        if (group / "memory.oom_control").exists():
            yield partial(_count, group / "memory.failcnt"), _own_memory_message(own_limit)
            yield _OutOfMemoryEvents(group), no_memory
        for place in (place for place in (group, *group.parents) if (place / "memory.events.local").exists()):
            message = _own_memory_message(own_limit) if place == group else no_memory
            yield partial(_count, place / "memory.events.local", "oom"), message
        if most := _count(shared / "pids.max"):
            message = f"The nodes together reached their limit of {most} processes and threads. {_FEWER}"
            yield partial(_refused_processes, group), message


class Limits:
    """Compares with how things were when it was made."""

    def __init__(self, gauges: Iterator[Gauge]) -> None:
        self._gauges = [(read, read(), message) for read, message in gauges]

    @classmethod
    def of_cgroups(cls, groups: Sequence[Path], own_limit: int) -> "Limits":
        """Of a `local` node, whose limits are out of its own sight."""
        return cls(_of_cgroups(groups, own_limit))

    @classmethod
    def of(cls, machine: Machine) -> "Limits":
        if machine.cgroups:
            return cls.of_cgroups(machine.cgroups, machine.memory_limit or 0)
        if not machine.memory_limit:
            return cls(iter(()))
        name, counter = ("memory/memory.failcnt", "") if machine.cgroup == "v1" else ("memory.events.local", "oom")

        def hits() -> int:
            return _counted(read_file(machine.shell, f"/sys/fs/cgroup/{name}"), counter)

        return cls(iter([(hits, _own_memory_message(machine.memory_limit))]))

    def require_none_reached(self) -> None:
        for read, before, message in self._gauges:
            if read() > before:
                raise StagingError(message)
