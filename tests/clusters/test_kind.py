"""The kind provider, on a private Docker engine and node images built with no registry. `make test-kind` runs this."""

import os
import re
import signal
import subprocess

import pytest

from initlab.kube.manifests import BUSYBOX
from initlab.supply import binaries, node_files
from initlab.waiting import wait_until
from support.clusters import NEW, OLD
from support.command import INITLAB, cells, environment, initlab, results, verdicts
from support.host import host_state
from support.private_docker import private_docker

pytestmark = [pytest.mark.real, pytest.mark.long]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    before = host_state()
    with private_docker(tmp_path_factory.mktemp("engine")) as started:
        initlab("fetch", "--node-image", "--kube", f"{OLD},{NEW}", env=started.env).expect(0)
        yield started
    assert host_state() == before


@pytest.fixture
def on_kind(engine, tmp_path):
    """The user has a kubeconfig and a kind cluster of their own, and both must be as they were."""
    (kubeconfig := tmp_path / "kubeconfig").write_text("# mine\n")
    label = "--label=io.x-k8s.kind.cluster=kind"
    theirs = engine.docker("create", label, "--entrypoint=true", f"initlab/node:v{NEW}")
    options = {"prefix": engine.prefix, "env": engine.env | {"KUBECONFIG": kubeconfig}}
    yield lambda *arguments: initlab(*arguments, **options)
    assert engine.docker("ps", "--all", "--quiet", "--no-trunc") == theirs
    assert kubeconfig.read_text() == "# mine\n"
    engine.docker("rm", theirs)


def test_core_verdicts_equal_the_local_providers(on_kind, tmp_path):
    core = ["run", "-m", "core", "--exact", "--kube", f"{OLD},{NEW}", "--out"]

    on_kind(*core, tmp_path / "kind", "--provider=kind").expect(0)
    initlab(*core, tmp_path / "local", "--provider=local").expect(0)

    assert len(verdicts(tmp_path / "kind")) == 36
    assert verdicts(tmp_path / "kind") == verdicts(tmp_path / "local")
    logs = tmp_path.glob("kind/evidence/*/removed_init_not_rerun/kubelet.log")
    assert ["count-file-init" in each.read_text() for each in logs] == [True, True]


def test_another_kubelet_with_settings_gates_an_image_and_node_faults(engine, on_kind, tmp_path):
    engine.docker("load", "--input", f"/{node_files.IMAGES}")
    engine.docker("tag", BUSYBOX, "mirror.invalid/busybox:2")
    (tmp_path / "own.py").write_text(
        "def test_settings(apply, expect):\n"
        "    config = apply._namespace.api.kubelet_config(apply._namespace.placement.node_name)\n"
        "    expect('applied', (config['maxPods'], config['featureGates']) == (77, {'MemoryQoS': True}), config)\n"
    )
    flags = ["--node-image", f"initlab/node:v{NEW}", "--kubelet", binaries.kubernetes("1.34.0") / "kubelet"]
    flags += ["--kubelet-config=maxPods=77", "--feature-gates=MemoryQoS=true", "--image=mirror.invalid/busybox:2"]
    cases = [tmp_path / "own.py", "all_inits_rerun_after_reboot", "init_leaves_created_state"]

    on_kind("run", *cases, "--provider=kind", *flags, "--out", tmp_path / "out").expect(0, "2 pass, 1 skipped")

    assert "CRI proxy" in cells(tmp_path / "out")["init_leaves_created_state"]["detail"]
    assert [each["kubernetes"] for each in results(tmp_path / "out")["targets"].values()] == ["1.34.0"]


def test_up_shell_and_down(on_kind):
    on_kind("up", "--provider=kind", "--kube", NEW).expect(0)
    try:
        on_kind("shell", "-c", "kubectl get nodes && containers").expect(0, f"v{NEW}", "kube-apiserver")
    finally:
        on_kind("down").expect(0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_node_goes_on_ctrl_c_or_with_clean(engine, on_kind, tmp_path, number):
    argv = [
        *engine.prefix,
        *INITLAB,
        "run",
        "init_runs_once",
        "--provider=kind",
        "--kube",
        NEW,
        "--out",
        tmp_path / "o",
    ]
    how = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(argv, env=environment(engine.env), **how) as process:
        wait_until(lambda: re.search("initlab-kind-", engine.docker("ps")), "the node")
        os.killpg(process.pid, number)
    if number == signal.SIGKILL:
        on_kind("clean").expect(0, "Removed 1 leftover cluster")
    else:
        assert process.returncode == 130


def test_wrong_calls(on_kind):
    on_kind("run", "--provider=kind", "--runtime=docker").expect(2, "containerd only", "--provider local")
    on_kind("run", "--provider=kind", "--kube=1.9").expect(2, "not on offer for kind")
