"""A wheel, and an install from git, each run the main job from outside the checkout."""

import sys
from pathlib import Path

import pytest

from support.command import run, verdicts

pytestmark = [pytest.mark.real, pytest.mark.long]

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(tmp_path, source):
    package = f"git+file://{CHECKOUT}"
    if source == "wheel":
        run([sys.executable, "-m", "build", "--outdir", tmp_path, CHECKOUT]).expect(0)
        (package,) = tmp_path.glob("*.whl")
    run([sys.executable, "-m", "venv", tmp_path / "venv"]).expect(0)
    run([tmp_path / "venv/bin/pip", "install", package]).expect(0)

    run([tmp_path / "venv/bin/initlab", "run", "-m", "core", "--exact", "--out=out"], cwd=tmp_path).expect(0)

    found = verdicts(tmp_path / "out")
    assert len(found) == 36
    assert [found["removed_init_not_rerun", each, "containerd"] for each in ("1.20.3", "1.34.3")] == [
        "reproduced",
        "pass",
    ]
