"""Turn a user's manifests into the application that `initlab check` runs. docs/reference.md says what changes."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from ..documents.reader import Json, name_of
from ..errors import UsageError
from ..kube.manifests import long_name
from .hooks import Phase
from .objects import TEMPLATE_PATHS, Entry, Objects
from .pods import injection_note
from .resources import Resource, creatable, resources_of
from .storage import claim_names
from .workloads import Workload, workload_of

_MOST_NOTES_IN_AN_ERROR = 10


@dataclass(frozen=True)
class Application:
    workloads: list[Workload]
    resources: list[Resource]
    left_out: list[str]

    @property
    def checked(self) -> list[Workload]:
        return [workload for workload in self.workloads if workload.is_checked]

    @property
    def images(self) -> list[str]:
        """In their long form."""
        runnable = (workload for workload in self.workloads if not workload.obstacles)
        return list(dict.fromkeys(long_name(each["image"]) for workload in runnable for each in workload.containers))

    @property
    def has_claims(self) -> bool:
        return any(claim_names(workload.pod["spec"]) for workload in self.workloads)

    @property
    def needs_services(self) -> bool:
        """A pod reaches the API through a Service too."""
        return self.has_claims or any(each.kind == "Service" or "roleRef" in each.manifest for each in self.resources)

    def steps(self, checked: Workload) -> list[Workload | Resource]:
        """In order, all that is applied to check this workload. If it is a hook, nothing follows it."""
        beside = [each for each in self.workloads if each is not checked and each.beside and not each.obstacles]
        everything: list[Workload | Resource] = [*self.resources, *beside, checked]
        # Of two objects with one name, the first is created.
        everything.sort(
            key=lambda step: (step.turn[:2], isinstance(step, Workload), step.namespace != checked.namespace, step.turn)
        )
        steps = [
            step
            for step in everything
            if step.turn.phase != Phase.LATER or step is checked or isinstance(step, Resource)
        ]
        return steps if checked.turn.phase == Phase.INSTALL else steps[: steps.index(checked) + 1]


def _owner(objects: Objects, entry: Entry) -> Entry | None:
    owners = (objects.find(each.kind, each.name, entry.metadata.namespace) for each in entry.metadata.owner_references)
    return next((owner for owner in owners if owner in objects.workloads), None)


def _has_init_containers(template: Json) -> bool:
    """Or else is so malformed that it may have been meant to."""
    return not isinstance(spec := template.get("spec"), dict) or bool(spec.get("initContainers"))


def _workloads(objects: Objects, resources: list[Resource]) -> Iterator[Workload]:
    made_at_run_time = creatable(resources)
    for number, entry in enumerate(objects.workloads):
        if not entry.templates:
            raise UsageError(
                f"{entry.document.place}: {entry} has no {'.'.join(TEMPLATE_PATHS[entry.kind])}.",
                "Check the indentation. If this is a patch, pass the output of `kubectl kustomize`.",
            )
        if owner := _owner(objects, entry):
            objects.leave_out(entry.document, f"it belongs to the {owner}")
            continue
        for part, (path, template) in enumerate(entry.templates.items()):
            checked = _has_init_containers(template)
            if not checked and (note := injection_note(entry, template, None)):
                objects.left_out.append(f"{entry.document.place}: {entry} has no init container of its own. {note}")
            with nullcontext() if checked and entry.built_in else objects.optional(entry.document):
                yield workload_of(objects, entry, path, f"{number}-{part}", made_at_run_time)


def read(paths: Sequence[str]) -> Application:
    """From these files, directories or `-`."""
    objects = Objects(paths)
    resources = resources_of(objects)
    application = Application(list(_workloads(objects, resources)), resources, objects.left_out)
    if not application.checked:
        notes = [*objects.left_out, *(f"{each.source}: {each} has none." for each in application.workloads)]
        found = "".join(f"\n  {note}" for note in notes[-_MOST_NOTES_IN_AN_ERROR:])
        raise UsageError(
            f"There is no workload with an init container in {', '.join(map(name_of, paths))}.{found}",
            "Pass a pod, or an object with a pod template, that has initContainers beside its containers.",
        )
    if all(workload.obstacles for workload in application.checked):
        raise UsageError(
            "\n".join(f"{each.source}: {each}: {why}" for each in application.checked for why in each.obstacles),
            "Pass those too: `kubectl get KIND NAME -o yaml` prints one. Made-up values may do.",
        )
    return application
