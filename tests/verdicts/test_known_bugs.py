"""The known-bug list: its ranges, users' files, and its agreement with the cases."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from initlab.cli.case_sources import bundled_cases
from initlab.errors import UsageError
from initlab.target import Facts
from initlab.verdicts import invariants, known_bugs
from initlab.verdicts.known_bugs import Scope

RECORD = known_bugs.load()
# Format 1 with every key. Each later release must read it.
FORMAT_1 = """format = 1
[[bug]]
id = "ours"
title = "Ünïcode"
status = "fixed"
links = ["https://example.com/1"]
fix = "f"
workaround = "w"
applies = [{ versions = ">=1.20, <1.22", runtime = "docker", cgroup = "v1", kubelet = { maxPods = 7 } }]
measured = { wrong = ["1.20.3"], right = ["1.22.4"] }
[bug.cases]
case = { symptoms = ["a"], also = ["b"] }
"""


def facts(version, cgroup="v1", runtime="containerd"):
    return Facts(kubernetes=version, runtime=runtime, runtime_version="", cgroup=cgroup)


releases = st.tuples(st.just(1), st.integers(17, 40), st.integers(0, 20))
suffixes = st.sampled_from(["", "+bafe72f", "-eks-036c24b", "+k3s1", "-gke.1183000", "-rc.1"])


@given(releases, releases, releases, suffixes)
def test_ranges_go_by_the_upstream_numbers(low, high, version, suffix):
    def text(numbers):
        return ".".join(map(str, numbers))

    scope = Scope(versions=f">={text(low)}, <{text(high)}")

    assert scope.has_version(f"v{text(version)}{suffix}") == (low <= version < high)


@pytest.mark.parametrize(
    ("version", "cgroup", "config", "hangs"),
    [
        ("1.22.4", "v1", {}, False),
        ("1.34.3", "v1", {}, True),
        ("1.25.3", "v2", {}, True),
        ("1.34.3", "v2", {}, False),
        ("1.34.3", "v2", {"singleProcessOOMKill": True}, True),
    ],
)
def test_the_oom_hang_depends_on_the_cgroup_mode(version, cgroup, config, hangs):
    assert known_bugs.find(RECORD, "oom-exit-zero-hangs-pod").may_affect(facts(version, cgroup), config) is hangs


@pytest.mark.parametrize(
    ("reported", "holds"), [("1.7.24~ds1", True), ("v1.7.0-k3s1", True), ("2.1.9+unknown", False), ("", False)]
)
def test_a_scope_can_name_versions_of_its_runtime(reported, holds):
    scope = Scope(runtime="containerd", runtime_versions=">=1.7, <2")

    assert scope.holds(facts("1.34.3").model_copy(update={"runtime_version": reported}), {}) is holds
    assert str(scope) == "every version with containerd >=1.7, <2"


@pytest.mark.parametrize("bug", RECORD, ids=lambda bug: bug.id)
def test_each_range_agrees_with_what_was_measured(bug):
    assert bug.measured.wrong
    assert bug.links or bug.status == "unreported"
    assert "shapes" in bug.model_fields_set
    config = bug.applies[0].kubelet
    assert [each for each in bug.measured.wrong if not bug.may_affect(facts(each), config)] == []
    assert [each for each in bug.measured.right if bug.may_affect(facts(each), config)] == []


def test_each_symptom_is_a_check_of_its_case_or_an_invariant():
    texts = {
        case.name: {n.value for n in ast.walk(case.function) if isinstance(n, ast.Constant)} for case in bundled_cases()
    }
    for bug in RECORD:
        for case, signs in bug.cases.items():
            assert {*signs.symptoms, *signs.also} <= texts[case] | set(invariants.NAMES), (bug.id, case)


@pytest.mark.parametrize("form", [FORMAT_1, "\ufeff" + FORMAT_1.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_format_1_opens_whole(tmp_path, form):
    (tmp_path / "bugs.toml").write_text(form, encoding="utf-8", newline="")

    *bundled_bugs, ours = known_bugs.load([tmp_path / "bugs.toml"])

    assert bundled_bugs == RECORD
    assert (ours.title, ours.measured.right, ours.cases["case"].also) == ("Ünïcode", ["1.22.4"], ["b"])
    assert ours.may_affect(facts("1.21.0", runtime="docker"), {"maxPods": 7})
    assert not ours.may_affect(facts("1.21.0"), {"maxPods": 7})
    assert not ours.may_affect(facts("1.21.0", runtime="docker"), {})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"fixed"', '"closed"', r"entry 1 \(ours\) has a mistake:\s+key status"),
        ("symptoms", "symptom", "key cases.case.symptoms: Field required"),
        (">=1.20, <1.22", "1.20-1.22", "key applies.0.versions.*no version range"),
        ('"docker"', '"Docker"', "key applies.0.runtime"),
        ('runtime = "docker"', 'runtime_versions = "<2"', "runtime_versions needs a runtime"),
        ("[[bug]]", "[bug]", r"Begin each entry with \[\[bug\]\]"),
        ("format = 1", "format = 2", "Upgrade initlab"),
        ('fix = "f"', "fix = f", "not valid TOML.*line 7"),
        ('fix = "f"', f"fix = {'[' * 5000}", "not valid TOML"),
        ('fix = "f"', f"#{' ' * 2_000_000}", "larger than"),
        ("format = 1", FORMAT_1, "two entries have the id ours"),
    ],
    ids=range(11),
)
def test_a_mistake_is_reported_with_its_place(tmp_path, old, new, message):
    (tmp_path / "bugs.toml").write_text(FORMAT_1.replace(old, new), encoding="utf-8")

    with pytest.raises(UsageError, match=message):
        known_bugs.load([tmp_path / "bugs.toml"])
