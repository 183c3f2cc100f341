"""The plan of a run: which case runs on which target, and which cluster each such cell needs."""

import hashlib
import inspect
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from pydantic import BaseModel

from ..clusters.providers import PROVIDERS
from ..errors import UsageError
from ..files import bundled
from ..node_ops.runtime import NO_CRI_PROXY
from ..request import Request
from ..target import KubeletSettings, Target, release
from ..verdicts.known_bugs import Bug
from ..verdicts.results import CaseEntry

_USUAL_SECONDS = 15


class Cell(BaseModel):
    case: str
    target: Target
    attempt: int = 1
    settings: KubeletSettings = KubeletSettings()  # the case's own
    exclusive: bool = False
    lane: int = 0  # exclusive cells take turns on a few clusters, which no other cell uses
    seconds: float = _USUAL_SECONDS
    skip: str | None = None

    @property
    def cluster_target(self) -> Target:
        return self.target.model_copy(update={"settings": self.target.settings | self.settings})

    @property
    def cluster(self) -> str | None:
        """Cells with the same key share a cluster."""
        if self.skip:
            return None
        alone = f"lane {self.lane}" if self.exclusive else ""
        return hashlib.sha256(f"{self.cluster_target.id} {alone}".encode()).hexdigest()[:16]

    @property
    def evidence(self) -> str:
        name = re.sub(r"[^\w.-]", "_", self.case)[:100]
        if name != self.case:
            name += f"-{hashlib.sha256(self.case.encode()).hexdigest()[:6]}"
        return f"evidence/{self.target.id}/{name}" + (f".{self.attempt}" if self.attempt > 1 else "")


class Slot(NamedTuple):
    """What a case is parametrised with."""

    target: Target
    attempt: int

    @property
    def id(self) -> str:
        return self.target.id + (f"#{self.attempt}" if self.attempt > 1 else "")


class Plan(BaseModel):
    """Made by the controller, and sent to each worker."""

    request: Request
    record: list[Bug]
    targets: list[Target]
    cells: dict[str, Cell] = {}  # by pytest's node id, in the order in which to start them
    out: Path = Path()
    pool: Path = Path()

    def slots(self) -> list[Slot]:
        return [Slot(target, attempt + 1) for target in self.targets for attempt in range(self.request.repeat)]


PLAN = pytest.StashKey[Plan]()


def is_cell(item: pytest.Item) -> bool:
    return "_initlab_cell" in getattr(getattr(item, "callspec", None), "params", {})


def _lacks_sidecars(target: Target) -> str | None:
    if target.feature_gates.get("SidecarContainers", min(target.kubelet_release, release(target.version)) >= (1, 29)):
        return None
    return "This target has no sidecar containers. They are on by default from 1.29."


def _lacks_cri_proxy(target: Target) -> str | None:
    return None if (target.provider, target.runtime) == ("local", "containerd") else NO_CRI_PROXY


_FEATURES = {"sidecars": _lacks_sidecars, "cri-proxy": _lacks_cri_proxy}


def _settings(item: pytest.Item) -> KubeletSettings:
    settings = KubeletSettings()
    for mark in item.iter_markers("kubelet"):
        settings |= KubeletSettings(flags=tuple(map(str, mark.args)), config=dict(mark.kwargs))
    return settings


def _case_name(item: pytest.Function, slot: Slot) -> str:
    """The function's name without `test_`, and with the ids of any parameters of its own."""
    own = item.callspec.id.replace(slot.id, "", 1).strip("-")
    return item.originalname.removeprefix("test_") + (f"[{own}]" if own else "")


def cell_of(item: pytest.Item) -> Cell:
    assert isinstance(item, pytest.Function)
    slot = item.callspec.params["_initlab_cell"]
    assert isinstance(slot, Slot)
    target = slot.target
    settings, exclusive = _settings(item), item.get_closest_marker("exclusive") is not None
    reasons = [PROVIDERS[target.provider].unsupported(target, own_node=exclusive or bool(settings))]
    for feature in (each for mark in item.iter_markers("needs") for each in mark.args):
        if feature not in _FEATURES:
            raise UsageError(f"{item.originalname} needs {feature!r}.", f"Known features: {', '.join(_FEATURES)}.")
        reasons.append(_FEATURES[feature](target))
    takes = item.get_closest_marker("takes")
    return Cell(
        case=_case_name(item, slot),
        target=target,
        attempt=slot.attempt,
        settings=settings,
        exclusive=exclusive,
        seconds=takes.args[0] if takes and takes.args else _USUAL_SECONDS,
        skip=next(filter(None, reasons), None),
    )


def describe(item: pytest.Item, cell: Cell) -> CaseEntry:
    assert isinstance(item, pytest.Function)
    ours = item.path.resolve().is_relative_to(bundled("cases"))
    place = [str(item.path), *([item.cls.__name__] if item.cls else []), item.originalname]
    return CaseEntry(
        story=inspect.getdoc(item.function) or "",
        marks=sorted({mark.name for mark in item.iter_markers()} - {"parametrize", "takes"}),
        selector=cell.case if ours else "::".join(place),
        settings=cell.settings,
    )
