"""`initlab report --against`."""

import pytest

from initlab.verdicts.comparing import compare
from support.stored_results import report, run, saved


@pytest.fixture
def against(tmp_path):
    return lambda old, new, *flags: report(
        saved(new, tmp_path / "new"), "--against", saved(old, tmp_path / "old"), *flags
    )


@pytest.mark.parametrize(
    ("before", "after", "change", "status"),
    [
        ("pass", "pass", "no change", 0),
        ("pass", "pass pass", "no change", 0),
        ("fail", "fail", "no change", 0),
        ("pass", "fail", "1 worse", 1),
        ("fixed", "reproduced", "1 worse", 1),
        ("reproduced", "fail", "1 worse", 1),
        ("error", "fail", "1 worse", 1),
        ("pass", "pass fail", "1 worse", 1),
        ("pass fail", "fail fail", "1 worse", 1),
        ("fail", "pass", "1 better", 0),
        ("reproduced", "fixed", "1 better", 0),
        ("fail", "pass fail", "1 better", 1),
        ("fail", "error", "1 changed", 3),
        ("skipped", "pass", "1 changed", 0),
        ("pass", "-", "1 changed", 3),
    ],
)
def test_what_a_change_is_called_and_how_it_exits(before, after, change, status, against):
    reported = against(run(before), run(after))

    assert f"Since the baseline: {change}." in reported.out
    assert reported.status == status


def test_an_old_fail_does_not_excuse_another_failed_check(against):
    status, out, _ = against(run("fail"), run("fail", check="stays-ready"))

    assert status == 1
    assert "was fail, is fail, with other failed checks" in out


def test_a_fail_in_a_new_case_is_worse_and_other_new_or_gone_cases_are_listed():
    old = run({"1.20.3": {"kept": "pass", "dropped": "pass"}})
    new = run({"1.20.3": {"kept": "pass", "good": "pass", "bad": "fail"}})

    assert {each.case: each.kind for each in compare(old, new)} == {"good": "new", "bad": "worse", "dropped": "gone"}


def test_an_upgrade_is_compared_with_the_same_minor():
    old = run({"1.20.3": {"once": "reproduced"}, "1.34.0": {"once": "pass"}})
    new = run({"1.34.3": {"once": "reproduced"}, "1.20.15": {"once": "reproduced"}})

    assert [(each.kind, each.target, each.before.target) for each in compare(old, new)] == [
        ("worse", "1.34.3-containerd-local", "1.34.0-containerd-local")
    ]


def test_a_rebuilt_kubelet_is_compared_with_the_earlier_build(against):
    old, new = run("fixed", kubelet="k", kubelet_sha256="a"), run("reproduced", kubelet="k", kubelet_sha256="b")

    assert "1 worse" in against(old, new).out


@pytest.mark.parametrize("baseline", [run("pass", runtime="docker"), run({"1.20.3": {"other": "pass"}}), run("-")])
def test_a_baseline_with_nothing_to_compare_is_a_wrong_call(baseline, against):
    status, _, err = against(baseline, run("pass"))

    assert status == 2
    assert "no finished cell in common" in err


@pytest.mark.parametrize("flag", ["--html", "--markdown"])
def test_the_changes_are_in_the_written_reports_too(flag, against):
    assert "once on 1.20.3-containerd-local: was pass, is fail" in against(run("pass"), run("fail"), flag, "-").out


@pytest.mark.parametrize("now", [{"kept": "pass"}, {"kept": "pass", "lost": "skipped"}], ids=["gone", "skipped"])
@pytest.mark.parametrize(
    ("flags", "status"),
    [([], 3), (["--allow-missing=other"], 3), (["--allow-missing=lo*"], 0), (["--allow-missing=1.20.3"], 0)],
)
def test_a_cell_that_no_longer_runs_is_not_shown_unless_the_user_names_it(against, now, flags, status):
    old = run({"1.20.3": {"kept": "pass", "lost": "pass", "never": "skipped"}})

    reported = against(old, run({"1.20.3": now}), *flags)

    assert (reported.status, "--allow-missing" in reported.out) == (status, bool(status))


def test_a_baseline_below_the_results_is_no_part_of_them(tmp_path):
    saved(run("pass"), tmp_path)

    assert report(tmp_path, "--against", saved(run("fail"), tmp_path / "baseline")).status == 0
