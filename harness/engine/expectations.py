"""The `expect` fixture."""

from collections.abc import Callable
from contextlib import suppress

import allure

from ..errors import StagingError, Unsupported
from ..kube.hangs import Subject, eventually_holds
from ..kube.namespace import Namespace
from ..kube.pods import Pod
from ..verdicts.judging import Check
from ..verdicts.rules import RULES
from ..waiting import holds, scaled

# The kubelet restarts a container at once, then after 10 s, then after 20 s more.
_BEYOND_BACK_OFF = 35.0


class Expect:
    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self.checks: list[Check] = []

    def __call__(self, name: str, passed: object, seen: object = "") -> bool:
        """Record the check `name`. `seen`, usually a pod, is described beside it."""
        clean = self._namespace.recorder.clean
        if not isinstance(name, str):
            raise StagingError("The first argument of expect must be a name.", 'Write expect("name", condition, pod).')
        check = Check(name=clean(name), passed=holds(passed, f"The check {name}"), detail=clean(str(seen)))
        self.checks.append(check)
        text = f"{check.name}: {'holds' if check.passed else 'DOES NOT HOLD'}"
        self._namespace.recorder.note("check", f"{text}. {check.detail}")
        with suppress(AssertionError), allure.step(text):
            if not check.passed:
                raise AssertionError(check.detail)  # only to mark the step as failed
        return check.passed

    def eventually(
        self, name: str, probe: Callable[[], object], subject: Subject, within: float = _BEYOND_BACK_OFF
    ) -> bool:
        """A check for hangs. It fails only if the subject stands still for `within` seconds, and when settled."""

        def look() -> object:
            self._namespace.require_sound()
            return holds(probe(), f"The check {name}")

        with self._namespace.recorder.step(f"wait for {name}, or for {scaled(within):.0f} s without progress"):
            passed = eventually_holds(look, subject, scaled(within))
        return self(name, passed, subject)

    def rule(self, name: str, pod: Pod, within: float = _BEYOND_BACK_OFF) -> bool:
        """Check one of initlab's rules on the pod's history. One about the present fails as `eventually` does."""
        if name not in RULES:
            raise StagingError(f"There is no rule {name!r}.", f"The rules are {', '.join(RULES)}.")
        if self._namespace.files is None:
            raise Unsupported("The case checks a rule, which needs access to the node.")

        def violation() -> str | None:
            return next(RULES[name].violations(self._namespace.recorder.history(pod.now.uid), pod.now), None)

        came_to_hold = RULES[name].eventual and eventually_holds(lambda: violation() is None, pod, scaled(within))
        found = None if came_to_hold else violation()
        return self(name, found is None, f"{found}. {pod}" if found else "")

    def staged(self, condition: object, what: str) -> None:
        """Insist on a precondition. If it does not hold, the verdict is `error`."""
        if not holds(condition, "The precondition"):
            raise StagingError(f"The case could not be set up: it needs {what}.")
