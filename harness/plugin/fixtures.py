"""The fixtures that cases use. docs/contributors.md is their reference."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..engine.attempt import Attempt
    from ..engine.expectations import Expect
    from ..engine.stage import Stage
    from ..kube.applying import Apply
    from ..kube.case_api import CaseApi
    from ..node_ops.whole_node import WholeNode

ATTEMPT = pytest.StashKey["Attempt"]()


@pytest.fixture
def _initlab_cell(request: pytest.FixtureRequest) -> "Attempt":
    """Parametrised over the targets."""
    attempt: Attempt = request.node.stash[ATTEMPT]
    return attempt


@pytest.fixture
def _initlab_stage(request: pytest.FixtureRequest, _initlab_cell: "Attempt") -> Iterator["Stage"]:
    yield _initlab_cell.open([request.path.parent])
    _initlab_cell.close()


@pytest.fixture
def apply(_initlab_stage: "Stage") -> "Apply":
    """initlab: create the objects of a manifest in the case's namespace; returns a handle on the last."""
    return _initlab_stage.apply


@pytest.fixture
def node(_initlab_stage: "Stage") -> "WholeNode":
    """initlab: inject faults on the node that runs the case's pods."""
    return _initlab_stage.node


@pytest.fixture
def expect(_initlab_stage: "Stage") -> "Expect":
    """initlab: record a named check, and go on."""
    return _initlab_stage.expect


@pytest.fixture
def api(_initlab_stage: "Stage") -> "CaseApi":
    """initlab: make any other call of the Kubernetes API."""
    from ..kube.case_api import CaseApi

    return CaseApi(_initlab_stage.namespace)
