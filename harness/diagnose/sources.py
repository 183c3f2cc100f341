"""What a diagnosis asks of its source, and a live cluster as one. That is only read."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol
from urllib.parse import quote

from ..documents.reader import Document, Json
from ..documents.source_text import Place, shown
from ..errors import StagingError
from ..kube.api import Api, ApiError, Unreachable, group_path
from .pods import Event, Node, Pod

# As kubectl asks for. A whole list can cost a large cluster's API server gigabytes.
_PAGE = 500
_LOG_LINES, _LOG_BYTES = 10, 100_000
_GONE, _MOST_LISTINGS = 410, 4

PodAndSpec = tuple[Pod, Any]  # with its whole spec, unchecked


class Source(Protocol):
    where: str
    unreadable: list[str]  # why some files were passed over
    no_events: str  # why events could not be read, if they were needed

    def pods(self) -> Iterator[PodAndSpec]: ...

    def kubelet_version(self, node: str) -> str | None:
        """Known once `pods` has ended."""

    def warnings(self, namespace: str, pod: str) -> Sequence[Event]:
        """The events of type Warning about objects of that name. Known once `pods` has ended."""

    def secret(self, namespace: str, name: str) -> Json | None:
        """`None` if it cannot be read. Known once `pods` has ended."""


class LiveCluster:
    def __init__(self, kubeconfig: str | None, context: str | None, namespace: str | None, everywhere: bool) -> None:
        self._api = Api(kubeconfig, context)
        self._versions: dict[str, str | None] = {}
        self._nodes_forbidden = False
        self._warnings: dict[tuple[str, str], list[Event]] | None = None
        self.unreadable: list[str] = []
        self.no_events = ""
        self._secrets: dict[tuple[str, str], Json | None] = {}
        self._scope, scope = "", "all namespaces"
        if not everywhere:
            namespace = namespace or self._api.default_namespace
            self._scope, scope = f"/namespaces/{quote(namespace, safe='')}", f"the namespace {namespace}"
        self.where = shown(f"{scope} of the context {self._api.context}")

    def pods(self) -> Iterator[PodAndSpec]:
        return ((each.shaped(Pod, each.object), each.object.get("spec")) for each in self.listing("Pod"))

    def listing(self, kind: str, group: str = "v1", **selector: str) -> Iterator[Document]:
        """A server forgets a listing after some minutes. It is then begun again, and no object comes twice."""
        seen: set[int] = set()
        for attempts_left in reversed(range(_MOST_LISTINGS)):
            earlier = frozenset(seen)
            try:
                for item in self._items(kind, group, selector):
                    metadata = item.get("metadata") or {}
                    if (key := hash((metadata.get("namespace"), metadata.get("name")))) not in earlier:
                        seen.add(key)
                        yield Document(Place(self._api.server, 1), item | {"kind": kind}, {})
                return
            except ApiError as error:
                if error.status != _GONE or not attempts_left:
                    raise

    def _items(self, kind: str, group: str, selector: dict[str, str]) -> Iterator[Json]:
        query: dict[str, object] = {"limit": _PAGE, **selector}
        path = f"{group_path(group)}{'' if kind == 'Node' else self._scope}/{kind.lower()}s"
        while True:
            try:
                page = self._api.get(path, **query)
            except Unreachable as error:
                raise StagingError(str(error), "Check the network, --kubeconfig and --context.") from error
            if not isinstance(page, dict) or page.get("kind") != f"{kind}List":
                raise StagingError(f"{self._api.server} answers with no list of {kind.lower()}s.", "Check --context.")
            yield from page.get("items") or []
            if not (token := page["metadata"].get("continue")):
                return
            query["continue"] = token

    def kubelet_version(self, node: str) -> str | None:
        """Many who may list pods may not read nodes, and the diagnosis stands without."""
        if node not in self._versions and not self._nodes_forbidden:
            try:
                found = Node.model_validate(self._api.get(f"/api/v1/nodes/{quote(node, safe='')}"))
                self._versions[node] = found.status.node_info.kubelet_version or None
            except ApiError as error:
                self._versions[node], self._nodes_forbidden = None, error.status == 403
        return self._versions.get(node)

    def warnings(self, namespace: str, pod: str) -> Sequence[Event]:
        """All are listed once, if any pod needs its own."""
        if self._warnings is None:
            self._warnings = {}
            try:
                for document in self.listing("Event", fieldSelector="type=Warning,involvedObject.kind=Pod"):
                    event = document.shaped(Event, document.object)
                    self._warnings.setdefault((event.about.namespace, event.about.name), []).append(event)
            except ApiError as error:
                self.no_events = error.message
        return self._warnings.get((namespace, pod), ())

    def secret(self, namespace: str, name: str) -> Json | None:
        if (namespace, name) not in self._secrets:
            path = f"/api/v1/namespaces/{quote(namespace, safe='')}/secrets/{quote(name, safe='')}"
            try:
                self._secrets[namespace, name] = self._api.get(path)
            except ApiError:
                self._secrets[namespace, name] = None
        return self._secrets[namespace, name]

    def log_tail(self, namespace: str, pod: str, container: str, previous: bool) -> str:
        path = f"/api/v1/namespaces/{quote(namespace, safe='')}/pods/{quote(pod, safe='')}/log"
        query = {"container": container, "previous": int(previous), "tailLines": _LOG_LINES, "limitBytes": _LOG_BYTES}
        try:
            return self._api.text(path, **query) or "(empty)"
        except ApiError as error:
            return f"(not available: {error.message})"
