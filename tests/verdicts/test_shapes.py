import pytest

from initlab.verdicts.shapes import Shape

SIDECAR = {"restartPolicy": "Always"}
PROBE = {"startupProbe": {"exec": {}}}


def limits(amounts):
    return {"resources": {"limits": amounts}}


@pytest.mark.parametrize(
    ("shape", "inits", "fits"),
    [
        (Shape(init=[]), [{}], True),
        (Shape(init=[]), [SIDECAR], False),
        (Shape(inits=2), [{}, SIDECAR], True),
        (Shape(init_after_sidecar=True), [{}, SIDECAR, {}], True),
        (Shape(init_after_sidecar=True), [{}, SIDECAR], False),
        (Shape(sidecars=2), [{}, SIDECAR], False),
        (Shape(sidecar=["startupProbe"]), [SIDECAR, SIDECAR | PROBE], True),
        (Shape(sidecar=["startupProbe", "memoryLimit"]), [SIDECAR | limits({"memory": 1}), SIDECAR | PROBE], False),
        (Shape(init=["wholeCpus"]), [limits({"cpu": "2000m"})], True),
        (Shape(init=["wholeCpus"]), [limits({"cpu": 1.5})], False),
        (Shape(init=["device"]), [limits({"example.com/gpu": 1})], True),
        (Shape(init=["device"]), [{"resources": None}], False),
        (Shape(init=["subPath"]), [{"volumeMounts": [{"subPath": "a"}]}], True),
        (Shape(restart_policy=["Always"]), [], True),
        (Shape(restart_policy=["Never"]), [], False),
        (Shape(static=True), [{}], False),
    ],
)
def test_a_pod_fits_if_one_container_has_all_the_traits(shape, inits, fits):
    assert shape.fits({"containers": [{}], "initContainers": inits}, static=False) is fits
