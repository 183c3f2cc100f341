"""The exit status of `initlab report`, and where it writes."""

import subprocess
import sys

import pytest

from support.stored_results import RECORDED, RECORDED_CASE, report, run, saved


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ("pass", 0),
        ("reproduced", 0),
        ("reproduced --strict", 1),
        ("fixed", 0),
        ("fixed --exact", 1),
        ("fail", 1),
        ("error", 3),
        ("skipped", 3),
        ("pass -", 3),
        ("fail -", 1),
    ],
)
def test_a_verdict_gives_the_status_of_a_run(call, status, tmp_path):
    verdicts, dashes, flag = call.partition("--")

    assert report(saved(run(verdicts), tmp_path), *filter(None, [dashes + flag])).status == status


@pytest.mark.parametrize(
    ("one", "other", "status"), [("fail", "error", 1), ("pass", "skipped", 0), ("pass", "error", 3)]
)
def test_the_worst_cell_decides(one, other, status, tmp_path):
    assert report(saved(run({"1.20.3": {"a": one, "b": other}}), tmp_path)).status == status


def test_strict_spares_a_documented_bug(tmp_path):
    assert report(saved(run("reproduced", bug_status="documented"), tmp_path), "--strict").status == 0


@pytest.mark.parametrize(
    ("verdicts", "counts", "status"),
    [
        ("pass fail pass", "1 fail, 2 pass", 1),
        ("reproduced fixed", "1 fixed, 1 reproduced", 1),
        ("pass error", "1 error, 1 pass", 3),
        ("pass skipped", "1 pass, 1 skipped", 3),
    ],
)
def test_a_cell_that_flips_is_flaky_and_never_exits_with_0(verdicts, counts, status, tmp_path):
    reported = report(saved(run(verdicts), tmp_path))

    assert reported.status == status
    assert f"FLAKY: once on 1.20.3-containerd-local\n  The verdict flips between attempts: {counts}." in reported.out


def test_the_real_command_writes_every_kind_of_report(tmp_path):
    flags = ["--html=new/r.html", "--junit=new/r.xml", "--svg=new/r.svg", f"--case={RECORDED_CASE}", "--markdown=-"]

    done = subprocess.run(
        [sys.executable, "-m", "initlab", "report", RECORDED, *flags], cwd=tmp_path, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["new", "r.html", "r.svg", "r.xml"]
    assert done.stdout.startswith("## initlab: 1 case on 2 targets")
    assert "Results and evidence:" in done.stderr
    assert "Results and evidence:" not in done.stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--html results.json", "already one of this command's results"),
        ("--html same --junit same", "already one of this command's results"),
        ("--html .", "Cannot write .: Is a directory"),
        ("--svg out.svg", "--svg and --case go together"),
        ("--svg out.svg --case onec", "no case 'onec'.\nThey have, for example, once."),
        ("--svg out.svg --case once", "There is no timeline of once"),
    ],
)
def test_a_wrong_call_says_why_and_changes_nothing(flags, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(saved(run("pass"), tmp_path))
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}

    status, _, err = report(".", *flags.split())

    assert status == 2
    assert cause in err
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_every_run_below_a_directory_counts_although_it_has_results_of_its_own(tmp_path):
    saved(run("pass"), tmp_path)
    saved(run({"1.34.3": {"once": "fail"}}), tmp_path / "a/b/c/d/e/f")
    (tmp_path / "a/loop").symlink_to(tmp_path)

    assert report(tmp_path).status == 1


@pytest.mark.parametrize(
    ("asked", "status", "ending"),
    [
        ("", 0, "No problem"),
        ("case", 3, "No clear answer: every cell of other was skipped"),
        ("target", 3, "No clear answer: every cell of 1.18.8-containerd-local was skipped"),
    ],
)
def test_what_was_asked_for_by_name_and_never_ran_is_not_shown(tmp_path, asked, status, ending):
    results = run({"1.18.8": {"once": "skipped"}, "1.20.3": {"once": "pass", "other": "skipped"}})
    results.cases["other"].named = asked == "case"
    results.targets["1.18.8-containerd-local"].cannot_run = "It needs cgroup v1." if asked == "target" else None

    done = report(saved(results, tmp_path))

    assert done.status == status
    assert ending in done.out
