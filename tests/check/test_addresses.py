"""An application's names for its own Services, in another namespace."""

import base64

import pytest

from initlab.check.addresses import Addresses
from initlab.check.hooks import Phase, Turn
from initlab.check.resources import Resource
from support.manifests import service, thing


def fitted(manifest, namespace):
    return Addresses([Resource("", namespace, Turn(Phase.INSTALL), service("db"))], "ours").fitted(manifest)


@pytest.mark.parametrize(
    ("namespace", "text", "expected"),
    [
        ("shop", "postgres://u@db.shop:5432/x", "postgres://u@db.ours:5432/x"),
        ("shop", "db-0.db.shop.svc.cluster.local", "db-0.db.ours.svc.cluster.local"),
        ("", "db.any.svc db.default", "db.ours.svc db.ours"),
        ("shop", "db.blog.svc my-db.shop db.shop.example.com db.shopping", None),
        ("", "db.sqlite db.default.yaml kubernetes.default.svc", None),
    ],
)
def test_only_the_applications_own_services_move(namespace, text, expected):
    secret = thing("Secret", "db.shop", data={"a": base64.b64encode(text.encode()).decode(), "binary": "/w=="})

    assert fitted(thing("ConfigMap", "c", data={"a": text}), namespace)["data"] == {"a": expected or text}
    made = fitted(secret, namespace)
    assert (base64.b64decode(made["data"]["a"]).decode(), made["data"]["binary"]) == (expected or text, "/w==")
    assert made["metadata"]["name"] == "db.shop"
