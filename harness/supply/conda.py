"""conda-forge's packages without conda: py-rattler reads the index and unpacks."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import StagingError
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
    import rattler
    from rattler.exceptions import GatewayError

    gateway = rattler.Gateway(cache_dir=cache.folder("conda-index"))
    try:
        answer = asyncio.run(gateway.query([CONDA.url], [rattler.Subdir(subdir)], names, recursive=False))
    except GatewayError as error:
        reason = str(error).strip().splitlines()[-1].strip()
        raise CONDA.unreachable(f"{CONDA.url}/{subdir}/repodata.json", reason) from error
    found: dict[str, dict[str, Package]] = {}
    for record in sorted((each for records in answer for each in records), key=lambda r: r.build_number):
        if record.sha256 and record.size:
            package = Package(f"{subdir}/{record.file_name}", record.sha256.hex(), record.size)
            found.setdefault(str(record.version), {})[record.name.normalized] = package
    return found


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
