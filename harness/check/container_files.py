"""Where on the node a running container keeps what it writes outside its pod's volumes."""

from pathlib import PurePosixPath

from ..kube.api import Json
from ..node_ops.shell import Shell

# Prints the root of one of its processes, the upper layer of that root if it is an overlay, and its mounts.
_SCRIPT = r"""
for cgroup in $(grep -ls "$1" /proc/[0-9]*/cgroup); do
    process=${cgroup%/cgroup}
    [ -d "$process/root/" ] && [ ! "$process/root/" -ef / ] && mounts=$(cat "$process/mountinfo") || continue
    upper=$(printf '%s\n' "$mounts" | sed -n 's|^[^ ]* [^ ]* [^ ]* [^ ]* / .* - overlay .*upperdir=\([^,]*\).*|\1|p')
    [ -d "$upper" ] || upper=$process/root/
    printf '%s\n' "$process/root" "$upper" "$mounts"
    exit
done
"""
_OF_THE_RUNTIME = ("/proc", "/sys", "/dev", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf")


def places_outside_volumes(shell: Shell, container: Json, container_id: str) -> dict[str, str]:
    """By path in the container: its writable layer, and each VOLUME of its image. Empty if it has just ended."""
    if not (lines := shell.run(["sh", "-c", _SCRIPT, "sh", container_id]).decode(errors="replace").splitlines()):
        return {}
    root, upper, *mounts = lines
    known = [*_OF_THE_RUNTIME, *(each["mountPath"] for each in container.get("volumeMounts", []))]
    writable = (fields[4] for fields in map(str.split, mounts) if fields[5].startswith("rw") and "\\" not in fields[4])
    further = (path for path in writable if not any(map(PurePosixPath(path).is_relative_to, known)))
    return {path: root + path for path in further} | {"/": upper}
