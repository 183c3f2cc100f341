"""conda-forge's packages without conda: py-rattler reads the index and unpacks."""

import errno
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import StagingError
from ..node_ops.shell import run_here
from . import cache
from .download import download
from .mirrors import CONDA
from .progress import fetching


class Package(NamedTuple):
    path: str
    sha256: str
    size: int


def _rattler(*call: str) -> Any:
    argv = [sys.executable, "-P", "-m", f"{__package__}.rattler_calls"]
    answer = json.loads(run_here(argv, json.dumps(call).encode(), timeout=900))
    if os.strerror(errno.ENOSPC) in answer.get("error", ""):
        raise OSError(errno.ENOSPC, answer["error"], str(cache.location()))
    return answer


def index(names: Sequence[str], subdir: str) -> dict[str, dict[str, Package]]:
    """The newest build of each package, by version and then by name."""
    answer = _rattler("index", CONDA.url, subdir, str(cache.directory("conda-index")), *names)
    if "error" in answer:
        raise CONDA.unreachable(f"{CONDA.url}/{subdir}/repodata.json", answer["error"])
    return from_json(answer["packages"])


def from_json(stored: dict[str, dict[str, Any]]) -> dict[str, dict[str, Package]]:
    return {version: {name: Package(*each) for name, each in parts.items()} for version, parts in stored.items()}


def install(what: str, packages: Sequence[Package], names: Sequence[str], into: Path, scratch: Path) -> None:
    """Download `packages` and move the named binaries from their `bin` directories to `into`."""
    with fetching(what, sum(package.size for package in packages)) as advance:
        for package in packages:
            archive = download(CONDA, package.path, scratch / Path(package.path).name, package.sha256, advance)
            _unpack(archive, names, into)
            archive.unlink()
    if missing := [name for name in names if not (into / name).exists()]:
        raise StagingError(f"The packages of {what} hold no {', '.join(missing)}.", "Choose another version.")


def _unpack(archive: Path, names: Sequence[str], into: Path) -> None:
    with tempfile.TemporaryDirectory(dir=archive.parent) as directory:
        if error := _rattler("unpack", str(archive), directory).get("error"):
            raise StagingError(f"Cannot unpack {archive.name}: {error}", "Check that the cache's disk has room.")
        for binary in (Path(directory, "bin", name) for name in names):
            if binary.is_file() and not binary.is_symlink():
                binary.rename(into / binary.name).chmod(0o755)
