"""Unpack Debian packages into a directory, on any Linux: no apt, no dpkg, no maintainer scripts.

Checksums chain from the suite's Release file through the package index to each package.
The suite is pinned and versions are not, because old versions leave the mirrors.
"""

import io
import lzma
import re
import shutil
import tarfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..errors import StagingError
from .architecture import architecture
from .download import download, read
from .mirrors import DEBIAN
from .progress import fetching

Stanza = dict[str, str]

_FIELD = re.compile(r"^(Package|Depends|Pre-Depends|Filename|Size|SHA256): (.*)$", re.MULTILINE)
_DEAD_WEIGHT = re.compile(r"\./usr/share/(doc|man|info|locale|lintian|bash-completion)/")


def _index(suite: str) -> dict[str, str]:
    name = f"main/binary-{architecture().go}/Packages.xz"
    release = read(DEBIAN, f"dists/{suite}/InRelease").decode(errors="replace")
    listed = re.search(rf"^ ([0-9a-f]{{64}}) +\d+ {re.escape(name)}$", release, re.MULTILINE)
    if not listed:
        raise StagingError(f"The Debian mirror lists no {name} for {suite}.", f"Check {DEBIAN.variable}.")
    text = lzma.decompress(read(DEBIAN, f"dists/{suite}/{name}", listed[1])).decode()
    return {stanza.partition("\n")[0].removeprefix("Package: "): stanza for stanza in text.split("\n\n")}


def closure(index: dict[str, str], names: Iterable[str], follow: Callable[[str], bool]) -> list[Stanza]:
    """The named packages and those of their dependencies that `follow` accepts."""
    chosen: dict[str, Stanza] = {}
    queue = list(names)
    while queue:
        name = queue.pop()
        if name in chosen:
            continue
        if name not in index:
            raise StagingError(f"The Debian mirror has no package {name}.", f"Check {DEBIAN.variable}.")
        stanza = chosen[name] = dict(_FIELD.findall(index[name]))
        needs = f"{stanza.get('Pre-Depends', '')},{stanza.get('Depends', '')}"
        first_choices = re.findall(r"(?:^|,)\s*([a-z0-9][a-z0-9+.-]+)", needs)
        queue += [need for need in first_choices if need in index and follow(need)]
    return list(chosen.values())


def unpack(package: Path, into: Path) -> None:
    """Extract a .deb, which is an `ar` archive around a tar file, without ever writing outside `into`."""
    with package.open("rb") as archive:
        archive.seek(len("!<arch>\n"))
        while not (header := archive.read(60)).startswith(b"data.tar"):
            size = int(header[48:58])
            archive.seek(size + size % 2, io.SEEK_CUR)
        with tarfile.open(fileobj=archive, mode="r|*", bufsize=1 << 16) as tar:
            for member in tar:
                if not _DEAD_WEIGHT.match(member.name):
                    _extract(tar, member, into.resolve())


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, into: Path) -> None:
    # tarfile's own filters came with Python 3.11.4, and Debian 12 ships 3.11.2.
    def inside(name: str) -> Path:
        if not (into / name).resolve().is_relative_to(into):
            raise StagingError(f"A Debian package tries to write outside its directory: {name}")
        return into / name

    path = inside(member.name)
    if member.isdir():
        path.mkdir(parents=True, exist_ok=True)
    elif member.issym():
        path.symlink_to(member.linkname)
    elif member.islnk():
        path.hardlink_to(inside(member.linkname))
    elif content := tar.extractfile(member):
        with path.open("wb") as file:
            shutil.copyfileobj(content, file, 1 << 20)
        path.chmod(member.mode & 0o755)


def install(what: str, suite: str, names: Iterable[str], into: Path, scratch: Path) -> None:
    """Unpack the named packages and the shared libraries that they need."""
    packages = closure(_index(suite), names, lambda name: bool(re.match(r"z?lib", name)))
    with fetching(what, sum(int(each["Size"]) for each in packages)) as advance, ThreadPoolExecutor(4) as pool:

        def fetch(package: Stanza) -> Path:
            to = scratch / Path(package["Filename"]).name
            return download(DEBIAN, package["Filename"], to, package["SHA256"], advance)

        for archive in pool.map(fetch, packages):
            unpack(archive, into)
