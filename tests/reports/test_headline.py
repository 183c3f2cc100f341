import pytest

from support.stored_results import report, run, saved


@pytest.mark.parametrize(
    ("verdicts", "flags", "status", "ending"),
    [
        ("reproduced", [], 0, "No problem: no wrong behaviour was seen, apart from known bugs."),
        ("fixed", [], 0, "No problem"),
        ("fail", [], 1, "Problem: 1 cell needs attention (1 fail).\n  FAIL        once on 1.20.3"),
        ("reproduced", ["--strict"], 1, "Problem: 1 cell needs attention (1 reproduced)."),
        ("fixed", ["--exact"], 1, "Problem: 1 cell needs attention (1 fixed)."),
        ("pass reproduced", [], 1, "Problem: 1 cell needs attention (1 flaky)."),
        ("error", [], 3, "No clear answer: 1 cell needs attention (1 error)."),
        ("pass -", [], 3, "No clear answer: 1 cell needs attention (1 not finished)."),
        ("skipped", [], 3, "No clear answer: no case ran."),
    ],
)
def test_every_report_has_the_headline_that_goes_with_the_exit_status(verdicts, flags, status, ending, tmp_path):
    page, summary = tmp_path / "page.html", tmp_path / "summary.md"

    done = report(saved(run(verdicts), tmp_path / "run"), *flags, "--html", page, "--markdown", summary)

    assert done.status == status
    assert ending in "\n".join(done.out.splitlines()[-2:])
    assert all(ending.splitlines()[0] in file.read_text() for file in (page, summary))


def test_a_fail_that_the_baseline_has_too_is_no_problem(tmp_path):
    old, new = (run({"1.20.3": {"same": "fail", "other": verdict}}) for verdict in ("fixed", "reproduced"))
    old, new = saved(old, tmp_path / "old"), saved(new, tmp_path / "new")

    assert report(old, "--against", old).out.endswith("No problem: nothing got worse.\n")
    assert "Problem: 1 cell needs attention (1 reproduced)." in report(new, "--against", old).out
