"""Turn a user's manifests into the pods that `initlab check` runs. docs/manifests.md says what changes."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..documents.reader import Json, name_of
from ..errors import UsageError
from .objects import TEMPLATE_PATHS, Entry, Objects
from .pods import pod_of
from .shapes import Template, without_nulls
from .support import gather

_MOST_NOTES_IN_AN_ERROR = 10


@dataclass(frozen=True)
class Subject:
    source: str  # such as app.yaml:12
    kind: str
    name: str
    pod: Json  # ready to create in a fresh namespace of a one-node cluster
    support: list[Json]  # the ConfigMaps, Secrets and ServiceAccount to create before it
    notes: list[str]  # each change that could matter


def _reason_to_leave_out(objects: Objects, entry: Entry, template: Json) -> str | None:
    spec = template.get("spec")
    if isinstance(spec, dict) and not spec.get("initContainers"):
        return "it has no init container"
    path = ".".join(TEMPLATE_PATHS[entry.kind])
    inits = entry.document.shaped(Template, without_nulls(template), path).spec.init_containers
    if all(each.restart_policy == "Always" for each in inits):
        return "it has no init container but sidecars, which are meant to restart"
    for owner in entry.metadata.owner_references:
        if owner.kind in TEMPLATE_PATHS and (found := objects.find(owner.kind, owner.name, entry.metadata.namespace)):
            return f"it belongs to the {found}"
    return None


def _subject(objects: Objects, entry: Entry) -> Subject | None:
    if (template := entry.template) is None:
        raise UsageError(
            f"{entry.document.place}: {entry} has no {'.'.join(TEMPLATE_PATHS[entry.kind])}.",
            "Check the indentation. If this is a patch, pass the output of `kubectl kustomize`.",
        )
    if reason := _reason_to_leave_out(objects, entry, template):
        objects.leave_out(entry.document, reason)
        return None
    pod, changes = pod_of(entry, template)
    support, notes = gather(objects, entry, pod["spec"])
    return Subject(str(entry.document.place), entry.kind, entry.name, pod, support, [*changes, *notes])


def read(paths: Sequence[str]) -> tuple[list[Subject], list[str]]:
    """The workloads with init containers in these files, folders or `-`, and notes on the objects left out."""
    objects = Objects(paths)
    subjects = [subject for entry in objects.workloads if (subject := _subject(objects, entry))]
    if not subjects:
        found = "".join(f"\n  {note}" for note in objects.left_out[-_MOST_NOTES_IN_AN_ERROR:])
        raise UsageError(
            f"There is no workload with an init container in {', '.join(map(name_of, paths))}.{found}",
            f"Pass one of these kinds, with initContainers beside its containers: {', '.join(TEMPLATE_PATHS)}.",
        )
    return subjects, objects.left_out
