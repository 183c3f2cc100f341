"""Services, DNS and claims on a `local` cluster, for a case that needs them."""

from pathlib import Path

import pytest

from support.clusters import NEW, OLD
from support.command import initlab, verdicts

pytestmark = pytest.mark.real

HERE = Path(__file__).parent


def test_a_case_gets_them_on_an_old_version_and_a_new(tmp_path):
    cases, env = HERE / "services_cases.py", {"PYTHONPATH": HERE.parent}

    initlab("run", cases, f"--kube={OLD},{NEW}", "-n2", "--out", tmp_path, env=env).expect(0, "with Services is up")

    assert list(verdicts(tmp_path).values()) == ["pass"] * 4
