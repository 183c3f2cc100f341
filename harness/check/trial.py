"""What the scenarios of one workload on one target share."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..errors import StagingError
from ..target import Target
from .assertions import Assertion
from .inputs import Application
from .listings import Habits
from .workloads import Workload


class UnjudgedWrite(StagingError):
    """An init container wrote to another workload. Only the user can say whether that did harm."""


@dataclass(frozen=True)
class Options:
    start_seconds: float
    ignored: Sequence[str]
    assertions: Sequence[Assertion]


@dataclass(frozen=True)
class Control:
    """What a copy of the application does when no init container runs again."""

    failure: str | None = None
    failed_runs: int = 0  # of the apps of a pod that runs to completion
    lost_data: frozenset[str] = frozenset()  # patterns of the paths of stand-in files
    others: Habits = field(default_factory=Habits)


@dataclass
class Tested:
    """The evidence so far."""

    runs: dict[str, int] = field(default_factory=dict)  # the most of each init container, in one pod
    holds: list[float] = field(default_factory=list)  # seconds
    ended: bool = False  # its apps succeeded after init had run again
    claims: set[str] = field(default_factory=set)
    stand_ins: int = 0
    others: set[str] = field(default_factory=set)
    not_compared: set[str] = field(default_factory=set)
    assertions: set[Assertion] = field(default_factory=set)


@dataclass
class Trial:
    application: Application
    workload: Workload
    target: Target
    options: Options
    obstacle: str = ""  # why it does not start. The first scenario to learn it spares the others the wait
    unjudged_write: str = ""  # with one, it cannot be shown to survive, so the others need not go on watching
    notes: list[str] = field(default_factory=list)
    tuners: dict[str, str] = field(default_factory=dict)  # init containers whose logs show that they must be left out
    tested: Tested = field(default_factory=Tested)
    controls: dict[bool, Control] = field(default_factory=dict)  # by whether the claims had stand-in data
    control_lock: threading.Lock = field(default_factory=threading.Lock)

    def require_no_obstacle(self) -> None:
        if self.obstacle:
            raise StagingError(self.obstacle)

    def require_no_unjudged_write(self) -> None:
        if self.unjudged_write:
            raise UnjudgedWrite(self.unjudged_write)
