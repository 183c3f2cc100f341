"""Get a workload's images on the host's side, as archives for a node that has no route out."""

import json
import tarfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ..clusters.kind import engine
from ..errors import CommandError, StagingError, UsageError
from ..kube.manifests import BUSYBOX, long_name
from ..node_ops.shell import run_here
from ..supply import binaries
from ..supply.architecture import architecture

# Enough for a registry to say whether it has the image. Only then does the download begin.
_ANSWER_SECONDS = 15
_DOWNLOAD_SECONDS = 1800


def swaps(pairs: Iterable[str]) -> dict[str, str]:
    found = {}
    for pair in pairs:
        old, _, new = (each.strip() for each in pair.partition("="))
        if not (old and new):
            raise UsageError(f"--image cannot take {pair!r}.", "Write it like --image shop/app:2=busybox:1.35.")
        found[long_name(old)] = new
    return found


def tags_in(archive: Path) -> list[str]:
    try:
        with tarfile.open(archive, "r:") as tar:
            listing = tar.extractfile("manifest.json")
            images = json.load(listing) if listing else []
        return [tag for image in images for tag in image.get("RepoTags") or []]
    except OSError as error:
        raise UsageError(f"Cannot read {archive}: {error.strerror}.", "Check --image-archive.") from error
    except (tarfile.TarError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise UsageError(
            f"{archive} is no image archive, or it is compressed or cut short.",
            "Make one with `docker save -o FILE IMAGE`, `podman save` or `crane pull`.",
        ) from error


def _from_engine(image: str, archive: Path) -> bool:
    """`docker save` drops the name of an image that was asked for by digest."""
    with suppress(StagingError):  # there is no engine
        if "@" not in image and engine.has_image(image):
            save = ["docker", f"--host=unix://{engine.socket_path()}", "save", f"--output={archive}", "--", image]
            run_here(save, timeout=_DOWNLOAD_SECONDS)
            return True
    return False


def _from_registry(image: str, archive: Path) -> None:
    """crane knows the user's Docker logins, proxy and certificates."""
    crane = [str(binaries.tool("crane", "crane")), f"--platform=linux/{architecture().go}"]
    try:
        run_here([*crane, "manifest", "--", image], timeout=_ANSWER_SECONDS)
        run_here([*crane, "pull", "--", image, str(archive)], timeout=_DOWNLOAD_SECONDS)
    except CommandError as error:
        raise StagingError(
            f"The image {image} cannot be had: {error.output.splitlines()[-1].removeprefix('Error: ')[:400]}",
            f"Log in with `docker login`, give --image-archive FILE, or swap it with --image {image}=OTHER.",
        ) from error


def gather(
    images: Iterable[str], given: Sequence[Path], scratch: Path, say: Callable[[str], None]
) -> tuple[list[Path], dict[str, str]]:
    """The archives to load, and for each image the name that it has in them."""
    archives = list(given)
    names = {long_name(tag): tag for tag in (BUSYBOX, *(tag for archive in given for tag in tags_in(archive)))}
    for image in images:
        if long_name(image) not in names:
            archives.append(archive := scratch / f"{len(archives)}.tar")
            if _from_engine(image, archive):
                say(f"Took {image} from the Docker engine.")
            else:
                _from_registry(image, archive)
                say(f"Pulled {image}.")
            names[long_name(image)] = tags_in(archive)[0]
    return archives, names
