import pytest

from initlab.kube.snapshots import Snapshot


@pytest.mark.parametrize(
    ("status", "ran"),
    [
        ({"state": {"waiting": {"reason": "PodInitializing"}}}, False),
        ({"state": {"terminated": {"reason": "StartError", "exitCode": 128}}}, False),
        ({"state": {"terminated": {"reason": "ContainerStatusUnknown", "exitCode": 137}}}, False),
        ({"state": {"waiting": {}}, "lastState": {"terminated": {"reason": "ContainerCannotRun"}}}, False),
        ({"state": {"terminated": {"exitCode": 0, "startedAt": None}}}, False),
        ({"state": {"running": {}}}, True),
        ({"state": {"terminated": {"reason": "Error", "exitCode": 1}}}, True),
        ({"state": {"waiting": {}}, "lastState": {"terminated": {"reason": "Completed"}}}, True),
    ],
)
def test_a_container_with_an_id_has_not_always_run(status, ran):
    statuses = [{"name": "app", "containerID": "containerd://1"} | status]
    pod = {"spec": {"containers": [{"name": "app"}]}, "status": {"containerStatuses": statuses}}

    assert Snapshot(0, pod, "").shows_a_run_of("app") is ran
