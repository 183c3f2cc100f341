"""How a known bug looks to `initlab explore`. Signatures only label what was found; they never steer the search."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from ..history import Role

Action = Literal[
    "remove",
    "kill",
    "lose-sandbox",
    "delete",
    "restart-kubelet",
    "restart-runtime",
    "reboot",
    "fail-CreateContainer",
    "fail-StartContainer",
    "fail-StopContainer",
    "fail-RemoveContainer",
]
Stage = Literal["starting", "running", "exited", "ready", "draining"]


class FaultKind(NamedTuple):
    action: Action
    on: Role | None
    at: Stage
    of: Role | None  # the container that the moment is named after


class FaultPattern(BaseModel):
    """Each key lists the values that it allows. One that is left out allows all."""

    model_config = ConfigDict(extra="forbid", strict=True)

    action: list[Action] = []
    on: list[Role] = []
    at: list[Stage] = []
    of: list[Role] = []

    def fits(self, fault: FaultKind) -> bool:
        allowed: list[Sequence[object]] = [self.action, self.on, self.at, self.of]
        return all(not values or value in values for values, value in zip(allowed, fault, strict=True))


class Signature(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    violates: list[str] = Field(min_length=1)
    faults: list[FaultPattern]

    def fits(self, rule: str, faults: Sequence[FaultKind], *, smallest: bool) -> bool:
        """A smallest schedule needs each of its faults, so one that the signature lacks makes it another bug."""
        if rule not in self.violates or (smallest and len(faults) != len(self.faults)):
            return False
        return any(all(map(FaultPattern.fits, self.faults, some)) for some in combinations(faults, len(self.faults)))
