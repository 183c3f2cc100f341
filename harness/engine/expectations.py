"""The `expect` fixture."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

import allure

from ..errors import StagingError, Unsupported
from ..kube.hangs import Subject, eventually_holds, holds_within
from ..kube.namespace import Namespace
from ..kube.pods import Pod
from ..kube.workloads import Workload
from ..verdicts.judging import Check
from ..verdicts.rules import RULES
from ..waiting import holds, scaled

# The kubelet restarts a container at once, then after 10 s, then after 20 s more.
_BEYOND_BACK_OFF = 35.0
_LATE = "It came true only after the deadline. "


class Expect:
    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self.checks: list[Check] = []

    def __call__(self, name: str, passed: object, seen: object = "") -> bool:
        """Record the check `name`. `seen`, usually a pod, is described beside it."""
        if not isinstance(name, str):
            raise StagingError("The first argument of expect must be a name.", 'Write expect("name", condition, pod).')
        passed = holds(passed, f"The check {name}")
        described = str(seen) if isinstance(seen, Pod | Workload) else self._namespace.recorder.clean(str(seen))
        return self.record(name, passed, described)

    def record(self, name: str, passed: bool, detail: str) -> bool:
        """For initlab's own words, in which whatever a container said has been cleaned already."""
        clean = self._namespace.recorder.clean_own
        check = Check(name=clean(name), passed=passed, detail=clean(detail))
        self.checks.append(check)
        text = f"{check.name}: {'holds' if check.passed else 'DOES NOT HOLD'}"
        self._namespace.recorder.note("check", f"{text}. {check.detail}")
        with suppress(AssertionError), allure.step(text):
            if not check.passed:
                raise AssertionError(check.detail)  # only to mark the step as failed
        return check.passed

    def _looking(self, name: str, probe: Callable[[], object]) -> Callable[[], bool]:
        if not callable(probe):
            raise StagingError(f"The check {name} needs a function.", "Put `lambda:` before the condition.")

        def look() -> bool:
            self._namespace.require_sound()
            return holds(probe(), f"The check {name}")

        return look

    def eventually(
        self, name: str, probe: Callable[[], object], subject: Subject, within: float = _BEYOND_BACK_OFF
    ) -> bool:
        """A check for hangs. It fails if the subject stands still for `within` seconds while the kubelet is healthy."""
        with self._namespace.recorder.step(f"wait for {name}, or for {scaled(within):.0f} s without progress"):
            ending = eventually_holds(self._namespace, self._looking(name, probe), subject, scaled(within))
        return self.record(name, ending == "in time", _LATE * (ending == "late") + str(subject))

    def within(self, name: str, function: Callable[[], object], seconds: float) -> bool:
        """A check for a rule about time. `seconds` count from now, and are not scaled."""
        if not 0 < seconds < math.inf:
            raise StagingError(f"The check {name} needs a number of seconds above 0, not {seconds}.")
        began = time.monotonic()
        with self._namespace.recorder.step(f"wait for {name}, for {seconds:g} s"):
            passed = holds_within(self._namespace, self._looking(name, function), seconds)
        seen = f"{'true' if passed else 'still false'} after {time.monotonic() - began:.1f} s"
        return self.record(name, passed, f"It was {seen}, and the limit is {seconds:g} s.")

    def rule(self, name: str, pod: Pod, within: float = _BEYOND_BACK_OFF) -> bool:
        """Check one of initlab's rules on the pod's history. One about the present fails as `eventually` does."""
        if name not in RULES:
            raise StagingError(f"There is no rule {name!r}.", f"The rules are {', '.join(RULES)}.")
        if self._namespace.files is None:
            raise Unsupported("The case checks a rule, which needs access to the node.")

        seen = [""]

        def holds_now() -> bool:
            latest = pod.now  # first, since it may wait
            found = next(RULES[name].violations(self._namespace.recorder.history(pod.uid), latest), None)
            seen.extend(filter(None, [found]))
            return found is None

        if RULES[name].eventual:
            ending = eventually_holds(self._namespace, holds_now, pod, scaled(within))
        else:
            ending = "in time" if holds_now() else "never"
        passed = ending == "in time"
        return self.record(name, passed, "" if passed else f"{seen[-1]}. {_LATE * (ending == 'late')}{pod}")

    def staged(self, condition: object, what: str) -> None:
        """Insist on a precondition. If it does not hold, the verdict is `error`."""
        if not holds(condition, "The precondition"):
            raise StagingError(f"The case could not be set up: it needs {what}.")
