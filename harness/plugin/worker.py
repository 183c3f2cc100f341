"""The xdist worker's side of a run."""

import pytest

from ..engine.attempt import Assignment
from .cells import SLOTS, slots_of
from .observer import Observer

PAUSE_ID = "initlab-pause"


class Pause(pytest.Item):
    """xdist starts a test only once it knows the next, which would chain a cell behind a long one.

    So each cell is sent together with this item, which does nothing and reports nothing.
    """

    def runtest(self) -> None:
        raise NotImplementedError


class Worker:
    def __init__(self, config: pytest.Config, sent: str) -> None:
        assignment = Assignment.model_validate_json(sent)
        self._plan, config.stash[SLOTS] = assignment.plan, slots_of(assignment.plan.matrix)
        self._collected: dict[str, pytest.Item] = {}
        config.pluginmanager.register(Observer(config, assignment))

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._collected[item.nodeid] = item

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """The plan decides what runs, whatever this process's own selection has left."""
        pause = Pause.from_parent(session, name=PAUSE_ID, nodeid=PAUSE_ID)
        session.items[:] = [*(self._collected[nodeid] for nodeid in self._plan.cells), pause]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        return True if isinstance(item, Pause) else None
