"""Check the user's own binaries before any cluster starts with them."""

import mmap
import re
import sys
from pathlib import Path

from ..errors import StagingError, UsageError
from ..node_ops.shell import run_here
from ..target import KubeletBinary
from . import cache
from .architecture import architecture
from .binaries import CLUSTER_BINARIES

_BUILD_IT = "Name a Linux build, such as _output/bin/kubelet after `make` in the Kubernetes source."


def require_binary(path: Path, name: str, fix: str, holding: bytes = b"") -> None:
    try:
        with path.open("rb") as file:
            header = file.read(20)
            if not header.startswith(b"\x7fELF"):
                raise UsageError(f"{path} is no {name}: it is not a Linux binary.", fix)
            if int.from_bytes(header[18:20], "little") != architecture().elf:
                raise UsageError(f"{path} is built for another architecture.", f"Build it for {architecture().go}.")
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                if content.find(holding) < 0:
                    raise UsageError(f"{path} is no {name}: it is some other binary.", fix)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.", fix) from error
    if not path.stat().st_mode & 0o100:
        raise UsageError(f"{path} is not executable.", "Run `chmod +x` on it.")


def _require_binary(path: Path, name: str) -> None:
    # Go keeps the names of a binary's functions, even in a stripped binary.
    require_binary(path, name, _BUILD_IT, f"/cmd/{name}/app.".encode())


def _version(path: Path, pattern: str) -> str | None:
    if sys.platform != "linux":
        return None
    try:
        said = run_here([str(path), "--version"], timeout=30).decode(errors="replace")
    except (StagingError, OSError) as error:
        raise UsageError(f"{path} does not run: {error}", "It may be cut short. Copy or build it again.") from error
    found = re.search(pattern, said)
    return found[1] if found else None


def _claimed_version(path: Path) -> str | None:
    return _version(path, r"^Kubernetes v([1-9]\d*\.\d+\.\d+\S*)")  # a plain `go build` claims v0.0.0


def runtime_version(path: Path) -> str:
    return _version(path, r" v?(\d+\.\d+\.\d+)") or ""


def kubelet(path: Path, presumed_version: str) -> KubeletBinary:
    path = path.expanduser().resolve()
    _require_binary(path, "kubelet")
    version = _claimed_version(path) or presumed_version
    return KubeletBinary(path=str(path), version=version, sha256=cache.sha256(path))


def directory_version(directory: Path) -> str:
    """The version of a directory that holds all the binaries of a cluster."""
    if missing := [name for name in CLUSTER_BINARIES if not (directory / name).is_file()]:
        raise UsageError(
            f"{directory} lacks {', '.join(missing)}.",
            "--kube-dir takes a directory such as _output/bin of a source build, or kubernetes/server/bin.",
        )
    for name in CLUSTER_BINARIES:
        _require_binary(directory / name, name)
    version = _claimed_version(directory / "kube-apiserver")
    if version is None:
        raise UsageError(f"The binaries in {directory} have no version.", "Build them with `make`, not `go build`.")
    return version
