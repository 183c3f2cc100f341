from itertools import islice
from typing import get_args

import pytest

from initlab.explore.generator import Offer, schedules
from initlab.explore.steps import script_of
from initlab.verdicts.signatures import Action, Stage


@pytest.fixture(scope="module")
def stream():
    return list(islice(schedules(1, Offer()), 800))


def test_a_seed_gives_the_same_schedules_and_another_seed_others(stream):
    assert list(islice(schedules(1, Offer()), 400)) == stream[:400]
    assert list(islice(schedules(2, Offer()), 20)) != stream[:20]


def test_single_faults_come_first_and_begin_with_one_of_each_kind(stream):
    sizes = [len(each.faults) for each in stream]
    singles = [each.kind_of(each.faults[0]) for each in stream[: sizes.count(1)]]

    assert (set(sizes[: len(singles)]), set(sizes[len(singles) :])) == ({1}, {2, 3})
    assert set(singles[: len(set(singles))]) == set(singles)


def test_a_fault_that_needs_a_second_one_comes_right_after_the_single_ones(stream):
    pairs = [each.faults for each in stream if len(each.faults) == 2]

    assert {faults[0].action for faults in pairs[:3]} == {"fail-StopContainer", "fail-RemoveContainer"}


def test_every_fault_moment_and_feature_comes_up(stream):
    faults = [fault for each in stream for fault in each.faults]

    assert {fault.action for fault in faults} == set(get_args(Action))
    assert {fault.moment.stage for fault in faults} == set(get_args(Stage))
    assert len({gate for each in stream for gate in each.feature_gates}) == 5


def test_it_keeps_to_what_is_offered():
    plain = list(islice(schedules(1, Offer(sidecars=False, proxy=False)), 200))
    quiet = list(islice(schedules(1, Offer(most_faults=0)), 50))

    assert [each for each in plain if each.has_sidecars or script_of(each).setting.proxy] == []
    assert {each.faults for each in quiet} == {()}
