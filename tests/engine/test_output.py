"""What a run does to the directory that it is given."""

import shutil

import pytest

from initlab.engine import rerun
from initlab.engine.attempt import Outcome
from initlab.engine.output import Output
from initlab.engine.plan import Cell, Matrix, Plan
from initlab.request import Request
from initlab.target import Facts, Target
from initlab.verdicts.judging import Check, Observation, judge
from initlab.verdicts.results import CaseEntry
from support.command import cells, initlab
from support.stored_results import RECORDED, report, run, saved

TARGET = Target(version="1.34.3", runtime="containerd")
FACTS = Facts(kubernetes="1.34.3", runtime="containerd", runtime_version="", cgroup="v1")
PASSED = Observation(facts=FACTS, checks=[Check(name="ran", passed=True)])
NO_CLUSTER = Observation(error="The cluster did not start.")


def carry_out(out, case, seen):
    cell = Cell(case=case, target=TARGET)
    matrix = Matrix(request=Request(out=str(out)), known_bugs=[], targets=[TARGET])
    output = Output(Plan(matrix=matrix, cases={case: CaseEntry(story="", selector=case)}, cells={case: cell}))
    if seen:
        (output.drafts / cell.evidence).mkdir(parents=True)
        (output.drafts / cell.evidence / "kubelet.log").write_text(case)
        output.add(cell, Outcome(seen=seen, judgement=judge(case, seen, [])))
    output.close()
    return output.directory / cell.evidence


def files_in(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_new_results_replace_the_earlier_ones_and_spare_the_users_files(tmp_path):
    first = carry_out(tmp_path, "first", PASSED)
    (first / "notes.md").write_text("mine")
    (tmp_path / "findings").mkdir()
    (tmp_path / "findings/test_mine.py").write_text("mine")

    second = carry_out(tmp_path, "second", PASSED)

    assert (list(cells(tmp_path)), (second / "kubelet.log").read_text()) == (["second"], "second")
    assert [path.name for path in (*first.iterdir(), *tmp_path.glob("findings/*"))] == ["notes.md", "test_mine.py"]


@pytest.mark.parametrize("seen", [NO_CLUSTER, None], ids=["no cluster", "interrupted"])
def test_a_run_with_no_result_leaves_the_earlier_ones_and_is_not_hidden_by_them(tmp_path, seen):
    carry_out(tmp_path, "first", PASSED)
    before = files_in(tmp_path)

    carry_out(tmp_path, "second", seen)

    assert before.items() <= files_in(tmp_path).items()
    assert report(tmp_path).status == 3
    carry_out(tmp_path, "third", PASSED)
    assert report(tmp_path).status == 0


def test_results_with_no_list_of_their_files_are_replaced_too_and_notes_in_them_stay(tmp_path):
    out = shutil.copytree(RECORDED, tmp_path / "out")
    (notes := next(out.glob("evidence/*/*")) / "notes.txt").write_text("mine")

    evidence = carry_out(out, "new", PASSED)

    assert [path for path in files_in(out / "evidence") if evidence not in path.parents] == [notes]
    assert list(cells(out)) == ["new"]


def test_rerun_takes_the_cells_that_never_ended_or_flipped(tmp_path):
    earlier = run({"1.20.3": {"good": "pass", "killed": "-", "flaky": "pass reproduced", "bad": "fail"}})

    assert rerun.selectors(Request(rerun=str(saved(earlier, tmp_path)))) == ["killed", "flaky", "bad"]


@pytest.mark.parametrize(("verdict", "status"), [("pass", 0), ("skipped", 3)])
def test_with_nothing_to_repeat_the_earlier_answer_stands(tmp_path, verdict, status):
    initlab("run", "--rerun", saved(run(verdict), tmp_path)).expect(status, "nothing to repeat")
