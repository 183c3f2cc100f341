"""The proxy, if any, through which the API server is reached. Plain calls and exec must take the same way."""

from ipaddress import ip_address
from typing import Any
from urllib.parse import unquote, urlsplit

from ..errors import UsageError

_SCHEMES = {"http": 80, "socks5": 1080, "socks5h": 1080}  # with their usual ports


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def proxy_for(server: str, from_kubeconfig: str | None) -> str:
    """As kubectl chooses: the kubeconfig's proxy-url, or else HTTPS_PROXY, but not for NO_PROXY or loopback."""
    from requests.utils import get_environ_proxies

    place = urlsplit(server)
    url = from_kubeconfig or (
        "" if _is_loopback(place.hostname or "") else get_environ_proxies(server).get(place.scheme)
    )
    if not url:
        return ""
    proxy = urlsplit(url if "://" in url else f"http://{url}")
    if proxy.scheme not in _SCHEMES:
        raise UsageError(
            f"The proxy for {server} is a {proxy.scheme}:// one, which initlab cannot use.",
            "Use an http:// or socks5:// proxy, or add the server to NO_PROXY.",
        )
    # Go has a SOCKS proxy resolve names, which Python's libraries call socks5h.
    return proxy._replace(scheme="http" if proxy.scheme == "http" else "socks5h").geturl()


def login_of(url: str) -> tuple[str, str] | None:
    parts = urlsplit(url)
    return (unquote(parts.username), unquote(parts.password or "")) if parts.username else None


def websocket_options(url: str) -> dict[str, Any]:
    """websocket-client falls back on the environment unless it is given a proxy, and only then heeds exceptions."""
    if not url:
        return {"http_proxy_host": "unused.invalid", "http_no_proxy": ["*"]}
    proxy = urlsplit(url)
    return {
        "proxy_type": proxy.scheme,
        "http_proxy_host": proxy.hostname,
        "http_proxy_port": proxy.port or _SCHEMES[proxy.scheme],
        "http_proxy_auth": login_of(url),
        "http_no_proxy": ["unused.invalid"],
    }
