"""The fixtures that cases use. docs/writing-cases.md is their reference."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..engine.expectations import Expect
    from ..engine.plan import Cell
    from ..engine.stage import Stage
    from ..kube.applying import Apply
    from ..node_ops.whole_node import WholeNode


@pytest.fixture
def _initlab_cell(request: pytest.FixtureRequest) -> "Cell":
    from ..engine.plan import PLAN

    cell = request.config.stash[PLAN].cells[request.node.nodeid]
    if cell.skip:
        pytest.skip(cell.skip)
    return cell


@pytest.fixture
def _initlab_stage(request: pytest.FixtureRequest, _initlab_cell: "Cell") -> Iterator["Stage"]:
    from ..engine.plan import PLAN
    from ..engine.stage import STAGE, Stage

    stage = request.node.stash[STAGE] = Stage(request.config.stash[PLAN], _initlab_cell, request.path.parent)
    yield stage
    stage.close()


@pytest.fixture
def apply(_initlab_stage: "Stage") -> "Apply":
    """initlab: create the objects of a manifest in the case's namespace; returns a handle on the last."""
    return _initlab_stage.apply


@pytest.fixture
def node(_initlab_stage: "Stage") -> "WholeNode":
    """initlab: stage faults on the node that runs the case's pods."""
    if _initlab_stage.node is None:
        pytest.skip(f"The case needs access to the node. {_initlab_stage.access.no_node_because}")
    return _initlab_stage.node


@pytest.fixture
def expect(_initlab_stage: "Stage") -> "Expect":
    """initlab: record a named check, and go on."""
    return _initlab_stage.expect
