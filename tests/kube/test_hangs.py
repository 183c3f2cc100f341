"""Scripted pods on a clock of the test's own. tests/engine/trust_cases.py has a real crawl and a real hang."""

import pytest
import tenacity
from hypothesis import given
from hypothesis import strategies as st

from initlab.kube import hangs
from initlab.kube.snapshots import Snapshot
from initlab.waiting import TimedOut

DEADLINE, PROOF = 35, 4


def pod(uid="one", state="running", restarts=0):
    status = {"name": "init", "state": {state: {}}, "restartCount": restarts}
    spec = {"initContainers": [{"name": "init"}], "containers": [{"name": "app"}]}
    return Snapshot(0, {"metadata": {"uid": uid}, "spec": spec, "status": {"initContainerStatuses": [status]}}, "")


class Script:
    """The subject and the clock. `states` has the pod from each second on."""

    def __init__(self, states):
        self.states, self.now, self.proofs = states, 0, 0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def settle(self):
        self.proofs += 1
        self.sleep(PROOF)

    @property
    def snapshots(self):
        return [self.states[max(second for second in self.states if second <= self.now)]]

    def wait(self, holds_from=float("inf"), seconds=DEADLINE):
        with pytest.MonkeyPatch.context() as patch:
            for module in (hangs, tenacity, tenacity.nap):
                patch.setattr(module, "time", self)
            return hangs.eventually_holds(lambda: self.now >= holds_from, self, seconds)


def crash_loop():
    return Script({0: pod()} | {10 * (2**turn - 1) + 1: pod(restarts=turn + 1) for turn in range(8)})


def test_a_standstill_is_a_hang_after_one_deadline_and_one_proof():
    script = Script({0: pod()})

    assert (script.wait(), script.now, script.proofs) == (False, DEADLINE + PROOF, 1)


def test_what_holds_only_after_the_proof_counts():
    assert Script({0: pod()}).wait(holds_from=DEADLINE + 1)


@given(st.lists(st.integers(1, DEADLINE + PROOF - 1), min_size=1, max_size=8))
def test_a_crawl_is_no_hang_however_long_its_steps_take_together(steps):
    states = {sum(steps[:done]): pod(uid=f"pod-{done}") for done in range(len(steps))}

    assert Script(states).wait(holds_from=sum(steps))


def test_a_hang_after_a_crawl_is_a_hang():
    script = Script({0: pod(state="waiting"), 30: pod(), 60: pod(state="terminated")})

    assert (script.wait(), script.now) == (False, 60 + DEADLINE + PROOF)


def test_going_round_in_a_circle_is_no_progress():
    script = Script({second: pod(state="terminated" if second % 20 else "running") for second in range(0, 400, 10)})

    assert (script.wait(), script.now) == (False, 10 + DEADLINE + PROOF)


@pytest.mark.parametrize(("seconds", "last_counted"), [(35, 11), (60, 31), (120, 71)])
def test_a_crash_loop_counts_while_its_next_turn_fits_the_deadline(seconds, last_counted):
    script = crash_loop()

    assert (script.wait(seconds=seconds), script.now) == (False, last_counted + seconds + PROOF)


def test_what_never_stands_still_is_an_error():
    script = Script({second: pod(uid=f"pod-{second}") for second in range(0, 1000, 20)})

    with pytest.raises(TimedOut, match="still moving"):
        script.wait()
