"""What is read from a kubeconfig. `make test-oldest` runs this on the oldest Kubernetes client too."""

import json
import ssl
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import trustme
import urllib3
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from urllib3.contrib.socks import SOCKSProxyManager

from initlab.errors import UsageError
from initlab.kube.api import Api, Unreachable
from initlab.kube.connection import Connection
from support.api_server import api_server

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


def test_a_token_that_ends_in_a_newline_works_as_in_kubectl(tmp_path):
    def answer(path, query, headers):
        return 200, {"got": headers["Authorization"]}

    with api_server(tmp_path, answer, user={"token": "secret\n"}) as path:
        assert Api(str(path)).get("/version") == {"got": "Bearer secret"}


@pytest.mark.parametrize("token", ['"Zq7\\nx"', "*Zq7", "!Zq7 x"])
def test_a_broken_token_is_refused_and_not_quoted(kubeconfig, token):
    path = Path(kubeconfig({"token": "TOKEN"}))
    path.write_text(path.read_text().replace('"TOKEN"', token))

    with pytest.raises(UsageError) as refusal:
        Connection(str(path), None).headers()

    assert "Zq7" not in str(refusal.value)


def test_a_ca_with_no_key_identifiers_is_trusted_and_no_other_is(tmp_path, monkeypatch):
    def strict(**options):
        """As Python's own is from 3.13."""
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    usual, key = ssl.create_default_context, ec.generate_private_key(ec.SECP256R1())
    monkeypatch.setattr(ssl, "create_default_context", strict)
    authority, now = x509.Name.from_rfc4514_string("CN=kubernetes"), datetime.now(UTC)
    for name, subject, extension in (
        ("ca", authority, x509.BasicConstraints(True, None)),
        ("server", x509.Name.from_rfc4514_string("CN=api"), x509.SubjectAlternativeName([x509.DNSName("api")])),
    ):
        blank = x509.CertificateBuilder(authority, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        signed = blank.add_extension(extension, False).sign(key, hashes.SHA256())
        (tmp_path / name).write_bytes(signed.public_bytes(Encoding.PEM))
    (tmp_path / "key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(tmp_path / "server", tmp_path / "key")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other")

    def ask(authority, name="api"):
        settings = {"certificate-authority": str(tmp_path / authority), "tls-server-name": name}
        with api_server(tmp_path, lambda *_: (200, {}), tls=tls, **settings) as path:
            return Api(str(path)).get("/version")

    assert ask("ca") == {}
    for wrong in (["other"], ["ca", "elsewhere"]):
        with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
            ask(*wrong)
