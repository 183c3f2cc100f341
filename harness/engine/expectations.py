"""The `expect` fixture."""

from collections.abc import Callable

import allure

from ..errors import StagingError
from ..kube.hangs import Subject, eventually_holds
from ..kube.namespace import Namespace
from ..kube.secret_data import hidden
from ..verdicts.judging import Check
from ..waiting import scaled

# The kubelet restarts a container at once, then after 10 s, then after 20 s more.
_BEYOND_BACK_OFF = 35.0


class Expect:
    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self.checks: list[Check] = []

    def __call__(self, name: str, passed: object, seen: object = "") -> bool:
        """Record the check `name`. `seen`, usually a pod, is described beside it."""
        if callable(passed):
            raise StagingError(f"The check {name} was given a function.", "Call it, or use expect.eventually.")
        check = Check(name=name, passed=bool(passed), detail=hidden(str(seen), self._namespace.applied))
        self.checks.append(check)
        text = f"{name}: {'holds' if check.passed else 'DOES NOT HOLD'}"
        self._namespace.timeline.note("check", f"{text}. {check.detail}")
        try:
            with allure.step(text):
                if not check.passed:
                    raise AssertionError(check.detail)
        except AssertionError:  # raised only to mark the step as failed
            pass
        return check.passed

    def eventually(
        self, name: str, probe: Callable[[], object], subject: Subject, within: float = _BEYOND_BACK_OFF
    ) -> bool:
        """A check for hangs. It fails only if the subject stands still for `within` seconds, with the kubelet alive."""

        def look() -> object:
            self._namespace.require_sound()
            return probe()

        with self._namespace.timeline.step(f"wait for {name}, or for {scaled(within):.0f} s without progress"):
            passed = eventually_holds(look, subject, scaled(within))
        return self(name, passed, subject)

    def staged(self, condition: object, what: str) -> None:
        """Insist on a precondition. If it does not hold, the verdict is `error`."""
        if not condition:
            raise StagingError(f"The case was not staged: it needs {what}.")
