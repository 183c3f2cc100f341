"""Installed copies, from a wheel and from git, work outside the checkout."""

import os
import re
import sys
from pathlib import Path

import pytest

from support.command import run, verdicts

pytestmark = [pytest.mark.real, pytest.mark.long]

CHECKOUT = Path(__file__).parents[2]


def installed(package, directory):
    run([sys.executable, "-m", "venv", directory / "venv"]).expect(0)
    run([directory / "venv/bin/pip", "install", package]).expect(0)
    return directory / "venv/bin"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    run([sys.executable, "-m", "build", "--outdir", directory, CHECKOUT]).expect(0)
    return installed(*directory.glob("*.whl"), directory)


@pytest.fixture
def git(tmp_path):
    return installed(f"git+file://{CHECKOUT}", tmp_path)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(tmp_path, source, request):
    command = request.getfixturevalue(source) / "initlab"

    run([command, "run", "-m", "core", "--exact", "--out=out"], cwd=tmp_path).expect(0)

    found = verdicts(tmp_path / "out")
    assert len(found) == 36
    assert [found["removed_init_not_rerun", each, "containerd"] for each in ("1.20.3", "1.34.3")] == [
        "reproduced",
        "pass",
    ]


def test_the_walk_throughs_print_what_their_comments_say(tmp_path, wheel, enclosure):
    section = (CHECKOUT / "docs/developers.md").read_text().split("\n## ")[1]
    blocks = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    env = enclosure.env | {"PATH": f"{wheel}:{os.environ['PATH']}"}

    assert len(blocks) == 5
    for block in blocks:
        promised = re.findall(r"initlab (?:diagnose|check) .*# (.+)", block)
        ran = run([*enclosure.prefix, "bash", "-c", block], cwd=tmp_path, env=env).expect(0, *promised)
        assert promised
        assert not re.search(r"(?m)^(initlab|bash): ", ran.err)
