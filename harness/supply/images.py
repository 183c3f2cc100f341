"""Build the busybox and pause images with no registry, as one archive that every runtime loads."""

import hashlib
import io
import json
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..kube.manifests import BUSYBOX
from .architecture import architecture

PAUSE = "initlab.invalid/pause:1"

# A file is its content, a symbolic link its destination, a directory `None`.
Tree = Mapping[str, bytes | str | None]


def tree_of(directory: Path) -> dict[str, bytes | str | None]:
    return {
        str(path.relative_to(directory)): str(path.readlink())
        if path.is_symlink()
        else None
        if path.is_dir()
        else path.read_bytes()
        for path in sorted(directory.rglob("*"))
    }


def tar_of(tree: Tree) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in tree.items():
            member = tarfile.TarInfo(name)
            member.mode = 0o1777 if name == "tmp" else 0o755
            if isinstance(content, bytes):
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
                continue
            member.type = tarfile.DIRTYPE if content is None else tarfile.SYMTYPE
            member.linkname = content or ""
            tar.addfile(member)
    return buffer.getvalue()


def archive_of(images: Mapping[str, tuple[Tree, Mapping[str, object]]]) -> bytes:
    """A `docker save` archive of one-layer images, given as tag: (files, configuration)."""
    files: dict[str, bytes] = {}
    manifest = []
    for tag, (tree, settings) in images.items():
        layer = tar_of(tree)
        layer_id = hashlib.sha256(layer).hexdigest()
        config = json.dumps(
            {
                "architecture": architecture().go,
                "os": "linux",
                "config": settings,
                "rootfs": {"type": "layers", "diff_ids": [f"sha256:{layer_id}"]},
            }
        ).encode()
        config_name = f"{hashlib.sha256(config).hexdigest()}.json"
        files |= {f"{layer_id}.tar": layer, config_name: config}
        manifest.append({"Config": config_name, "RepoTags": [tag], "Layers": [f"{layer_id}.tar"]})
    return tar_of(files | {"manifest.json": json.dumps(manifest).encode()})


def without_index(archive: bytes) -> bytes:
    """Docker's containerd store saves an index of platforms that it does not hold, which old containerds refuse.

    Without it they go by manifest.json, which names this platform alone (kind issue 3795).
    """
    buffer = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(archive)) as source, tarfile.open(fileobj=buffer, mode="w") as kept:
        for member in source:
            if member.name not in ("index.json", "oci-layout"):
                kept.addfile(member, source.extractfile(member) if member.isfile() else None)
    return buffer.getvalue()


def write_archive(to: Path, busybox: Path, applets: Sequence[str], catatonit: Path) -> None:
    shell: Tree = {
        **dict.fromkeys(("bin", "etc", "tmp")),
        **{f"bin/{applet}": "busybox" for applet in applets},
        "bin/busybox": busybox.read_bytes(),
        "etc/passwd": b"root:x:0:0:root:/:/bin/sh\n",
    }
    pause: Tree = {"pause": catatonit.read_bytes()}
    to.write_bytes(
        archive_of(
            {
                BUSYBOX: (shell, {"Cmd": ["sh"], "Env": ["PATH=/usr/sbin:/usr/bin:/sbin:/bin"]}),
                PAUSE: (pause, {"Entrypoint": ["/pause", "-P"]}),
            }
        )
    )
