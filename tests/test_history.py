import json
from pathlib import Path

import pytest

from initlab.history import History

STORED = sorted(Path(__file__).parent.glob("**/timeline.json")) + sorted(Path(__file__).parent.glob("*/histories/*"))


@pytest.mark.parametrize("path", STORED, ids=lambda path: "/".join(path.parts[-3:]))
def test_a_stored_timeline_opens_whole(path):
    stored = json.loads(path.read_text())

    again = History.model_validate(stored).model_dump(mode="json")

    lists = {"events": [], "executions": []}
    assert again | lists == stored | lists
    for key in lists:
        assert all(new.items() >= old.items() for new, old in zip(again[key], stored[key], strict=True))
