import pytest

from initlab.check.steady_state import seconds_to_fail


@pytest.mark.parametrize(
    ("probes", "age", "at_least"),
    [
        ({"livenessProbe": {"exec": {}}}, 0, 31),
        ({"readinessProbe": {"periodSeconds": 20, "failureThreshold": 5, "initialDelaySeconds": 900}}, 0, 101),
        ({"livenessProbe": {"periodSeconds": 1, "timeoutSeconds": 15}}, 0, 60),
        ({"livenessProbe": {"initialDelaySeconds": 120}}, 50, 101),
        ({"startupProbe": {"failureThreshold": 99}}, 0, 0),
    ],
)
def test_a_pod_is_watched_for_as_long_as_its_probes_need_to_fail(probes, age, at_least):
    assert at_least <= seconds_to_fail(probes, age) <= at_least + 5
