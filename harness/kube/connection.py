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
        except (config.ConfigException, yaml.YAMLError, TypeError, AttributeError, ValueError, OSError) as error:
            raise UsageError(
                f"Cannot use the kubeconfig {kubeconfig or Path('~/.kube/config')}: {error}",
                "Check --kubeconfig and --context with `kubectl config get-contexts`.",
            ) from error
        self.server: str = self._settings.host
        self.namespace = str(chosen.safe_get("namespace") or "default")
        self.proxy = proxy_for(self.server, proxy_url)
        self.pool = self._pool()

    def headers(self) -> dict[str, str]:
        """Renews the token if it has expired."""
        return {auth["key"]: auth["value"] for auth in self._settings.auth_settings().values()}

    def tls(self) -> dict[str, Any]:
        """In the words of the `ssl` module."""
        settings = self._settings
        return {
            "cert_reqs": ssl.CERT_REQUIRED if settings.verify_ssl else ssl.CERT_NONE,
            "check_hostname": bool(settings.verify_ssl),
            "ca_certs": settings.ssl_ca_cert,
            "certfile": settings.cert_file,
            "keyfile": settings.key_file,
            "server_hostname": settings.tls_server_name,
        }

    def _pool(self) -> urllib3.PoolManager:
        tls = self.tls()
        options = {key: tls[key] for key in ("cert_reqs", "ca_certs", "server_hostname")}
        options |= {"cert_file": tls["certfile"], "key_file": tls["keyfile"]}
        options |= {"retries": False, "maxsize": _IDLE_CONNECTIONS}
        if self.proxy.startswith("socks"):
            from urllib3.contrib.socks import SOCKSProxyManager

            return SOCKSProxyManager(self.proxy, **options)
        if self.proxy:
            login = login_of(self.proxy)
            headers = urllib3.make_headers(proxy_basic_auth=":".join(login)) if login else None
            return urllib3.ProxyManager(self.proxy, proxy_headers=headers, **options)
        return urllib3.PoolManager(**options)
