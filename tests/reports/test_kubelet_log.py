from datetime import UTC, datetime

import pytest

from initlab.history import History, Note
from initlab.reports.kubelet_log import since_fault

BEGAN = datetime(2026, 12, 31, 23, 59, 50, tzinfo=UTC).timestamp()
HISTORY = History(began=BEGAN, events=[Note(BEGAN + 9, "fault")])


def log(*clock):
    return [f'I1231 {time}.000123    7 kubelet.go:1] "entry {time}"\n\tmore of it\n' for time in clock]


@pytest.mark.parametrize(
    "clock",
    [("23:59:52", "23:59:58", "23:59:59", "00:00:04"), ("05:29:52", "05:29:58", "05:29:59", "05:30:04")],
    ids=["over midnight", "in another time zone"],
)
def test_it_begins_with_the_first_entry_after_the_fault(clock):
    entries = log(*clock)

    assert since_fault("".join(entries), HISTORY, 1000) == ("".join(entries[2:]), True, 0)


@pytest.mark.parametrize("most", [1, 100])
def test_an_entry_is_never_cut(most):
    entries = log("23:59:59", "00:00:01", "00:00:02")

    assert since_fault("".join(entries), HISTORY, most) == (entries[0], True, 2)


@pytest.mark.parametrize("text", ["".join(log("23:59:52")), '{"ts":1,"msg":"JSON"}\n', ""])
def test_with_no_entry_after_a_fault_it_begins_at_the_start(text):
    assert since_fault(text, HISTORY, 1000) == (text, False, 0)
