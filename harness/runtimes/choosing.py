"""From --runtime, --oci-runtime and --runtime-dir to the fields of each target."""

import hashlib
from pathlib import Path
from typing import Any

from ..errors import UsageError, did_you_mean
from ..request import Request, words
from ..supply import cache, own_binaries
from ..target import OCI_RUNTIMES, RuntimeDir
from . import RUNTIMES
from .base import Runtime

NAMES = [name + suffix for name, each in RUNTIMES.items() for suffix in ("", *(f"@{s}" for s in each.series))]

_BUILD_IT = "Name the directory that its build writes binaries to, such as bin."


def _require_known(what: str, typed: list[str], known: list[str]) -> list[str]:
    for name in (name for name in typed if name not in known):
        raise UsageError(f"There is no {what} {name!r}.", f"{did_you_mean(name, known)}Choose from {', '.join(known)}.")
    return typed


def _binaries_in(directory: Path) -> dict[str, Path]:
    names = [name for each in RUNTIMES.values() for name in (each.process, *each.helpers)] + list(OCI_RUNTIMES)
    found = {
        name: place / name for place in (directory / "bin", directory) for name in names if (place / name).is_file()
    }
    if not found:
        raise UsageError(f"{directory} has none of {', '.join(dict.fromkeys(names))}.", _BUILD_IT)
    for path in found.values():
        own_binaries.require_binary(path, path.name, _BUILD_IT)
    return found


def _series(runtime: Runtime, daemon: Path) -> str | None:
    """So that the parts which the directory lacks come from the same series, if Debian has it."""
    version = own_binaries.runtime_version(daemon) if runtime.series else ""
    return next((each for each in runtime.series if version.startswith(f"{each}.")), None)


def _own(directory: Path, typed: list[str], oci: list[str]) -> tuple[RuntimeDir, list[str], list[str]]:
    """The directory, with the runtimes and the low-level runtimes that go with it."""
    found = _binaries_in(directory)
    # Docker's build may hold a containerd too, so the runtime that uses the most of these binaries is meant.
    daemons = [each for each in RUNTIMES.values() if each.process in found]
    if meant := max(daemons, key=lambda each: len(found.keys() & {each.process, *each.helpers}), default=None):
        series = _series(meant, found[meant.process])
        inferred = f"{meant.name}@{series}" if series else meant.name
        typed = [inferred if name == meant.name else name for name in typed or [meant.name]]
    elif not oci and "runc" not in found and "crun" in found:
        oci = ["crun"]
    for name in typed or ["containerd"]:
        runtime = RUNTIMES[name.partition("@")[0]]
        used = {runtime.process, *runtime.helpers, *(oci or OCI_RUNTIMES[:1])}
        if not found.keys() & used or (meant and meant.process not in used):
            raise UsageError(
                f"{directory} has {', '.join(found)}, which {name} with {' or '.join(oci or ['runc'])} would not run.",
                "Leave out --runtime-dir, or change --runtime or --oci-runtime.",
            )
    digest = hashlib.sha256("".join(f"{cache.sha256(found[name])}  {name}\n" for name in sorted(found)).encode())
    binaries = {name: str(path.resolve()) for name, path in found.items()}
    return RuntimeDir(path=str(directory), binaries=binaries, sha256=digest.hexdigest()), typed, oci


def choices(request: Request) -> list[dict[str, Any]]:
    """For each runtime that was asked for, the fields in which its targets differ from the provider's own."""
    typed = _require_known("runtime", words(request.runtime), NAMES)
    oci = _require_known("low-level runtime", words(request.oci_runtime), list(OCI_RUNTIMES))
    own = None
    if request.runtime_dir is not None:
        own, typed, oci = _own(Path(request.runtime_dir).expanduser().resolve(), typed, oci)
    parted = (name.partition("@") for name in dict.fromkeys(typed))
    runtimes = [{"runtime": name, "runtime_series": series or None} for name, _, series in parted] or [{}]
    return [each | {"oci_runtime": low, "runtime_dir": own} for each in runtimes for low in oci or OCI_RUNTIMES[:1]]
