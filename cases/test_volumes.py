"""Reported bugs of init containers and their volumes."""

import pytest

pytestmark = pytest.mark.lifecycle


@pytest.mark.takes(50)
def test_subpath_init_restarts_after_config_change(apply, api, expect):
    """An init container with a `subPath` mount of a ConfigMap can be restarted after the ConfigMap has changed.

    Kubernetes issue 68211: the kubelet reused the old mount, whose file the update had deleted, and the
    container could never start again.
    """
    pod = apply("init-with-subpath.yaml").wait_state("init", "running").wait_for_runs("init", 1)
    api.patch("configmaps/config", {"data": {"setting": "new"}})
    pod.wait_for(lambda: pod.settle().read("/config/setting") == "new", "the volume to hold the new value")

    pod.touch("/ledger/stop-init")

    expect.eventually("app-starts", lambda: pod.ever_started("app"), pod)
