"""The order in which `helm install` applies a chart's objects."""

from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

from ..pod.objects import Entry


class Phase(IntEnum):
    PRE_INSTALL = 0
    INSTALL = 1
    POST_INSTALL = 2
    LATER = 3  # tests, and the hooks of an upgrade, a rollback or a deletion


class Turn(NamedTuple):
    phase: Phase
    weight: int = 0
    name: str = ""


def turn_of(entry: Entry) -> Turn:
    annotations, weight = entry.metadata.annotations, 0
    if not (events := set(annotations.get("helm.sh/hook", "").replace(",", " ").split())):
        return Turn(Phase.INSTALL)
    with suppress(ValueError):  # Helm too takes that for 0
        weight = int(annotations.get("helm.sh/hook-weight", "0"))
    if events & {"pre-install", "crd-install"}:
        return Turn(Phase.PRE_INSTALL, weight, entry.name)
    return Turn(Phase.POST_INSTALL if "post-install" in events else Phase.LATER, weight, entry.name)
