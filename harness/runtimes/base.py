"""What differs between runtimes. The defaults suit one that speaks CRI."""

from pathlib import Path
from typing import NamedTuple

from ..node_ops.runtime import CRI_LINK, RuntimeClient
from ..node_ops.shell import Shell
from ..target import DOCKERSHIM_REMOVED, Target

TEMPLATES = Path(__file__).with_name("templates")


class Daemon(NamedTuple):
    argv: list[str]
    socket: str  # it is up once this exists


def own_oom_score() -> int:
    """No daemon asks for a lower score than the caller's: that needs CAP_SYS_RESOURCE."""
    return max(0, int(Path("/proc/self/oom_score_adj").read_text()))


class Runtime:
    name = "cri-o"  # as a node reports it
    process = "crio"
    sockets: tuple[str, ...] = ("/run/crio/crio.sock",)  # where to look on a node; initlab's own use the last
    speaks_cri = True

    def impossible(self, target: Target) -> str | None:
        return None

    def daemons(self, target: Target) -> dict[str, Daemon]:
        """What a `local` node runs, in starting order."""
        raise NotImplementedError

    def files(self, target: Target) -> dict[str, str]:
        """Its configuration on a `local` node, by path."""
        raise NotImplementedError

    def load_images(self, shell: Shell, archive: str | bytes) -> None:
        """`archive` is as `docker save` writes it: a path on the node, or the content."""
        raise NotImplementedError

    def kubelet_flags(self, target: Target) -> list[str]:
        remote = ["--container-runtime=remote"] if target.kubelet_release < DOCKERSHIM_REMOVED else []
        return [f"--container-runtime-endpoint=unix://{CRI_LINK}", *remote]

    def client(self, shell: Shell, socket: str, direct: str | None) -> RuntimeClient:
        """By `direct`, where this machine can open the socket there, and otherwise through the node's curl."""
        from ..node_ops.cri import CriClient
        from ..node_ops.cri_channels import CurlChannel, SocketChannel

        return CriClient(SocketChannel(direct) if direct else CurlChannel(shell, socket), shell)
