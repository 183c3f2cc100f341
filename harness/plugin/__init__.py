"""The pytest plugin. It is loaded into every pytest run, so it stays light and inert until it is used.

It wakes when `--kube` or one of its like is given, or when a collected test uses one of its fixtures.
"""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from . import case_code, options
from .fixtures import _initlab_cell, _initlab_stage, api, apply, expect, node
from .marks import MARKS

__all__ = ["_initlab_cell", "_initlab_stage", "api", "apply", "expect", "node"]


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_switch(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser, args: list[str]) -> None:
    if options.is_asked_for(early_config, args):
        options.add_all(early_config, parser, args)
        case_code.report_passing_asserts(early_config)


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, Any]:
    options.take_over_workers(config)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    for line in MARKS:
        config.addinivalue_line("markers", line)
    if assignment := getattr(config, "workerinput", {}).get("initlab"):
        from .worker import Worker

        config.pluginmanager.register(Worker(config, assignment))


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> None:
    if case_code.may_hold_cases(module_path):
        case_code.report_passing_asserts(parent.config, module_path.parent)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Make a cell of each case for each target."""
    if "_initlab_cell" not in metafunc.fixturenames:
        return
    from .cells import SLOTS

    config = metafunc.config
    if SLOTS not in config.stash:
        from .controller import Controller

        if hasattr(config, "workerinput"):
            pytest.fail("To run initlab's cases with -n, add --kube VERSIONS or --initlab.", pytrace=False)
        config.pluginmanager.register(Controller.of_plain_pytest(config))
    slots = config.stash[SLOTS]
    metafunc.parametrize("_initlab_cell", slots, ids=[slot.id for slot in slots], indirect=True)
