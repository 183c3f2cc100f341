"""What is read from a kubeconfig. `make test-oldest` runs this on the oldest Kubernetes client too."""

import json
import sys

import pytest
import urllib3
from urllib3.contrib.socks import SOCKSProxyManager

from initlab.errors import UsageError
from initlab.kube.connection import Connection

CREDENTIAL = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "secret"}}
PLUGIN = {
    "apiVersion": CREDENTIAL["apiVersion"],
    "command": sys.executable,
    "args": ["-c", "import sys; print(sys.argv[1])", json.dumps(CREDENTIAL)],
    "provideClusterInfo": True,  # as GKE's has
}


@pytest.fixture
def kubeconfig(tmp_path):
    def write(user=None, **cluster):
        content = {
            "current-context": "first",
            "contexts": [
                {"name": "first", "context": {"cluster": "ours", "user": "me"}},
                {"name": "second", "context": {"cluster": "other", "user": "me", "namespace": "shop"}},
            ],
            "clusters": [
                {"name": "ours", "cluster": {"server": "https://127.0.0.1:1", **cluster}},
                {"name": "other", "cluster": {"server": "https://127.0.0.1:2"}},
            ],
            "users": [{"name": "me", "user": user or {}}],
        }
        (tmp_path / "config").write_text(json.dumps(content))
        return str(tmp_path / "config")

    return write


@pytest.mark.parametrize("user", [{"token": "secret"}, {"exec": PLUGIN}], ids=["token", "plugin"])
def test_the_token_is_sent(kubeconfig, user):
    assert Connection(kubeconfig(user), None).headers() == {"authorization": "Bearer secret"}


def test_a_context_brings_its_own_server_namespace_and_proxy(kubeconfig):
    path = kubeconfig(**{"proxy-url": "http://127.0.0.1:3"})

    found = [
        (way.context, way.server, way.namespace, way.proxy)
        for way in (Connection(path, each) for each in (None, "second"))
    ]

    assert found == [
        ("first", "https://127.0.0.1:1", "default", "http://127.0.0.1:3"),
        ("second", "https://127.0.0.1:2", "shop", ""),
    ]


@pytest.mark.parametrize(("scheme", "kind"), [("http", urllib3.ProxyManager), ("socks5", SOCKSProxyManager)])
def test_calls_go_through_the_kubeconfigs_proxy(kubeconfig, scheme, kind):
    assert isinstance(Connection(kubeconfig(**{"proxy-url": f"{scheme}://127.0.0.1:3"}), None).pool, kind)


def test_an_unknown_context_is_a_usage_error(kubeconfig):
    with pytest.raises(UsageError, match="Cannot use the kubeconfig"):
        Connection(kubeconfig(), "third")
