"""Point an application at itself: it runs in a namespace of initlab's, and its texts may name its own."""

import base64
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..documents.reader import Json
from .resources import Resource


def _namespace_after(service: Resource) -> str:
    """A pattern. `helm template -n shop` may write that namespace into addresses, and into no object's metadata."""
    short, full = re.escape(service.namespace or "default"), re.escape(service.namespace) or "[a-z0-9-]+"
    return rf"(?<=(?<![\w-]){re.escape(service.name)}\.)({short}(?![\w-]|\.\w)|{full}(?=\.svc\b))"


class Addresses:
    def __init__(self, resources: Sequence[Resource], namespace: str) -> None:
        self._namespace = namespace
        self._cluster_roles = {each.name for each in resources if each.kind == "ClusterRole"}
        self._namespaces = re.compile(
            "|".join(_namespace_after(each) for each in resources if each.kind == "Service") or "(?!)"
        )

    def _rewritten(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                key: item if key in ("metadata", "name", "key") else self._rewritten(item)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._rewritten(item) for item in value]
        return self._namespaces.sub(self._namespace, value) if isinstance(value, str) else value

    def _own(self, name: str) -> str:
        """Each namespace has cluster-wide roles and bindings of its own."""
        return f"{self._namespace}-{name}"

    def fitted(self, manifest: Json) -> Json:
        """A copy."""
        made: Json = self._rewritten(manifest)
        if made["kind"] == "Secret":
            for key, encoded in made.get("data", {}).items():
                with suppress(ValueError):  # it is no text
                    text = self._rewritten(base64.b64decode(encoded, validate=True).decode())
                    made["data"][key] = base64.b64encode(text.encode()).decode()
        if made["kind"] in ("ClusterRole", "ClusterRoleBinding"):
            made["metadata"] = {"name": self._own(made["metadata"]["name"])}
        if role := made.get("roleRef"):
            made["subjects"] = [account | {"namespace": self._namespace} for account in made["subjects"]]
            if role["kind"] == "ClusterRole" and role["name"] in self._cluster_roles:
                role["name"] = self._own(role["name"])
        return made
