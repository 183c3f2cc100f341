"""conda-forge's packages without conda: py-rattler reads the index and unpacks."""

import asyncio
import json
import sys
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


def index(names: Sequence[str], subdir: str) -> dict[str, dict[str, Package]]:
    """The newest build of each package, by version and then by name."""
    argv = [sys.executable, "-P", "-m", f"{__package__}.conda_index", subdir, str(cache.folder("conda-index")), *names]
    answer = json.loads(run_here(argv, f"{CONDA.url}\n".encode(), timeout=900))
    if "error" in answer:
        raise CONDA.unreachable(f"{CONDA.url}/{subdir}/repodata.json", answer["error"])
    return from_json(answer["packages"])


def from_json(stored: dict[str, dict[str, Any]]) -> dict[str, dict[str, Package]]:
    return {version: {name: Package(*each) for name, each in parts.items()} for version, parts in stored.items()}


def install(what: str, packages: Sequence[Package], programs: Sequence[str], into: Path, scratch: Path) -> None:
    """Download `packages` and move the named programs from their `bin` folders to `into`."""
    with fetching(what, sum(package.size for package in packages)) as advance:
        for package in packages:
            archive = download(CONDA, package.path, scratch / Path(package.path).name, package.sha256, advance)
            asyncio.run(_unpack(archive, programs, into))
            archive.unlink()
    if missing := [name for name in programs if not (into / name).exists()]:
        raise StagingError(f"The packages of {what} hold no {', '.join(missing)}.", "Choose another version.")


async def _unpack(archive: Path, programs: Sequence[str], into: Path) -> None:
    from rattler.package_streaming import PackageArchive

    wanted = {f"bin/{name}": into / name for name in programs}
    async for member in (await PackageArchive.from_path(archive)).stream("pkg"):
        if member.is_file and (path := wanted.get(member.name)):
            path.write_bytes(await member.read())
            path.chmod(0o755)
