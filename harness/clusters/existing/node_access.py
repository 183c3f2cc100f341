"""Open a way to the user's node, and find the kubelet and the runtime on it."""

import re
import subprocess
import tempfile
from contextlib import ExitStack

from ...errors import CommandError, StagingError
from ...files import bundled
from ...kube import manifests
from ...kube.api import Api, Json
from ...kube.namespace import Namespace, Placement
from ...kube.pods import Pod
from ...node_ops.remote_shells import SshShell, ssh_command
from ...node_ops.services import Systemd
from ...node_ops.shell import Shell
from ...runtimes import runtime_named
from ..access import ByPod, BySsh


def by_pod(api: Api, placement: Placement, undo: ExitStack) -> ByPod:
    namespace = Namespace(api, "agent", placement)
    undo.callback(namespace.close)
    created = namespace.create(manifests.load("node-agent.yaml", [bundled("manifests")])[0])
    return ByPod(pod_path=Pod(namespace, created["metadata"]["uid"]).wait_running().path)


def by_ssh(destination: str, undo: ExitStack) -> BySsh:
    """One connection carries all commands. It lasts as long as our end of its standard input."""
    directory = undo.enter_context(tempfile.TemporaryDirectory(prefix="initlab-"))  # a socket's path must be short
    way = BySsh(destination=destination, control_socket=f"{directory}/ssh")
    argv = [
        *ssh_command(destination, way.control_socket, "-M", "-o", "ControlPersist=no"),
        "echo initlab-uid $(id -u); cat",
    ]
    pipe = subprocess.PIPE
    try:
        master = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, start_new_session=True)
    except FileNotFoundError as error:
        raise StagingError("`ssh` is not installed.", "Install OpenSSH, or leave out --node-ssh.") from error
    undo.enter_context(master)
    undo.callback(master.terminate)
    said = ""
    while master.stdout and (line := master.stdout.readline().decode(errors="replace")):
        if line.startswith("initlab-uid "):
            way.sudo = line.split()[-1] != "0"
            break
        said += line
    else:
        raise StagingError(
            f"ssh to {destination} failed: {said.strip()}",
            f"`ssh {destination} true` must work without asking for a password or a host key.",
        )
    try:
        SshShell(destination, way.control_socket, way.sudo).run(["true"])
    except CommandError as error:
        raise StagingError(
            f"Cannot become root on {destination}: {error.output}", "Log in as root, or allow sudo with no password."
        ) from error
    return way


def require_same_machine(shell: Shell, node: Json) -> None:
    boot = shell.run(["cat", "/proc/sys/kernel/random/boot_id"]).decode().strip()
    if boot != node["status"]["nodeInfo"]["bootID"]:
        raise StagingError(
            f"The machine that --node-ssh leads to is not the node {node['metadata']['name']}.",
            "Name the node that it is with --node.",
        )


def kubelet_pid(shell: Shell) -> int | None:
    """`None` where the kubelet is part of another binary, as in k3s."""
    return min(Systemd(shell).processes(["kubelet"]).get("kubelet", ()), default=None)


def runtime_socket(shell: Shell, runtime: str, kubelet: int | None) -> str:
    candidates = list(runtime_named(runtime).sockets)
    if kubelet and runtime_named(runtime).speaks_cri:
        flags = shell.run(["cat", f"/proc/{kubelet}/cmdline"]).decode(errors="replace")
        candidates = re.findall(r"--container-runtime-endpoint[=\0](?:unix://)?([^\0]+)", flags) + candidates
    script = 'for path; do if [ -S "$path" ]; then echo "$path"; fi; done'
    for path in shell.run(["sh", "-c", script, "sh", *candidates]).decode().splitlines():
        return path
    raise StagingError(f"Found no socket of {runtime} on the node.", "Name it with --runtime-socket.")
