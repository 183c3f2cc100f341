"""Where pods come from: dumps, or a live cluster that is only read."""

from collections.abc import Iterator, Sequence
from typing import Protocol
from urllib.parse import quote

from ..documents import reader
from ..documents.reader import Document
from ..documents.source_text import Place, shown
from ..errors import StagingError, UsageError
from ..kube.api import Api, ApiError, Unreachable
from .pods import Node, Pod

# As kubectl asks for. A whole list can cost a large cluster's API server gigabytes.
_PAGE = 500


class Source(Protocol):
    where: str

    def pods(self) -> Iterator[Pod]: ...

    def kubelet_version(self, node: str) -> str | None:
        """Known once `pods` has ended."""


class Dumps:
    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = list(dict.fromkeys(paths))
        self._versions: dict[str, str] = {}
        self.where = ", ".join(map(reader.name_of, self._paths))

    def pods(self) -> Iterator[Pod]:
        for path in self._paths:
            kinds: set[str] = set()
            for document in reader.read(path, dump=True):
                kinds.add(document.kind)
                if document.kind == "Pod":
                    yield _dumped_pod(document)
                elif document.kind == "Node":
                    node = document.shaped(Node, document.object)
                    self._versions[node.metadata.name] = node.status.node_info.kubelet_version
                elif isinstance(status := document.object.get("status"), dict) and "initContainerStatuses" in status:
                    raise UsageError(
                        f"{document.place}: this has a pod's status, but the kind {document.kind!r}.",
                        "Write it as Pod.",
                    )
            if kinds and kinds != {"Node"} and "Pod" not in kinds:
                raise UsageError(
                    f"{reader.name_of(path)} holds no Pod, only: {', '.join(map(shown, sorted(kinds)[:10]))}.",
                    "Pass the output of `kubectl get pods -o yaml`. To test a manifest, use `initlab check`.",
                )

    def kubelet_version(self, node: str) -> str | None:
        return self._versions.get(node) or None


def _dumped_pod(document: Document) -> Pod:
    if not document.object.get("status"):
        raise UsageError(
            f"{document.place}: this Pod has no status, so there is nothing to diagnose.",
            "Pass the output of `kubectl get pod NAME -o yaml`. To test a manifest, use `initlab check`.",
        )
    return document.shaped(Pod, document.object)


def _namespace_of_context(kubeconfig: str | None, context: str) -> str:
    from kubernetes import config

    contexts, _ = config.list_kube_config_contexts(kubeconfig)
    return str(next(each["context"].get("namespace") or "default" for each in contexts if each["name"] == context))


class LiveCluster:
    def __init__(self, kubeconfig: str | None, context: str | None, namespace: str | None, everywhere: bool) -> None:
        self._api = Api(kubeconfig, context)
        self._versions: dict[str, str | None] = {}
        self._nodes_forbidden = False
        self._path, scope = "/api/v1/pods", "all namespaces"
        if not everywhere:
            namespace = namespace or _namespace_of_context(kubeconfig, self._api.context)
            self._path, scope = f"/api/v1/namespaces/{quote(namespace, safe='')}/pods", f"the namespace {namespace}"
        self.where = shown(f"{scope} of the context {self._api.context}")

    def pods(self) -> Iterator[Pod]:
        query: dict[str, object] = {"limit": _PAGE}
        while True:
            try:
                page = self._api.get(self._path, **query)
            except Unreachable as error:
                raise StagingError(str(error), "Check the network, --kubeconfig and --context.") from error
            if not isinstance(page, dict) or page.get("kind") != "PodList":
                raise StagingError(f"{self._api.server} answers with no list of pods.", "Check --context.")
            for item in page.get("items") or []:
                yield Document(Place(self._api.server, 1), {"kind": "Pod"}, {}).shaped(Pod, item)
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
