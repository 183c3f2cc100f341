"""Versions that conda-forge lacks, from a server with the official layout, and directories of binaries."""

import json
import shutil

import pytest

from initlab.runtimes import RUNTIMES
from initlab.supply import binaries, cache, node_files
from initlab.supply.architecture import architecture
from initlab.target import Target
from support.clusters import NEW
from support.command import cells, initlab
from support.web import serving

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    top = tmp_path_factory.mktemp("mirror")
    for version in (NEW, "1.35.0-rc.1", "1.23.7"):
        directory = top / f"release/v{version}/bin/linux/{architecture().go}"
        directory.mkdir(parents=True)
        for name in (*binaries.CLUSTER_BINARIES, *["kubectl"] * (version == NEW)):
            (directory / name).symlink_to(
                binaries.kubectl(NEW) if name == "kubectl" else binaries.kubernetes(NEW) / name
            )
            digest = "0" * 64 if version == "1.23.7" else cache.sha256(directory / name)
            (directory / f"{name}.sha256").write_text(digest)
    for name in ("stable.txt", "stable-1.34.txt"):
        (top / "release" / name).write_text(f"v{NEW}")
    return top


@pytest.fixture
def lacking(tmp_path):
    """A cache that has the node's files, and by whose list conda-forge has no version."""
    for name in ("store", "catalog"):
        (tmp_path / "cache" / name).mkdir(parents=True)
    for entry in (node_files.node_files(), *RUNTIMES["containerd"].layers(Target(version=NEW))):
        (tmp_path / "cache/store" / entry.name).symlink_to(entry)
    (tmp_path / f"cache/catalog/{architecture().conda}.json").write_text(json.dumps({}))
    return {"INITLAB_CACHE": tmp_path / "cache", "INITLAB_CONDA_MIRROR": "http://127.0.0.1:1"}


def test_a_release_is_downloaded_checked_and_run(mirror, lacking, tmp_path):
    with serving(mirror) as url:
        env = lacking | {"INITLAB_RELEASE_MIRROR": url}
        initlab("run", "init_runs_once", "--kube", "1.34", "--out", tmp_path / "out", env=env).expect(0, "Fetched")
        initlab("fetch", "--kube", "latest,v1.35.0-rc.1", env=env).expect(0, f"{NEW}-containerd", "1.35.0-rc.1-")
    initlab("up", "--kube", NEW, env=lacking).expect(0)  # the mirror has gone
    try:
        initlab("shell", "-c", "kubectl get nodes", env=lacking).expect(0, "initlab-node")
    finally:
        initlab("down", env=lacking).expect(0)

    assert cells(tmp_path / "out")["init_runs_once"]["kubernetes"] == NEW
    shutil.rmtree(tmp_path / "cache")


@pytest.mark.parametrize(
    ("version", "status", "phrase"),
    [("1.23.7", 3, "is corrupt"), ("1.23.99", 2, "not available"), (NEW, 3, "the connection was cut")],
)
def test_a_bad_download_leaves_nothing(mirror, lacking, tmp_path, version, status, phrase):
    with serving(mirror, cut=["kube-scheduler"]) as url:
        initlab("fetch", "--kube", version, env=lacking | {"INITLAB_RELEASE_MIRROR": url}).expect(status, phrase)

    assert list(tmp_path.glob("cache/*/kubernetes-*/*")) == []


def test_a_directory_of_binaries_runs_with_settings_and_gates(tmp_path):
    flags = ["--kube-dir", binaries.kubernetes(NEW), "--kubelet-config=maxPods=77", "--feature-gates=MemoryQoS=true"]
    (tmp_path / "own.py").write_text(
        "def test_settings(apply, expect):\n"
        "    config = apply._namespace.api.kubelet_config('initlab-node')\n"
        "    expect('applied', (config['maxPods'], config['featureGates']) == (77, {'MemoryQoS': True}), config)\n"
    )

    initlab("run", tmp_path / "own.py", *flags, "--out", tmp_path / "out").expect(0, "1 pass")
    initlab("run", "--kube-dir", tmp_path).expect(2, "lacks kube-apiserver")
