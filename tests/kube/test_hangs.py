"""Scripted pods on a clock of the test's own. tests/engine/trust_cases.py has a real crawl and a real hang."""

import pytest
import tenacity
from hypothesis import given
from hypothesis import strategies as st

from initlab.kube import hangs
from initlab.kube.snapshots import Snapshot
from initlab.waiting import TimedOut, poll

DEADLINE, CANARY, SYNC = 35, 3, 4
PROOF = CANARY + SYNC


def about(seconds):
    return pytest.approx(seconds, abs=1)


def pod(uid="one", state="running", restarts=0):
    status = {"name": "init", "state": {state: {}}, "restartCount": restarts}
    spec = {"initContainers": [{"name": "init"}], "containers": [{"name": "app"}]}
    return Snapshot(0, {"metadata": {"uid": uid}, "spec": spec, "status": {"initContainerStatuses": [status]}}, "")


class Script:
    """The subject and the clock. `states` has the pod from each second on."""

    def __init__(self, states, sync=SYNC, static=False):
        self.states, self.now, self.proofs, self.prompts = states, 0, 0, []
        self.sync, self.static = sync, static

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def settle(self):
        self.proofs += 1
        self.sleep(self.sync)

    def prompt_sync(self):
        self.prompts.append(self.now)
        return not self.static

    def canary(self, _, unless):
        poll(unless, CANARY, 0.5)

    @property
    def snapshots(self):
        return [self.states[max(second for second in self.states if second <= self.now)]]

    def _on_its_clock(self, judge):
        with pytest.MonkeyPatch.context() as patch:
            for module in (hangs, tenacity, tenacity.nap):
                patch.setattr(module, "time", self)
            patch.setattr(hangs, "prove_kubelet_alive", self.canary)
            return judge()

    def ending(self, holds_from=float("inf"), seconds=DEADLINE):
        return self._on_its_clock(lambda: hangs.eventually_holds(None, lambda: self.now >= holds_from, self, seconds))

    def wait(self, holds_from=float("inf"), seconds=DEADLINE):
        return self.ending(holds_from, seconds) == "in time"

    def within(self, seconds, holds_from):
        return self._on_its_clock(lambda: hangs.holds_within(None, lambda: self.now >= holds_from, seconds))


def crash_loop():
    return Script({0: pod()} | {10 * (2**turn - 1) + 1: pod(restarts=turn + 1) for turn in range(8)})


def test_a_standstill_is_a_hang_after_one_deadline_and_one_proof():
    script = Script({0: pod()})

    assert (script.wait(), script.now, script.proofs) == (False, about(DEADLINE + PROOF), 1)


def test_the_kubelet_is_given_its_turn_before_the_deadline():
    script = Script({0: pod()})

    script.wait()

    assert len(script.prompts) >= 5
    assert DEADLINE / 2 < min(script.prompts) < max(script.prompts) < DEADLINE


def test_what_comes_true_while_the_proof_waits_out_a_grace_period_is_late():
    assert Script({0: pod(), 100: pod(state="terminated")}, sync=90).ending(holds_from=100) == "late"


@pytest.mark.parametrize(
    ("script", "holds_from", "cause"),
    [(Script({0: pod()}), DEADLINE + 2, "too slow"), (Script({0: pod()}, sync=90, static=True), 80, "static pod")],
)
def test_lateness_that_may_be_the_nodes_is_an_error(script, holds_from, cause):
    with pytest.raises(TimedOut, match=cause):
        script.wait(holds_from)


def test_a_rule_about_time_holds_fails_or_cannot_be_judged():
    assert Script({}).within(10, holds_from=9)
    assert not Script({}).within(10, holds_from=10 + CANARY + 1)
    with pytest.raises(TimedOut, match="too slow"):
        Script({}).within(10, holds_from=11)


@given(st.lists(st.integers(1, DEADLINE - 1), min_size=1, max_size=8))
def test_a_crawl_is_no_hang_however_long_its_steps_take_together(steps):
    states = {sum(steps[:done]): pod(uid=f"pod-{done}") for done in range(len(steps))}

    assert Script(states).wait(holds_from=sum(steps))


def test_a_hang_after_a_crawl_is_a_hang():
    script = Script({0: pod(state="waiting"), 30: pod(), 60: pod(state="terminated")})

    assert (script.wait(), script.now) == (False, about(60 + DEADLINE + PROOF))


def test_going_round_in_a_circle_is_no_progress():
    script = Script({second: pod(state="terminated" if second % 20 else "running") for second in range(0, 400, 10)})

    assert (script.wait(), script.now) == (False, about(10 + DEADLINE + PROOF))


@pytest.mark.parametrize(("seconds", "last_counted"), [(35, 11), (60, 31), (120, 71)])
def test_a_crash_loop_counts_while_its_next_turn_fits_the_deadline(seconds, last_counted):
    script = crash_loop()

    assert (script.wait(seconds=seconds), script.now) == (False, about(last_counted + seconds + PROOF))


def test_what_never_stands_still_is_an_error():
    script = Script({second: pod(uid=f"pod-{second}") for second in range(0, 1000, 20)})

    with pytest.raises(TimedOut, match="still moving"):
        script.wait()
