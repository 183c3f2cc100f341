"""CRI-O's official release bundles: static binaries, in one archive for each release."""

import shutil
import tarfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from ..errors import StagingError
from . import cache
from .architecture import architecture
from .download import NotFound, download, first_word
from .mirrors import CRIO
from .progress import fetching

_NEEDED = ("crio", "pinns")


def _newest(minor: str) -> str:
    try:
        return first_word(CRIO, f"latest-{minor}.txt", r"\d+\.\d+\.\d+")
    except NotFound as error:
        raise StagingError(
            f"CRI-O {minor} is not available. {str(error).splitlines()[0]}",
            f"Use another --kube, or your own build with --runtime-dir. Check {CRIO.variable}, if it is set.",
        ) from error


def _unpack(archive: Path, names: Collection[str], into: Path) -> None:
    with tarfile.open(archive, "r|gz") as tar:
        for member in tar:
            path = PurePosixPath(member.name)
            name = path.name.removeprefix("crio-")  # some releases have crio-conmon, crio-runc and so on
            if path.parent.name == "bin" and name in names and member.isfile() and (content := tar.extractfile(member)):
                with (into / name).open("wb") as file:
                    shutil.copyfileobj(content, file)
                (into / name).chmod(0o755)


def bundle(minor: str, names: Collection[str]) -> Path:
    """A directory with those of `names` that the minor's newest bundle had when it was first asked for."""

    def build(into: Path, scratch: Path) -> None:
        version = _newest(minor)
        path = f"artifacts/cri-o.{architecture().go}.v{version}.tar.gz"
        with fetching(f"CRI-O {version}", None) as advance:
            sha256 = first_word(CRIO, f"{path}.sha256sum", "[0-9a-f]{64}")
            archive = download(CRIO, path, scratch / "bundle", sha256, advance)
        try:
            _unpack(archive, names, into)
        except tarfile.TarError as error:
            raise StagingError(f"{path} is not a CRI-O bundle: {error}.", f"Check {CRIO.variable}.") from error
        for name in (name for name in _NEEDED if not (into / name).exists()):
            raise StagingError(f"{path} is not a CRI-O bundle: it has no bin/{name}.", f"Check {CRIO.variable}.")

    return cache.entry(f"cri-o-{minor}-{architecture().go}", build, _NEEDED)
