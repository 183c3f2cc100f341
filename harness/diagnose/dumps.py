"""Pods, nodes and events from what people have: files, standard input, directories and archives."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..documents import bundles, reader
from ..documents.reader import Document, Json
from ..documents.source_text import BLOCK, shown
from ..errors import UsageError
from .partial_pods import completed
from .pods import Event, Node, Pod, Secret
from .sources import PodAndSpec

# Most files in a bundle are about other things, and YAML is slow to read.
_WANTED = re.compile(
    rb'^[ {\[]*"?kind"?: *"?(Pod|Node|Event)(List)?\b|"kind": *"(Pod|Node|Event)(List)?"|^[ \t]*Init Containers:\s*$'
    rb'|\b(initContainerStatuses|containerStatuses|kubeletVersion|involvedObject)"?:'
    rb'|^[ -]*kind: Secret\s*$|"kind": *"Secret",',
    re.MULTILINE,
)


class Dumps:
    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = list(dict.fromkeys(paths))
        self._versions: dict[str, str] = {}
        self._secrets: dict[tuple[str, str], Json] = {}
        self._warnings = defaultdict[tuple[str, str], list[Event]](list)
        self.where = ", ".join(map(reader.name_of, self._paths))
        self.unreadable: list[str] = []
        self.no_events = ""

    def pods(self) -> Iterator[PodAndSpec]:
        for path in self._paths:
            yield from self._in_bundle(path) if bundles.is_bundle(path) else self._in_file(path)

    def _in_file(self, path: str) -> Iterator[PodAndSpec]:
        kinds: set[str] = set()
        for document in reader.read(path, dump=True):
            kinds.add(document.kind)
            if document.kind == "Pod" and not document.object.get("status"):
                raise UsageError(
                    f"{document.place}: this Pod has no status, so there is nothing to diagnose.",
                    "Pass the output of `kubectl get pod NAME -o yaml`. To test a manifest, use `initlab check`.",
                )
            yield from self._take([document])
        if kinds - {"Node", "Event", "Secret"} and "Pod" not in kinds:
            raise UsageError(
                f"{reader.name_of(path)} holds no Pod, only: {', '.join(map(shown, sorted(kinds)[:10]))}.",
                "Pass the output of `kubectl get pods -o yaml`. To test a manifest, use `initlab check`.",
            )

    def _in_bundle(self, path: str) -> Iterator[PodAndSpec]:
        """A bundle has a pod in several files, and one bad file must not hide what the others say."""
        seen: set[int] = set()
        for name, stream in bundles.files(path):
            if bundles.is_archive(stream.peek(BLOCK)):
                self.unreadable.append(f"{name} is compressed, or an archive. Unpack it first.")
                continue
            try:
                for pod, spec in self._take(reader.read_dump_if(name, stream, _WANTED)):
                    identity = pod.metadata.namespace, pod.metadata.name, pod.metadata.uid, pod.status
                    if (key := hash(identity)) not in seen:
                        seen.add(key)
                        yield pod, spec
            except bundles.Damaged:
                raise
            except UsageError as error:
                self.unreadable.append(str(error).splitlines()[0])
        if not (seen or self.unreadable):
            raise UsageError(
                f"{shown(path)} holds no pod with a status.", "Name the output of kubectl, or a bundle of it."
            )

    def _take(self, documents: Iterable[Document]) -> Iterator[PodAndSpec]:
        for document in documents:
            status = document.object.get("status")
            if document.kind == "Pod":
                yield from (
                    [(document.shaped(Pod, completed(document.object)), document.object.get("spec"))] if status else []
                )
            elif document.kind == "Secret":
                metadata = document.shaped(Secret, document.object).metadata
                self._secrets[metadata.namespace, metadata.name] = document.object
            elif document.kind == "Node":
                node = document.shaped(Node, document.object)
                self._versions[node.metadata.name] = node.status.node_info.kubelet_version
            elif document.kind == "Event" and document.object.get("type") == "Warning":
                event = document.shaped(Event, document.object)
                self._warnings[event.about.namespace, event.about.name].append(event)
            elif isinstance(status, dict) and "initContainerStatuses" in status:
                cause = f"{document.place}: this has a pod's status, but the kind {document.kind!r}."
                raise UsageError(cause, "Write it as Pod.")

    def kubelet_version(self, node: str) -> str | None:
        return self._versions.get(node) or None

    def secret(self, namespace: str, name: str) -> Json | None:
        return self._secrets.get((namespace, name))

    def warnings(self, namespace: str, pod: str) -> Sequence[Event]:
        return self._warnings.get((namespace, pod), ())
