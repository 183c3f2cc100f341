"""CRI-O's bundles, from a server with the official layout."""

import gzip
import hashlib
import os
from pathlib import Path

import pytest

from initlab.errors import StagingError
from initlab.runtimes import RUNTIMES
from initlab.supply import cache
from initlab.supply.architecture import architecture
from initlab.supply.images import tar_of
from initlab.supply.mirrors import CRIO
from initlab.target import Target
from support.web import serving

TARGET = Target(version="1.34.3", runtime="cri-o")
FILES = {f"cri-o/bin/{name}": name.encode() for name in ("crio", "pinns", "crio-conmon", "crun", "crictl")}


@pytest.fixture
def publish(tmp_path, monkeypatch):
    def publish(files, digest=None):
        archive = tmp_path / f"mirror/artifacts/cri-o.{architecture().go}.v1.34.11.tar.gz"
        archive.write_bytes(files if isinstance(files, bytes) else gzip.compress(tar_of(files), 1))
        digest = digest or hashlib.sha256(archive.read_bytes()).hexdigest()
        Path(f"{archive}.sha256sum").write_text(f"{digest}  {archive.name}\n")

    (tmp_path / "mirror/artifacts").mkdir(parents=True)
    (tmp_path / "mirror/latest-1.34.txt").write_text("v1.34.11\n")
    monkeypatch.setenv("INITLAB_CACHE", str(tmp_path / "cache"))
    with serving(tmp_path / "mirror") as url:
        monkeypatch.setenv(CRIO.variable, url)
        yield publish


def test_the_bundle_of_the_kubelets_minor_is_unpacked_and_then_needs_no_network(publish, monkeypatch):
    publish(FILES | {"cri-o/completions/bash/crio": b"not the binary", "cri-o/bin/runc": "/etc/passwd"})
    RUNTIMES["cri-o"].binaries(TARGET)
    monkeypatch.setenv(CRIO.variable, "http://127.0.0.1:1")

    found = RUNTIMES["cri-o"].binaries(TARGET)

    contents = {name: Path(path).read_text() for name, path in found.items()}
    assert contents == {"crio": "crio", "pinns": "pinns", "conmon": "crio-conmon", "crun": "crun"}
    assert all(os.access(path, os.X_OK) for path in found.values())


@pytest.mark.parametrize(
    ("version", "files", "digest", "message"),
    [
        ("1.34.3", FILES, "0" * 64, "is corrupt"),
        ("1.34.3", {"cri-o/bin/crio": b""}, None, "has no bin/pinns"),
        ("1.34.3", b"<html>", None, "not a CRI-O bundle"),
        ("1.17.5", FILES, None, r"(?s)CRI-O 1.17 is not available.*--runtime-dir"),
    ],
)
def test_a_bad_bundle_is_explained_and_leaves_nothing(publish, version, files, digest, message):
    publish(files, digest)

    with pytest.raises(StagingError, match=message):
        RUNTIMES["cri-o"].binaries(Target(version=version, runtime="cri-o"))

    assert cache.entries() == []
