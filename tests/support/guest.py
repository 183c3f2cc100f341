"""A qemu guest with cgroup v2 and systemd. Its root is an overlay on this machine's, and it has no network."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from initlab.supply import cache, debian, node_files

SYSTEMD = Path("/lib/systemd/systemd")

_SUITE = "trixie"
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
mkdir -p /new/guest/out /new/guest/units
mount -t 9p -o trans=virtio,msize=512000 out /new/guest/out
cp /job.service /new/guest/units
rm -f /new/.dockerenv
ip link set lo up
SYSTEMD_UNIT_PATH=/guest/units exec switch_root /new {systemd} --unit=job.service
"""
_JOB = """[Unit]
DefaultDependencies=no
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate

[Service]
Type=oneshot
ExecStart=/bin/sh -c 'sh /guest/out/job.sh > /guest/out/job.log 2>&1'
TasksMax=infinity
"""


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


def _initramfs(kernel, folder):
    tree = folder / "initramfs"
    shutil.copytree(kernel / "lib", tree / "lib")
    (tree / "bin").mkdir()
    busybox = shutil.copy(node_files.node_files() / "bin/busybox", tree / "bin")
    (tree / "init").write_text(_INIT.format(modules=" ".join(_MODULES), systemd=SYSTEMD))
    (tree / "init").chmod(0o755)
    (tree / "job.service").write_text(_JOB)
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    with (folder / "initrd").open("wb") as archive:
        subprocess.run(
            [busybox, "cpio", "-o", "-H", "newc"], input=names.encode(), stdout=archive, cwd=tree, check=True
        )
    return folder / "initrd"


def run_in_guest(folder, script, timeout):
    """Run a shell script in /guest/out, which is the folder returned, with the downloads of this machine's cache."""
    assert shutil.which("qemu-system-x86_64") and SYSTEMD.exists(), (
        "This needs the packages qemu-system-x86 and systemd."
    )
    kernel, out = cache.entry(f"test-kernel-{_SUITE}", _build_kernel), folder / "out"
    out.mkdir()
    shared = " ".join(shlex.quote(str(cache.folder(name))) for name in ("store", "catalog"))
    setup = f"export INITLAB_CACHE=/run/cache HOME=/root\nmkdir /run/cache\nln -s {shared} /run/cache\ncd /guest/out\n"
    (out / "job.sh").write_text(setup + script)
    argv = ["qemu-system-x86_64", "-accel", os.environ.get("ACCEL", "tcg"), "-cpu", "max", "-smp", "2", "-m", "5G"]
    argv += ["-nodefaults", "-no-reboot", "-display", "none", "-serial", f"file:{folder}/console.log"]
    argv += ["-kernel", kernel / "vmlinuz", "-initrd", _initramfs(kernel, folder)]
    argv += ["-append", "console=ttyS0 panic=-1 quiet mitigations=off init_on_alloc=0"]
    argv += ["-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"]
    argv += ["-virtfs", f"local,path={out},mount_tag=out,security_model=none"]
    subprocess.run(argv, check=True, timeout=timeout, stdin=subprocess.DEVNULL)
    assert (out / "job.log").exists(), (folder / "console.log").read_text(errors="replace")
    return out
