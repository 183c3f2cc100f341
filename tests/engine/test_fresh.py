"""What a case sees after a fault is from after that fault, and before its deadline."""

from pathlib import Path

import pytest

from support.clusters import NEW
from support.command import cells, initlab

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    out, cases = tmp_path_factory.mktemp("fresh"), Path(__file__).with_name("fresh_cases.py")
    initlab("run", cases, "--kube", NEW, "--out", out, env={"PYTHONPATH": cases.parents[1]}).expect(1)
    return cells(out)


@pytest.mark.parametrize(
    ("case", "verdict", "failed", "phrase"),
    [
        ("pod_that_cannot_recover", "fail", ["recovers"], "not Ready"),
        ("waits_are_for_the_second_run", "pass", [], ""),
        ("owner_is_read_after_its_controller", "pass", [], ""),
        ("status_is_read_while_the_kubelet_is_down", "error", [], "has it stopped"),
        ("goes_within[2-60]", "pass", [], "the limit is 60 s"),
        ("goes_within[90-5]", "fail", ["goes"], "still false"),
        ("true_just_after_the_limit", "error", [], "too slow to judge"),
        ("true_only_once_the_proof_has_ended", "fail", ["late"], "only after the deadline"),
        ("settle_during_a_hook[False]", "pass", [], ""),
        ("settle_during_a_hook[True]", "error", [], "the postStart hook of proxy"),
    ],
)
def test_each_gets_its_verdict(seen, case, verdict, failed, phrase):
    cell = seen[case]

    found = cell["verdict"], [each["name"] for each in cell["checks"] if not each["passed"]], phrase in cell["detail"]
    assert found == (verdict, failed, True), cell["detail"]
