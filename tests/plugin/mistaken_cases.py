"""Cases with mistakes in them, and their right twins. test_mistakes.py has the verdict of each."""

import os
import posix
import signal
import sys
import threading
import time
import unittest.mock
from contextlib import suppress

import pytest
from mistaken_helper import require


def in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


@pytest.mark.parametrize("value", [1, 2])
def test_subtest(expect, subtests, value):
    with subtests.test("only"):
        assert value == 1


def test_subtest_raises(expect, subtests):
    with subtests.test("only"):
        raise KeyError("typo")
    expect("reached", True)


def test_thread_asserts(expect):
    in_thread(lambda: require(False))
    expect("reached", True)


def test_thread_raises(expect):
    in_thread(lambda: 1 / 0)
    expect("reached", True)


def test_thread_is_left(expect):
    threading.Thread(target=time.sleep, args=(9999,), daemon=False).start()
    expect("reached", True)


ALWAYS_TRUE = {"generator": lambda: (n == 1 for n in [2]), "map": lambda: map(bool, [0]), "list": lambda: [False]}


@pytest.mark.parametrize("kind", ALWAYS_TRUE)
def test_always_true(expect, kind):
    expect("all", ALWAYS_TRUE[kind]())


def test_always_true_eventually(apply, expect):
    expect.eventually("all", ALWAYS_TRUE["generator"], apply("canary.yaml"))


def test_always_true_precondition(expect):
    expect.staged(lambda: False, "something")
    expect("reached", True)


def test_arguments_swapped(expect):
    expect(False, "holds")


async def test_coroutine(expect):
    expect("reached", True)


def test_xfail(expect):
    pytest.xfail("later")


def test_exit_after_a_failed_check(expect):
    expect("kept", False)
    sys.exit(0)


def test_pytest_exit(expect):
    expect("reached", True)
    pytest.exit("enough", 0)


def test_os_exit(expect):
    os._exit(0)


def test_process_really_ends(expect):
    posix._exit(0)


def test_lone_surrogate(expect):
    expect("name \udcff", False, "\x1b[2J \udcfe")


def test_sleeps(expect):
    time.sleep(9999)


def test_swallows_its_time_out(expect):
    with suppress(BaseException):
        time.sleep(9999)
    expect("reached", True)


def test_deaf_to_its_time_out(expect):
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    time.sleep(9999)


@pytest.fixture
def hangs_in_teardown(expect):
    yield
    time.sleep(9999)


def test_fixture_hangs(expect, hangs_in_teardown):
    expect("reached", True)


@pytest.fixture
def checks_in_teardown(expect):
    yield
    expect("tidy", False)


def test_fixture_checks_last(expect, checks_in_teardown):
    expect("reached", True)


@pytest.mark.parametrize("code", [-1, 1])
def test_signed(expect, code):
    expect("reached", True)


def test_library_asserts(expect):
    unittest.mock.Mock().assert_called()


def test_pytest_raises(expect):
    with pytest.raises(KeyError):
        pass


def test_helper_asserts(expect):
    require(True)


def test_assert_never_runs(expect):
    for pod in []:
        assert pod.ready


def test_debugger_stays(expect):
    expect("no-trace-function", sys.gettrace() is None)
