"""From flags to runtimes."""

import shutil
import sys

import pytest

from initlab.clusters import matrix
from initlab.errors import UsageError
from initlab.request import Request, target_request
from initlab.runtimes.containerd import series_of
from initlab.supply import own_binaries
from initlab.target import Target


def targets(*kube, **flags):
    return matrix.targets(Request(provider="local", kube=list(kube), **flags), [], lambda _: None, to_run=False)


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr("initlab.supply.versions.resolve", lambda typed: typed)
    monkeypatch.setattr(own_binaries, "runtime_version", lambda _: "2.2.0")


def build(directory, *names):
    directory.mkdir(exist_ok=True)
    for name in names:
        shutil.copy(sys.executable, directory / name)
    return str(directory)


@pytest.mark.parametrize(
    ("version", "series"), [("1.23.6", "1.6"), ("1.24.3", "1.7"), ("1.35.6", "1.7"), ("1.36.2", "2")]
)
def test_plain_containerd_suits_the_kubelet_and_keeps_its_id(version, series):
    target = Target(version=version)

    assert (series_of(target), target.id) == (series, f"{version}-containerd-local")


def test_each_possible_combination_is_a_target_whose_flags_lead_back_to_it():
    found = targets("1.22.4", "1.34.3", runtime=["containerd@2, cri-o"], oci_runtime=["runc,crun"])

    assert [each.id.removesuffix("-local") for each in found] == [
        *("1.22.4-cri-o", "1.22.4-cri-o+crun"),
        *("1.34.3-containerd@2", "1.34.3-containerd@2+crun", "1.34.3-cri-o", "1.34.3-cri-o+crun"),
    ]
    for each in found:
        assert matrix.targets(target_request(matrix.arguments(each)), [], print, to_run=False) == [each]


@pytest.mark.parametrize(
    ("names", "runtime", "oci"),
    [
        (["containerd", "containerd-shim-runc-v2"], "containerd@2", "runc"),
        (["crio", "pinns", "conmon", "crun", "runc"], "cri-o", "runc"),
        (["dockerd", "docker", "containerd"], "docker", "runc"),
        (["crun"], "containerd", "crun"),
    ],
)
def test_a_directory_says_which_runtime_it_holds(tmp_path, names, runtime, oci):
    build(tmp_path / "bin", *names)

    (target,) = targets("1.23.6", runtime_dir=str(tmp_path))

    assert (target.runtime_choice, target.oci_runtime, set(target.runtime_dir.binaries)) == (runtime, oci, set(names))
    assert matrix.targets(target_request(matrix.arguments(target)), [], print, to_run=False) == [target]


def test_a_rebuilt_binary_gives_another_id(tmp_path):
    (before,) = targets("1.34.3", runtime_dir=build(tmp_path, "runc"))
    with (tmp_path / "runc").open("ab") as file:
        file.write(b"patched")

    assert len({before.id, targets("1.34.3", runtime_dir=str(tmp_path))[0].id, targets("1.34.3")[0].id}) == 3


@pytest.mark.parametrize(
    ("names", "flags", "message"),
    [
        ([], {}, "has none of containerd"),
        (["crio", "runc"], {"runtime": ["containerd"]}, "which containerd with runc would not run"),
        (["conmon"], {}, "would not run"),
        (["runc"], {"oci_runtime": ["crun"]}, "with crun would not run"),
        (["runc"], {"oci_runtime": ["youki"]}, "Choose from runc, crun"),
        (["runc"], {"runtime": ["crio"]}, "Did you mean cri-o"),
    ],
)
def test_a_directory_that_would_not_be_run_is_refused(tmp_path, names, flags, message):
    with pytest.raises(UsageError, match=message):
        targets("1.34.3", runtime_dir=build(tmp_path, *names), **flags)
