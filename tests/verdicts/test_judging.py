"""From observation and record to verdict."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from initlab.target import Facts
from initlab.verdicts.judging import Check, Observation, is_unacceptable, judge
from initlab.verdicts.known_bugs import Bug, Scope, Signs


def bug(symptoms, also=(), versions="<1.21", name="bug", status="open"):
    cases = {"case": Signs(symptoms=list(symptoms), also=list(also))}
    return Bug(id=name, title="", status=status, applies=[Scope(versions=versions)], cases=cases)


def seen(failed, version="1.20.3", **more):
    checks = [Check(name=name, passed=name not in failed) for name in "abcd"]
    return Observation(checks=checks, facts=Facts(kubernetes=version, runtime="containerd", runtime_version=""), **more)


@pytest.mark.parametrize(
    ("failed", "version", "verdict", "bugs"),
    [
        ("", "1.21.0", "pass", []),
        ("", "1.20.3", "fixed", ["bug"]),
        ("ab", "1.20.3", "reproduced", ["bug"]),
        ("abc", "1.20.0+bafe72f", "reproduced", ["bug"]),
        ("ab", "1.21.0", "fail", ["bug"]),
        ("a", "1.20.3", "fail", []),
        ("c", "1.20.3", "fail", []),
        ("abd", "1.20.3", "fail", ["bug"]),
    ],
)
def test_verdicts(failed, version, verdict, bugs):
    assert judge("case", seen(failed, version), [bug("ab", also="c")])[1:3] == (verdict, bugs)


def test_two_bugs_together_may_cover_the_failed_checks():
    assert judge("case", seen("ab"), [bug("a", name="x"), bug("b", name="y")])[1:3] == ("reproduced", ["x", "y"])


def test_a_case_that_checked_nothing_is_an_error_and_a_skip_hides_no_failure():
    assert judge("case", Observation(facts=seen("").facts), []).verdict == "error"
    assert judge("case", seen("a", skipped="late"), []).verdict == "fail"
    assert judge("case", seen("", skipped="late"), []).verdict == "skipped"


@pytest.mark.parametrize(
    ("modes", "right", "wrong"), [(["v1"], "pass", "reproduced"), (["v1", "v2"], "fixed", "reproduced")]
)
def test_with_the_cgroup_mode_unknown_fixed_needs_a_bug_that_certainly_applies(modes, right, wrong):
    known = [bug("a").model_copy(update={"applies": [Scope(cgroup=mode) for mode in modes]})]

    assert [judge("case", seen(failed), known).verdict for failed in ("", "a")] == [right, wrong]


names = st.sets(st.sampled_from("abcd"))
records = st.lists(st.builds(bug, names.filter(bool), names, st.sampled_from(["", "<1.21", ">=1.21"])), max_size=3)


@given(names, records)
def test_the_record_never_changes_what_was_seen(failed, record):
    judgement = judge("case", seen(failed), record)

    assert judgement.observed == ("wrong" if failed else "right")
    assert judgement.verdict in (("reproduced", "fail") if failed else ("pass", "fixed"))


@given(names, records)
def test_an_error_is_never_a_finding(failed, record):
    assert judge("case", seen(failed, error="the cluster died"), record)[:3] == ("unknown", "error", [])


@given(names, records)
def test_a_check_that_no_bug_names_always_fails(failed, record):
    observation = seen(failed)
    observation.checks.append(Check(name="unheard-of", passed=False))

    assert judge("case", observation, record).verdict == "fail"


@pytest.mark.parametrize(
    ("verdict", "status", "flag", "unacceptable"),
    [
        ("reproduced", "open", None, False),
        ("reproduced", "open", "strict", True),
        ("reproduced", "documented", "strict", False),
        ("fixed", "open", "strict", False),
        ("fixed", "open", "exact", True),
        ("fail", "documented", None, True),
    ],
)
def test_strict_and_exact(verdict, status, flag, unacceptable):
    flags = {"strict": flag == "strict", "exact": flag == "exact"}

    assert is_unacceptable(verdict, [bug("a", status=status)], **flags) is unacceptable
