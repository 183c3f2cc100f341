"""The official Kubernetes release downloads, for versions that conda-forge lacks."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import StagingError
from .architecture import architecture
from .download import download, read
from .mirrors import RELEASES
from .progress import fetching

VERSION = r"\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)\.\d+)?"


def _first_word(path: str, pattern: str) -> str:
    text = read(RELEASES, path).decode(errors="replace")
    found = re.match(rf"\s*v?({pattern})(\s|$)", text)
    if not found:
        raise StagingError(f"{path} on the release mirror holds {text[:60]!r}.", f"Check {RELEASES.variable}.")
    return found[1]


def newest(minor: str | None) -> str:
    """The newest stable release of a minor such as `1.27`, or of all."""
    return _first_word(f"release/stable-{minor}.txt" if minor else "release/stable.txt", VERSION)


def _path(version: str, program: str) -> str:
    return f"release/v{version}/bin/linux/{architecture().go}/{program}"


def checksum(version: str, program: str) -> str:
    return _first_word(f"{_path(version, program)}.sha256", "[0-9a-f]{64}")


def install(what: str, version: str, programs: Sequence[str], into: Path) -> None:
    with fetching(what, None) as advance:
        for name in programs:
            download(RELEASES, _path(version, name), into / name, checksum(version, name), advance).chmod(0o755)
