"""The Kubernetes API as plain JSON, which suits every version: the client's typed models suit only one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any
from urllib.parse import urlencode

import urllib3

from ..errors import CommandError, StagingError
from ..waiting import scaled
from .connection import Connection

Json = dict[str, Any]

# Asks for what `kubectl get` prints, such as the STATUS column, together with the object.
AS_TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io"

# On a busy machine, the TLS handshake alone can take over 10 s.
_CONNECT_SECONDS, _REQUEST_SECONDS = 30, 60


class ApiError(StagingError):
    """The API server refused a request."""

    def __init__(self, status: int, request: str, message: str) -> None:
        self.status, self.message = status, message
        fix = ""
        if status == 401:
            fix = "The credentials are wrong or have expired. Log in again, so that `kubectl get nodes` works."
        elif status == 403 and "violates PodSecurity" in message:
            fix = "If you may exempt initlab, add --namespace-label pod-security.kubernetes.io/enforce=privileged."
        elif status == 403 and " cannot " in message:
            fix = "Grant that verb on that resource, or use another --context."
        super().__init__(f"The API server refused {request} ({status}): {message}", fix)


class Unreachable(StagingError):
    """The API server did not answer."""


def _message(refusal: bytes) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(refusal)["message"]).strip()
    return refusal.decode(errors="replace").strip()


class Api:
    def __init__(self, kubeconfig: str | None, context: str | None = None) -> None:
        self._way = Connection(kubeconfig, context)
        self.context, self.server, self.default_namespace = self._way.context, self._way.server, self._way.namespace
        self.resources = cache(self._resources)

    def _url(self, path: str, query: Mapping[str, object]) -> str:
        return f"{self.server}{path}?{urlencode(query, doseq=True)}"

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (urllib3.exceptions.HTTPError, OSError) as error:
            reason = str(error.__cause__ or getattr(error, "reason", error)).replace("\n", ": ")
            raise Unreachable(f"The API server at {self.server} does not answer: {reason}") from error

    def _open(
        self, method: str, path: str, query: Mapping[str, object], body: Json | None = None, accept: str = "*/*"
    ) -> urllib3.BaseHTTPResponse:
        kind = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        headers = self._way.headers() | {"Accept": accept, "Content-Type": kind}
        timeout = urllib3.Timeout(
            connect=scaled(_CONNECT_SECONDS), read=None if query.get("watch") else scaled(_REQUEST_SECONDS)
        )
        content = None if body is None else json.dumps(body)
        with self._reaching():
            response = self._way.pool.request(
                method, self._url(path, query), content, headers=headers, timeout=timeout, preload_content=False
            )
            if response.status < 400:
                return response
            raise ApiError(response.status, f"{method} {path}", _message(response.data))

    def text(self, path: str, **query: object) -> str:
        with self._reaching():
            return self._open("GET", path, query).data.decode(errors="replace")

    def request(
        self, method: str, path: str, body: Json | None = None, accept: str = "application/json", **query: object
    ) -> Json:
        with self._reaching():
            data = self._open(method, path, query, body, accept).data
        try:
            answer: Json = json.loads(data)
        except ValueError as error:
            raise Unreachable(f"{self.server} is no Kubernetes API server: it answers {data[:60]!r}") from error
        return answer

    def get(self, path: str, **query: object) -> Json:
        return self.request("GET", path, None, "application/json", **query)

    def find(self, path: str) -> Json | None:
        """The object, or `None` if there is none."""
        try:
            return self.get(path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def kubelet_config(self, node: str) -> Json:
        """What the kubelet runs with. Empty on the many clusters that keep it from their users."""
        try:
            return dict(self.get(f"/api/v1/nodes/{node}/proxy/configz")["kubeletconfig"])
        except ApiError:
            return {}

    def _resources(self, api_version: str) -> dict[str, Json]:
        """What the server offers in one group and version, by kind."""
        listing = self.find(group_path(api_version)) or {"resources": []}
        return {each["kind"]: each for each in listing["resources"] if "/" not in each["name"]}

    def watch(self, path: str, **query: object) -> "Watch":
        return Watch(self._open("GET", path, {"watch": 1, **query}, accept=AS_TABLE))

    def execute(self, pod_path: str, container: str, argv: Sequence[str], stdin: bytes = b"") -> bytes:
        """`kubectl exec`. Standard input is never closed, so `argv` must know how much to read."""
        from websocket import WebSocketBadStatusException

        from .exec_stream import BROKEN, STATUS, STDERR, STDOUT, exchange

        query = {"container": container, "command": argv, "stdout": 1, "stderr": 1, "stdin": int(bool(stdin))}
        try:
            with self._reaching():
                url = self._url(f"{pod_path}/exec", query)
                streams = exchange(url, self._way, stdin)
        except WebSocketBadStatusException as error:
            raise ApiError(error.status_code, f"exec in {pod_path}", _message(error.resp_body or b"")) from error
        except BROKEN as error:
            raise Unreachable(f"The connection for exec in {pod_path} broke: {error}") from error
        ending = json.loads(streams[STATUS] or '{"message": "the command did not end"}')
        if ending.get("status") == "Success":
            return bytes(streams[STDOUT])
        if ending.get("reason") != "NonZeroExitCode":
            raise StagingError(f"Exec in {pod_path} failed: {ending.get('message')}")
        raise CommandError(argv, int(ending["details"]["causes"][0]["message"]), bytes(streams[STDERR]))


class Watch:
    """A stream of events that another thread can end."""

    def __init__(self, response: urllib3.BaseHTTPResponse) -> None:
        self._response = response

    def __iter__(self) -> Iterator[Json]:
        with suppress(urllib3.exceptions.HTTPError, OSError):  # the reader sees an end, and watches again
            pending = b""
            for chunk in self._response.stream(None):
                *lines, pending = (pending + chunk).split(b"\n")
                yield from map(json.loads, lines)

    def close(self) -> None:
        with suppress(OSError, ValueError, RuntimeError):
            self._response.shutdown()


def group_path(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
