"""The official Kubernetes release downloads, for versions that conda-forge lacks."""

from collections.abc import Sequence
from pathlib import Path

from .architecture import architecture
from .download import download, first_word
from .mirrors import RELEASES
from .progress import fetching

VERSION = r"\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)\.\d+)?"


def newest(minor: str | None) -> str:
    """The newest stable release of a minor such as `1.27`, or of all."""
    return first_word(RELEASES, f"release/stable-{minor}.txt" if minor else "release/stable.txt", VERSION)


def _path(version: str, binary: str) -> str:
    return f"release/v{version}/bin/linux/{architecture().go}/{binary}"


def checksum(version: str, binary: str) -> str:
    return first_word(RELEASES, f"{_path(version, binary)}.sha256", "[0-9a-f]{64}")


def install(what: str, version: str, names: Sequence[str], into: Path) -> None:
    with fetching(what, None) as advance:
        for name in names:
            download(RELEASES, _path(version, name), into / name, checksum(version, name), advance).chmod(0o755)
