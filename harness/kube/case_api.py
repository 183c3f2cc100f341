"""The `api` fixture."""

from typing import Any

from .api import Json
from .namespace import Namespace
from .pod_reader import PodReader
from .recorder import request_action


class CaseApi:
    """Any call of the Kubernetes API, as JSON. A path with no leading slash is below the case's namespace."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self.namespace, self.node = namespace.name, namespace.placement.node_name
        namespace.wait_usable()

    def _full(self, path: str) -> str:
        return path if path.startswith("/") else f"{self._namespace.path}/{path}"

    def _hide_secrets(self, value: Json) -> None:
        for each in value.get("items") or [] if value.get("kind") == "SecretList" else [value]:
            self._namespace.recorder.secrets.learn(each | {"kind": "Secret"})

    def _wait_reported(self, path: str) -> None:
        for pod in [PodReader(self._namespace, uid) for uid in list(self._namespace.last_faults)]:
            if path.rstrip("/").endswith("/pods") or pod.name in path.split("/"):
                pod.wait_reported()

    def request(self, method: str, path: str, body: Json | None = None, **query: Any) -> Json:
        method, path = method.upper(), self._full(path)
        of_secrets = "secrets" in path.split("/")
        if of_secrets and body:
            self._hide_secrets(body)
        if method != "GET":
            self._namespace.recorder.note("step", f"{method} {path}", action=request_action(method, path, body))
        elif "pods" in path.split("/"):
            self._wait_reported(path)
        answer = self._namespace.api.request(method, path, body, "application/json", **query)
        if of_secrets:
            self._hide_secrets(answer)
        return answer

    def get(self, path: str, **query: Any) -> Json:
        return self.request("GET", path, **query)

    def post(self, path: str, body: Json, **query: Any) -> Json:
        return self.request("POST", path, body, **query)

    def patch(self, path: str, body: Json, **query: Any) -> Json:
        """A strategic merge, as `kubectl patch` does by default."""
        return self.request("PATCH", path, body, **query)

    def delete(self, path: str, **query: Any) -> Json:
        return self.request("DELETE", path, **query)

    def text(self, path: str, **query: Any) -> str:
        """For answers that are not JSON, such as logs and metrics."""
        return self._namespace.api.text(self._full(path), **query)
