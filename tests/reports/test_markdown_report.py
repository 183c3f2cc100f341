"""The Markdown, as a CommonMark parser with GitHub's tables reads it."""

import pytest
from markdown_it import MarkdownIt

from initlab.reports.markdown import markdown
from initlab.reports.messages import printable
from support.stored_results import HOSTILE, RECORDED, RECORDED_CASE, hostile_copy, report, run

PARSER = MarkdownIt("commonmark").enable("table")


def rows(text):
    found, inside = [], False
    for token in PARSER.parse(text):
        if token.type in ("tr_open", "tr_close"):
            inside = token.type == "tr_open"
            found += [[]] * inside
        elif inside and token.type == "inline":
            found[-1].append("".join(child.content for child in token.children))
    return found


def test_a_recorded_bug_comes_with_all_that_a_bug_report_needs():
    text = report(RECORDED, "--markdown", "-").out

    assert rows(text)[:2] == [["Case", "1.20.3", "1.34.3"], [RECORDED_CASE, "reproduced 2/2", "pass 2/2"]]
    assert rows(text)[3][:2] == ["init-ran-once", "NO"]
    assert rows(text)[3][2].startswith("init ran 3 times")
    assert rows(text)[4] == ["no-restart-counted", "NO", "as above"]
    command, manifest, timeline = (token.content for token in PARSER.parse(text) if token.type == "fence")
    assert command == f"initlab run {RECORDED_CASE} --provider=local --kube=1.20.3 --runtime=containerd\n"
    assert "initContainers:" in manifest
    assert "FAULT" in timeline
    assert '<a href="https://github.com/kubernetes/kubernetes/pull/96572">' in PARSER.render(text)


def test_flaky_unfinished_and_absent_cells_are_told_apart(tmp_path):
    text = markdown(run({"1.20.3": {"a": "pass fail", "b": "-"}, "1.34.3": {"a": "pass -"}}), tmp_path)

    assert rows(text)[1:3] == [["a", "FLAKY (1 fail, 1 pass)", "pass 1/2"], ["b", "not run", ""]]
    assert "Incomplete" in text


def test_names_and_logs_stay_text(tmp_path):
    text = report(hostile_copy(tmp_path / "run"), "--markdown", "-").out

    assert rows(text)[1] == [printable(HOSTILE) + RECORDED_CASE, "reproduced 2/2", "pass 2/2"]
    assert [t.content for t in PARSER.parse(text) if t.type == "fence"] == [f"```\n{printable(HOSTILE)}\n"] * 3
    for markup in ("<img", "<script", "<em>", 'href="d"'):
        assert markup not in PARSER.render(text)


def test_a_quoted_name_notifies_nobody(tmp_path):
    assert "@\u2060team" in PARSER.render(markdown(run({"1.20.3": {"@team": "pass"}}), tmp_path))


@pytest.mark.parametrize(("cases", "targets"), [(3000, 1), (60, 200), (5, 1500)])
def test_no_matrix_takes_the_page_past_its_limit(tmp_path, cases, targets):
    column = {f"a_case_with_a_long_name_{n}": "pass" for n in range(cases)}
    results = run({f"1.{n}.0": column | {"sick": "pass" if n else "fail"} for n in range(targets)})

    text = markdown(results, tmp_path)

    assert len(text) <= 60_000
    assert "### FAIL: sick on 1.0.0" in text
    assert "leaves out" in text or "Left out" in text


def test_many_findings_fit_in_a_github_issue_and_the_grid_stays_whole(tmp_path):
    results = run({"1.20.3": {f"case{n}": "fail" for n in range(100)}})
    for each in results.results:
        each.detail = f"{each.case} " * 300

    text = markdown(results, tmp_path)

    assert len(text) <= 60_000
    assert "Left out for length" in text
    assert rows(text)[1:101] == [[f"case{n}", "FAIL"] for n in range(100)]
