import pytest

from initlab.errors import CommandError
from initlab.node_ops.shell import run_here


def test_a_program_that_is_slow_to_read_gets_all_its_input():
    assert run_here(["sh", "-c", "sleep 1; wc -c"], bytes(5_000_000), timeout=20).strip() == b"5000000"


def test_a_program_that_does_not_end_is_killed_and_reported():
    with pytest.raises(CommandError, match="did not end in time"):
        run_here(["sleep", "600"], timeout=0.1)
