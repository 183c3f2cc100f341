"""A qemu guest with cgroup v2 and systemd, in which tests run commands. ACCEL=kvm speeds it up.

Its root is an overlay on this machine's, so it has the same files, and what it writes is lost. The exception is one
shared directory, which has the same path on both sides. It has no network.
"""

import itertools
import os
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from shlex import quote

from initlab.clusters.local.syscalls import die_with_parent
from initlab.supply import cache, debian, node_files
from initlab.waiting import wait_until
from support.command import INITLAB, Ran, environment

SYSTEMD = Path("/lib/systemd/systemd")

# Only whoever boots a kernel can set its command line. A file or a variable could be on any machine.
MARK = "initlab.test_guest=1"
KERNEL_COMMAND_LINE = Path("/proc/cmdline")

# An emulated CPU is about ten times slower.
SLOW = "--timeout-scale=4"
STOCK_HEARTBEAT = "--kubelet-config=nodeStatusUpdateFrequency=10s"

_SUITE = "trixie"
_FASTER = "mitigations=off init_on_alloc=0 highres=off preempt=none norandmaps psi=0 audit=0 apparmor=0"
_CACHE = "/run/cache"
_MODULES = ("9pnet_virtio", "9p", "overlay", "bridge", "veth")
_THEIR_DEPENDENCIES = ("9pnet", "netfs", "stp", "llc")
_INIT = """#!/bin/busybox sh
set -e
/bin/busybox --install -s /bin
mkdir -p /proc /host /scratch /new
mount -t proc proc /proc
depmod
for module in {modules}; do modprobe $module; done
mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
mount -t tmpfs tmpfs /scratch
mkdir /scratch/upper /scratch/work
mount -t overlay -o lowerdir=/host,upperdir=/scratch/upper,workdir=/scratch/work overlay /new
mkdir -p /new/{shared} /new/guest
mount -t 9p -o trans=virtio,msize=512000 shared /new/{shared}
cp /jobs.service /jobs.sh /new/guest
rm -f /new/.dockerenv
ip link set lo up
SYSTEMD_UNIT_PATH=/guest exec switch_root /new {systemd} --unit=jobs.service
"""
# A switch between processes is slow to emulate. Every job inherits the last two settings, which make it rarer.
_SERVICE = """[Unit]
DefaultDependencies=no
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate

[Service]
Type=oneshot
ExecStart=/bin/sh /guest/jobs.sh
TasksMax=infinity
CPUSchedulingPolicy=batch
TimerSlackNSec=4ms
"""
# Each line on the second serial port is the number of a job. A shell would start it with Ctrl-C ignored.
_JOBS = """set -e
mkdir {cache}
ln -s {downloads} {cache}
cd {shared}
exec < /dev/ttyS1
touch jobs/ready
while read -r number; do
    job=jobs/$number
    (
        set +e
        env --default-signal setsid sh $job/script < /dev/null > $job/out 2> $job/err
        echo $? > $job/status
    ) &
done
"""


def in_guest():
    return KERNEL_COMMAND_LINE.exists() and MARK in KERNEL_COMMAND_LINE.read_text().split()


def _build_kernel(into, scratch):
    index = debian._index(_SUITE)
    name = debian.closure(index, ["linux-image-amd64"], lambda _: False)[0]["Depends"].split()[0]
    package = debian.closure(index, [name], lambda _: False)[0]
    debian.unpack(debian.download(debian.DEBIAN, package["Filename"], scratch / "deb", package["SHA256"], int), scratch)
    shutil.move(next(scratch.glob("boot/vmlinuz-*")), into / "vmlinuz")
    modules = next(scratch.glob("usr/lib/modules/*"))
    (kept := into / "lib/modules" / modules.name).mkdir(parents=True)
    for name in (*_MODULES, *_THEIR_DEPENDENCIES):
        shutil.move(next(modules.rglob(f"{name}.ko.xz")), kept)


def _initramfs(kernel, directory, shared):
    tree = directory / "initramfs"
    shutil.copytree(kernel / "lib", tree / "lib")
    (tree / "bin").mkdir()
    busybox = shutil.copy(node_files.node_files() / "bin/busybox", tree / "bin")
    (tree / "init").write_text(_INIT.format(modules=" ".join(_MODULES), systemd=SYSTEMD, shared=quote(str(shared))))
    (tree / "init").chmod(0o755)
    (tree / "jobs.service").write_text(_SERVICE)
    downloads = shlex.join(str(cache.directory(name)) for name in ("store", "catalog"))
    (tree / "jobs.sh").write_text(_JOBS.format(cache=_CACHE, downloads=downloads, shared=quote(str(shared))))
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    with (directory / "initrd").open("wb") as archive:
        subprocess.run(
            [busybox, "cpio", "-o", "-H", "newc"], input=names.encode(), stdout=archive, cwd=tree, check=True
        )
    return directory / "initrd"


class Job:
    """A command that was started in the guest, as a process group of its own."""

    def __init__(self, guest, directory):
        self._guest, self._directory = guest, directory

    def _read(self, name):
        path = self._directory / name
        return path.read_text(errors="replace") if path.exists() else ""

    def ended(self):
        return bool(self._read("status"))

    def first_line(self):
        self._guest.wait(lambda: "\n" in self._read("out") or self.ended(), f"output in {self._directory}")
        assert not self.ended(), self._read("err")
        return self._read("out").splitlines()[0]

    def signal(self, number):
        self._guest.run(["sh", "-c", f"kill -{int(number)} -{int(self._read('pid'))}"]).expect(0)

    def wait(self):
        self._guest.wait(self.ended, f"the end of {self._directory}")
        return Ran(int(self._read("status")), self._read("out"), self._read("err"))


class Guest:
    def __init__(self, qemu, shared):
        self.shared = shared
        self._qemu, self._numbers = qemu, itertools.count(1)

    def wait(self, probe, what, interval=0.2):
        def while_alive():
            assert self._qemu.poll() is None, (self.shared.parent / "console.log").read_text(errors="replace")
            return probe()

        return wait_until(while_alive, what, 3600, interval)

    def start(self, argv, env=None):
        """Of this machine's variables, the command gets only those that say where programs and clusters are."""
        sealed = {name: environment()[name] for name in ("PATH", "KUBECONFIG", "DOCKER_HOST", "COLUMNS")}
        variables = sealed | {"HOME": "/root", "LANG": "C.UTF-8", "INITLAB_CACHE": _CACHE} | (env or {})
        command = shlex.join(["env", *(f"{name}={value}" for name, value in variables.items()), *map(str, argv)])
        (directory := self.shared / "jobs" / str(next(self._numbers))).mkdir()
        (directory / "script").write_text(f"echo $$ > jobs/{directory.name}/pid\nexec {command}\n")
        self._qemu.stdin.write(f"{directory.name}\n".encode())
        return Job(self, directory)

    def run(self, argv, env=None):
        return self.start(argv, env).wait()

    def initlab(self, *arguments, prefix=(), env=None):
        ran = self.run([*prefix, *INITLAB, *arguments], env)
        assert "Traceback" not in ran.text, ran.text
        return ran


@contextmanager
def booted(directory):
    """The guest sees the downloads in this machine's cache, but may miss a file that changes after it has booted."""
    assert shutil.which("qemu-system-x86_64") and SYSTEMD.exists(), (
        "This needs the packages qemu-system-x86 and systemd."
    )
    kernel, shared = cache.entry(f"test-kernel-{_SUITE}", _build_kernel), directory / "shared"
    (shared / "jobs").mkdir(parents=True)
    accelerator = os.environ.get("ACCEL", "tcg,tb-size=2048")  # MB of translated code: Kubernetes has a lot
    # A plain CPU, because newer vector and string instructions are slower to emulate than the code that they replace.
    argv = ["qemu-system-x86_64", "-accel", accelerator, "-cpu", "qemu64", "-smp", "2", "-m", "8G"]
    argv += ["-nodefaults", "-no-reboot", "-display", "none"]
    argv += ["-serial", f"file:{directory}/console.log", "-serial", "stdio"]
    argv += ["-kernel", kernel / "vmlinuz", "-initrd", _initramfs(kernel, directory, shared)]
    argv += ["-append", f"console=ttyS0 panic=-1 quiet {_FASTER} {MARK}"]
    argv += ["-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"]
    argv += ["-virtfs", f"local,path={shared},mount_tag=shared,security_model=none"]
    with subprocess.Popen(
        argv, 0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, preexec_fn=die_with_parent
    ) as qemu:
        try:
            guest = Guest(qemu, shared)
            guest.wait((shared / "jobs/ready").exists, "the guest to boot")
            yield guest
        finally:
            qemu.kill()
