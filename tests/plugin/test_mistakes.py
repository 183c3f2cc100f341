"""A mistake in a case is never a pass, is not blamed on Kubernetes, and leaves the other cells' results alone."""

import shutil
import sys
from pathlib import Path

import pytest

from support.clusters import NEW
from support.command import cells, initlab, run

pytestmark = pytest.mark.real

VERDICTS = {
    "subtest[1]": ("pass", ""),
    "subtest[2]": ("fail", "assert 2 == 1"),
    "subtest_raises": ("error", "KeyError: 'typo'"),
    "thread_asserts": ("fail", "mistaken_helper.py, line"),
    "thread_raises": ("error", "ZeroDivisionError"),
    "thread_is_left": ("pass", ""),
    "always_true[generator]": ("error", "The check all was given a generator"),
    "always_true[map]": ("error", "was given a map"),
    "always_true[list]": ("error", "was given a list"),
    "always_true_eventually": ("error", "was given a generator"),
    "always_true_precondition": ("error", "was given a function"),
    "arguments_swapped": ("error", "must be a name"),
    "coroutine": ("error", "async def"),
    "xfail": ("skipped", "later"),
    "exit_after_a_failed_check": ("error", "SystemExit"),
    "pytest_exit": ("error", "enough"),
    "os_exit": ("error", "os._exit(0)"),
    "process_really_ends": ("error", "The process running the case died"),
    "lone_surrogate": ("fail", "\\udcfe"),
    "sleeps": ("error", "in test_sleeps\n    time.sleep(9999)"),
    "swallows_its_time_out": ("error", "timed out after 8 s"),
    "deaf_to_its_time_out": ("error", "in test_deaf_to_its_time_out"),
    "fixture_hangs": ("error", "in hangs_in_teardown"),
    "fixture_checks_last": ("fail", ""),
    "signed[-1]": ("pass", ""),
    "signed[1]": ("pass", ""),
    "library_asserts": ("error", "to have been called"),
    "pytest_raises": ("fail", "DID NOT RAISE"),
    "helper_asserts": ("pass", ""),
    "assert_never_runs": ("error", "checked nothing"),
    "debugger_stays": ("pass", ""),
}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    made = tmp_path_factory.mktemp("mistakes")
    for path in Path(__file__).parent.glob("mistaken_*.py"):
        shutil.copy(path, made)
    return made


@pytest.fixture(scope="module")
def found(directory):
    limit = ["--case-timeout=4", "--timeout-scale=2"]
    initlab("run", "mistaken_cases.py", "--kube", NEW, *limit, "-n4", "--out=out", cwd=directory).expect(1)
    return cells(directory / "out")


@pytest.mark.parametrize("case", VERDICTS)
def test_each_mistake_gets_its_verdict(found, case):
    verdict, phrase = VERDICTS[case]

    assert (found[case]["verdict"], phrase in found[case]["detail"]) == (verdict, True), found[case]["detail"]


def test_a_failed_check_is_kept_and_text_stays_text(found, directory):
    evidence = directory / "out" / found["lone_surrogate"]["evidence"]

    assert found.keys() == VERDICTS.keys()
    assert [(check["name"], check["passed"]) for check in found["exit_after_a_failed_check"]["checks"]] == [
        ("kept", False)
    ]
    assert [path.name for path in evidence.glob("*.txt") if "\x1b" in path.read_text()] == []
    assert "[2J" in (evidence / "verdict.txt").read_text()


def test_a_case_that_ends_its_process_cannot_end_a_run_of_its_own(directory):
    alone = ["mistaken_cases.py::test_process_really_ends", "--kube", NEW, "--out=alone"]

    initlab("run", *alone, cwd=directory).expect(3, "The process running the case died")


def test_plain_pytest_with_no_worker_survives_them_and_sees_asserts_in_a_module_that_it_had_compiled(directory):
    pytest_, env = [sys.executable, "-m", "pytest", "mistaken_cases.py"], {"PYTHONDONTWRITEBYTECODE": ""}
    run([*pytest_, "-pno:initlab", "--collect-only"], cwd=directory, env=env).expect(0)
    chosen = ["-k", "os_exit or thread_is_left or helper_asserts or subtest or xfail", "-n0", "--kube", NEW]

    ran = run([*pytest_, *chosen, "--out=plain"], cwd=directory, env=env, timeout=600)

    ran.expect(1, "3 failed, 3 passed, 1 skipped")
    assert all(cell["verdict"] == VERDICTS[case][0] for case, cell in cells(directory / "plain").items())
