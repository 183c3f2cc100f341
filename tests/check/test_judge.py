"""`check` is itself judged: it passes no harmed application, and refuses no harmless twin.

`make test` runs a few pairs, and `make test-judge` many. SEED and PAIRS choose others.
"""

import json
import os

import pytest

from support.command import initlab
from support.harms import pairs

pytestmark = pytest.mark.real

FEW = [pytest.param(pair, id=str(pair)) for pair in pairs(seed=7, count=3)]
MANY = [
    pytest.param(pair, id=str(pair), marks=pytest.mark.long)
    for pair in pairs(int(os.environ.get("SEED", 1)), int(os.environ.get("PAIRS", 32)))
]


@pytest.mark.parametrize("harmed", [True, False], ids=["harmed", "twin"])
@pytest.mark.parametrize("pair", FEW + MANY)
def test_only_the_twin_survives(pair, harmed, tmp_path):
    objects = json.dumps(pair.objects(harmed=harmed))

    ran = initlab("check", "-", "--start-timeout=70", "--out", tmp_path, stdin=objects)

    if not harmed:
        ran.expect(0, ": survives", "init succeeded 3 times")
    elif pair.status_when_harmed == 1:
        ran.expect(1, "DOES NOT SURVIVE")
    else:
        ran.expect(3, "wrote to another workload", "/rows", "Add --assert")
