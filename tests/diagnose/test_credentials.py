"""`initlab diagnose` shows what containers said, and none of their credentials."""

import base64
import json

import pytest

from support.api_server import api_server, listing

SECRET = {
    "kind": "Secret",
    "metadata": {"name": "db", "namespace": "shop"},
    "data": {"word": base64.b64encode(b"Zq7s").decode()},
}
SAID = "Zq7s and Zq7l, at postgres://me:Zq7u@db"
INIT = {"name": "init", "env": [{"name": "API_TOKEN", "value": "Zq7l"}], "envFrom": [{"secretRef": {"name": "db"}}]}
ENDED = {"terminated": {"exitCode": 1, "message": SAID, "startedAt": "2026-01-01T00:00:00Z"}}
POD = {
    "kind": "Pod",
    "metadata": {"name": "web", "namespace": "shop"},
    "spec": {"initContainers": [INIT], "containers": [{"name": "app"}]},
    "status": {
        "phase": "Pending",
        "initContainerStatuses": [{"name": "init", "state": ENDED, "restartCount": 3}],
        "containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "PodInitializing"}}}],
    },
}


@pytest.mark.parametrize("flags", [[], ["--json"]])
@pytest.mark.parametrize("may_read", [True, False])
def test_a_log_and_a_termination_message_lose_all_that_can_be_known(diagnose, tmp_path, may_read, flags):
    def answer(path, *_):
        if path.endswith("/secrets/db"):
            return (200, SECRET) if may_read else (403, {"message": "no"})
        return {"pods": listing("Pod", POD), "events": listing("Event"), "log": (200, f"log: {SAID}")}[
            path.rpartition("/")[2]
        ]

    with api_server(tmp_path, answer) as kubeconfig:
        status, text = diagnose("--kubeconfig", kubeconfig, "--logs", *flags)

    assert (status, "log: " in text, "Zq7l" in text, "Zq7u" in text) == (1, True, False, False)
    assert ("Zq7s" in text, "could not be read, so their values may show above: db" in text) == (not may_read,) * 2


def test_a_secret_that_comes_later_in_a_dump_is_known_too(diagnose):
    status, text = diagnose(piped=json.dumps([POD, SECRET]))

    assert (status, "Zq7" in text, "may show" in text) == (1, False, False)
