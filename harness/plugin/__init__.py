"""The pytest plugin. It is loaded into every pytest run, so it stays light and inert until it is used.

It wakes when `--kube` or one of its like is given, or when a collected test uses one of its fixtures.
"""

from collections.abc import Generator
from typing import Any

import pytest

from . import options
from .fixtures import _initlab_cell, _initlab_stage, apply, expect, node
from .marks import MARKS

__all__ = ["_initlab_cell", "_initlab_stage", "apply", "expect", "node"]


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_switch(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser, args: list[str]) -> None:
    if options.is_asked_for(early_config, args):
        options.add_all(early_config, parser)


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, Any]:
    options.take_over_workers(config)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    for line in MARKS:
        config.addinivalue_line("markers", line)
    if plan := getattr(config, "workerinput", {}).get("initlab"):
        from .worker import Worker

        config.pluginmanager.register(Worker(config, plan))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Make a cell of each case for each target."""
    if "_initlab_cell" not in metafunc.fixturenames:
        return
    from ..engine.plan import PLAN
    from .controller import Controller

    config = metafunc.config
    if PLAN not in config.stash:
        if hasattr(config, "workerinput"):
            pytest.fail("To run initlab's cases with -n, add --kube VERSIONS or --initlab.", pytrace=False)
        config.pluginmanager.register(Controller(config))
    slots = config.stash[PLAN].slots()
    metafunc.parametrize("_initlab_cell", slots, ids=[slot.id for slot in slots], indirect=True)
