"""Get a workload's images on the host's side, as archives for a node that has no route out."""

import json
import os
import tarfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..clusters.kind import engine
from ..errors import CommandError, StagingError, UsageError
from ..kube.manifests import BUSYBOX, long_name
from ..node_ops.shell import run_here
from ..supply import binaries
from ..supply.architecture import architecture
from .inputs import Application

# Enough for a registry to say whether it has the image. Only then does the download begin.
_ANSWER_SECONDS = 15
_DOWNLOAD_SECONDS = 1800

_CRANE_TAG = b"i-was-a-digest"
_HUB_MIRROR = "INITLAB_DOCKER_HUB_MIRROR"
_STAND_IN = (
    f"The real {BUSYBOX} is not available, so initlab's own, from Debian's busybox, stands in. It has no `nc -z`."
)


def swap(application: Application, pairs: Iterable[str]) -> str | None:
    """Carry out --image. Returns what replaces busybox, which initlab's own containers need too."""
    used = {long_name(container["image"]) for workload in application.workloads for container in workload.containers}
    swaps = {}
    for pair in pairs:
        old, _, new = (each.strip() for each in pair.partition("="))
        if not (old and new):
            raise UsageError(f"--image cannot take {pair!r}.", "Write it like --image shop/app:2=busybox:1.35.")
        if long_name(old) not in {*used, long_name(BUSYBOX)}:
            raise UsageError(f"--image names {old}, which no workload uses.", "Write OLD as the manifest has it.")
        swaps[long_name(old)] = new
    rename(application, swaps)
    return swaps.get(long_name(BUSYBOX))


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


def _tag_by_digest(archive: Path, digest: str) -> None:
    """crane gives one tag to every image that is pulled by digest. The new one is as long, so it fits in its place."""
    with tarfile.open(archive, "r:") as tar:
        member = tar.getmember("manifest.json")
    with archive.open("r+b") as file:
        file.seek(member.offset_data)
        listing = file.read(member.size).replace(_CRANE_TAG, digest.encode()[: len(_CRANE_TAG)])
        file.seek(member.offset_data)
        file.write(listing)


def _from_registry(image: str, archive: Path) -> None:
    """crane knows the user's Docker logins, proxy and certificates."""
    crane = [str(binaries.tool("crane", "crane")), f"--platform=linux/{architecture().go}"]
    registry, _, path = image.partition("/")
    if registry == "docker.io" and (mirror := os.environ.get(_HUB_MIRROR, "").strip()):
        image = f"{mirror.split('://')[-1].rstrip('/')}/{path}"
    run_here([*crane, "manifest", "--", image], timeout=_ANSWER_SECONDS)
    run_here([*crane, "pull", "--", image, str(archive)], timeout=_DOWNLOAD_SECONDS)
    if "@" in image:
        _tag_by_digest(archive, image.rpartition(":")[2])


def _fetch(image: str, archive: Path, say: Callable[[str], None]) -> str | None:
    """Why the image is not available, if it is not."""
    try:
        if _from_engine(image, archive):
            say(f"Took {image} from the Docker engine.")
        else:
            _from_registry(image, archive)
            say(f"Pulled {image}.")
    except StagingError as error:
        said = error.output if isinstance(error, CommandError) else str(error).partition("\n")[0]
        return said.rpartition("\n")[2].removeprefix("Error: ")[:400]
    return None


def rename(application: Application, names: Mapping[str, str], **fields: str) -> None:
    """`names` goes by the long form of each old name. `fields` are set on the containers that it covers."""
    for container in (each for workload in application.workloads for each in workload.containers):
        if new := names.get(long_name(container["image"])):
            container.update(image=new, **fields)


def gather(application: Application, given: Sequence[Path], scratch: Path, say: Callable[[str], None]) -> list[Path]:
    """The archives to load. The application is given the names that its images have in them.

    A workload whose image is not available is given that as an obstacle.
    """
    names = {long_name(tag): tag for archive in given for tag in tags_in(archive)}
    wanted = {image: scratch / f"{number}.tar" for number, image in enumerate(application.images) if image not in names}
    with ThreadPoolExecutor(4) as pool:
        failures = dict(zip(wanted, pool.map(partial(_fetch, say=say), wanted, wanted.values()), strict=True))
    fetched = {image: archive for image, archive in wanted.items() if failures[image] is None}
    names |= {image: tags_in(archive)[0] for image, archive in fetched.items()}
    for workload in application.workloads:
        for image in dict.fromkeys(long_name(container["image"]) for container in workload.containers):
            if failures.get(image) is not None and image == long_name(BUSYBOX):
                workload.notes.append(_STAND_IN)
            elif failures.get(image) is not None:
                workload.obstacles.append(f"The image {image} is not available: {failures[image]}")
    if all(workload.obstacles for workload in application.checked):
        raise StagingError(
            "\n".join(dict.fromkeys(why for workload in application.checked for why in workload.obstacles)),
            "Log in with `docker login`, give --image-archive FILE, or swap an image with --image OLD=NEW.",
        )
    rename(application, {long_name(BUSYBOX): BUSYBOX} | names, imagePullPolicy="Never")
    return [*given, *fetched.values()]
