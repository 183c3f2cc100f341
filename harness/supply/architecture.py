"""This machine's CPU, as each download source spells it."""

import platform
import sys
from typing import NamedTuple

from ..errors import StagingError


class Architecture(NamedTuple):
    go: str  # Kubernetes, Debian and image manifests agree on these two
    conda: str
    elf: int


_AMD64, _ARM64 = Architecture("amd64", "linux-64", 62), Architecture("arm64", "linux-aarch64", 183)
_BY_MACHINE = {"x86_64": _AMD64, "amd64": _AMD64, "aarch64": _ARM64, "arm64": _ARM64}


def architecture() -> Architecture:
    machine = platform.machine().lower()
    if machine not in _BY_MACHINE:
        raise StagingError(f"initlab has no binaries for {machine}.", "Use an x86-64 or ARM64 machine.")
    return _BY_MACHINE[machine]


def host_subdir() -> str:
    """conda's name for this machine. Nodes always run Linux, but kind runs here."""
    if sys.platform == "darwin":
        return "osx-arm64" if architecture() is _ARM64 else "osx-64"
    return architecture().conda
