"""Which hosts a waiting container may be waiting for."""

import pytest

from initlab.check.startup import mentions
from support.manifests import container, thing

SETTINGS = thing("ConfigMap", "settings", data={"DB_HOST": "web"})
FROM_SETTINGS = {"envFrom": [{"configMapRef": {"name": "settings"}}]}


@pytest.mark.parametrize(
    ("waiting", "log", "expected"),
    [
        (container("a", "wget http://web/health"), "", True),
        (container("a", "nc web.shop.svc 80"), "", True),
        (container("a", "nc $DB_HOST 80", **FROM_SETTINGS), "", True),
        ({"env": [{"name": "TARGET", "value": "web:80"}]}, "", True),
        (container("a", "/wait"), "cannot reach web:80", True),
        (container("a", "/migrate", **FROM_SETTINGS), "", False),
        (container("a", "cp -r /src/web /dst; nc web-2 80; nc cobweb 80"), "", False),
    ],
)
def test_a_host_is_named_by_the_command_its_variables_or_the_log(waiting, log, expected):
    assert mentions(waiting, [SETTINGS], log, "web") is expected
