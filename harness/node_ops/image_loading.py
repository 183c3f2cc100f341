"""Give a node's runtime the images of an archive, as `docker save` writes it."""

from .shell import Shell


def load_images(shell: Shell, runtime: str, archive: str | bytes) -> None:
    """`archive` is a path on the node, or the content."""
    path, stdin = (archive, b"") if isinstance(archive, str) else (None, archive)
    if runtime == "docker":
        shell.run(["docker", "load", *([f"--input={path}"] if path else [])], stdin)
    else:
        shell.run(["ctr", "--namespace=k8s.io", "images", "import", path or "-"], stdin)
