from pathlib import Path

import pytest

from support.command import cells, initlab


@pytest.mark.real
def test_the_advice_for_a_pod_that_will_not_end_works(tmp_path):
    initlab("run", Path(__file__).with_name("advice_cases.py"), "--kube=1.30.3", "--out", tmp_path).expect(0)

    assert [cell["verdict"] for cell in cells(tmp_path).values()] == ["pass", "pass"]
