"""Shrinking, with a function that stands for the kubelet."""

from itertools import chain, islice

from initlab.explore.agenda import Agenda
from initlab.explore.generator import Offer, schedules
from initlab.explore.shrinking import contains, reductions
from initlab.explore.steps import script_of
from support.schedules import schedule

BIG = schedule("probed init init app app", "remove 1 running 2", "reboot ready", policy="OnFailure", job=True)
OTHER = schedule("init sidecar app", "remove 0 ready", "kill 1 ready")
SMALLEST = schedule("init app", "remove 0 ready")


def worked_off(*stream):
    agenda = Agenda(iter(stream), ["t"])
    while batch := list(chain(*agenda.batch(24, searching=True, shrinking=True))):
        assert len({script_of(each).setting for each in batch}) == 1
        removing = [each for each in batch if any(fault.action == "remove" for fault in each.faults)]
        agenda.learn("t", dict.fromkeys(batch, "missed") | dict.fromkeys(removing, frozenset(["rule"])))
    return agenda


def test_schedules_with_one_cause_shrink_to_one_finding():
    agenda = worked_off(BIG, OTHER)

    assert [agenda.to_confirm(hurry=False) for _ in range(2)] == [("rule", SMALLEST), None]


def test_what_does_not_show_alone_gives_way_to_a_larger_schedule():
    agenda = worked_off(OTHER)

    agenda.refute("t", *agenda.to_confirm(hurry=False))

    assert agenda.suspects
    assert all(each != SMALLEST and contains(OTHER, each) for _, each in agenda.suspects)


def test_a_suspect_is_confirmed_before_it_is_shrunk_only_in_a_hurry():
    agenda = Agenda(iter([]), ["t"])
    agenda.learn("t", {BIG: frozenset(["rule"])})

    assert [agenda.to_confirm(hurry=hurry) for hurry in (False, True)] == [None, ("rule", BIG)]


def test_pods_that_need_a_missing_feature_are_left_out():
    agenda = Agenda(iter([schedule("init app", extra="env-file"), SMALLEST]), ["t"])
    agenda.lack(["EnvFiles"])

    assert agenda.batch(24, searching=True, shrinking=True) == ([], [SMALLEST])


def test_every_reduction_is_strictly_smaller():
    for big in islice(schedules(3, Offer()), 300, 700, 8):
        assert all(contains(big, small) and not contains(small, big) for small in reductions(big)), str(big)


def test_a_fault_in_a_shutdown_shrinks_to_the_deletion_alone():
    big = schedule("sidecar init app", "fail-StopContainer 0 ready", "remove 1 draining")

    assert schedule("sidecar init app", "fail-StopContainer 0 ready", "delete ready") in reductions(big)
    assert contains(big, schedule("sidecar app", "fail-StopContainer 0 ready", "delete ready"))
