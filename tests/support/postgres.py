"""An image of Debian's PostgreSQL. It stands for the official one, which needs a registry."""

import shutil

from initlab.supply import cache, debian, images, node_files


def _build(into, scratch):
    root = scratch / "root"
    packages = ["postgresql-15", "postgresql-client-15", "dash", "coreutils", "tzdata", "curl"]
    debian.install("PostgreSQL", node_files.SUITE, packages, root, scratch)
    for unused in [*root.glob("usr/lib/*/libLLVM*"), *root.glob("usr/lib/*/libz3*")]:
        unused.unlink()
    shutil.rmtree(root / "usr/lib/postgresql/15/lib/bitcode", ignore_errors=True)
    tree = images.tree_of(root) | {"tmp": None, "etc/passwd": b"root:x:0:0::/:\npostgres:x:999:999::/tmp:/bin/sh\n"}
    settings = {"Env": ["PATH=/usr/lib/postgresql/15/bin:/usr/bin:/bin"]}
    (into / "image.tar").write_bytes(images.archive_of({"postgres:15": (tree, settings)}))


def postgres_image():
    return cache.entry("test-postgres", _build) / "image.tar"
