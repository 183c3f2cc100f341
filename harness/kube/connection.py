"""How a kubeconfig says to reach an API server.

The Kubernetes client reads the file and renews credentials. Its own transport changes from release to release, and
only the newest knows of proxy-url or SOCKS, so the calls go through urllib3.
"""

import ssl
from pathlib import Path
from typing import Any

import urllib3

from ..errors import UsageError
from .proxies import login_of, proxy_for

_IDLE_CONNECTIONS = 32  # that are kept: many threads share one pool
_LONGEST_WAIT = 30  # seconds, whatever Retry-After says


class _Retry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        return min(super().parse_retry_after(retry_after), _LONGEST_WAIT)


# As kubectl does. A request that was refused for load has had no effect, so any may be sent again.
_WHEN_ASKED = _Retry(
    total=10,
    connect=False,
    read=False,
    other=0,
    redirect=False,
    allowed_methods=None,
    status_forcelist=[429],
    backoff_factor=0.1,
    backoff_max=2,
    raise_on_status=False,
)


def _cause(error: Exception) -> str:
    """PyYAML's own message may quote a token."""
    mark = getattr(error, "problem_mark", None)
    return f"line {mark.line + 1} is not valid YAML" if mark else str(error)


class Connection:
    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        import yaml
        from kubernetes import client, config
        from kubernetes.config.kube_config import KubeConfigMerger

        self._settings, paths = client.Configuration(), kubeconfig or config.KUBE_CONFIG_DEFAULT_LOCATION
        try:
            config.load_kube_config(paths, context, self._settings, persist_config=False)
            merged = KubeConfigMerger(paths).config
            self.context: str = context or merged["current-context"]
            chosen = merged["contexts"].get_with_name(self.context)["context"]
            proxy_url = merged["clusters"].get_with_name(chosen["cluster"])["cluster"].safe_get("proxy-url")
            self.tls, self.tls_name = self._tls(), self._settings.tls_server_name
        except (config.ConfigException, yaml.YAMLError, TypeError, AttributeError, ValueError, OSError) as error:
            raise UsageError(
                f"Cannot use the kubeconfig {kubeconfig or Path('~/.kube/config')}: {_cause(error)}",
                "Check --kubeconfig and --context with `kubectl config get-contexts`.",
            ) from error
        self.server: str = self._settings.host
        self.namespace = str(chosen.safe_get("namespace") or "default")
        self.proxy = proxy_for(self.server, proxy_url)
        self.pool = self._pool()

    def headers(self) -> dict[str, str]:
        """Renews the token if it has expired."""
        found = {auth["key"]: str(auth["value"]).strip() for auth in self._settings.auth_settings().values()}
        if not all(value.isascii() and value.isprintable() for value in found.values()):
            raise UsageError(
                f"The token of the context {self.context} holds a line break or another character that no token has.",
                "Copy it into the kubeconfig again, on one line.",
            )
        return found

    def _tls(self) -> ssl.SSLContext:
        """From Python 3.13 the default refuses a CA with no key identifiers, as old clusters have. kubectl takes it."""
        settings = self._settings
        context = ssl.create_default_context(cafile=settings.ssl_ca_cert)
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if not settings.verify_ssl:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file)
        return context

    def _pool(self) -> urllib3.PoolManager:
        options: dict[str, Any] = {"ssl_context": self.tls, "cert_reqs": self.tls.verify_mode}
        options |= {"server_hostname": self.tls_name, "retries": _WHEN_ASKED, "maxsize": _IDLE_CONNECTIONS}
        if self.proxy.startswith("socks"):
            from urllib3.contrib.socks import SOCKSProxyManager

            return SOCKSProxyManager(self.proxy, **options)
        if self.proxy:
            login = login_of(self.proxy)
            headers = urllib3.make_headers(proxy_basic_auth=":".join(login)) if login else None
            return urllib3.ProxyManager(self.proxy, proxy_headers=headers, **options)
        return urllib3.PoolManager(**options)
