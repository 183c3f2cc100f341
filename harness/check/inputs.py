"""Turn a user's manifests into the application that `initlab check` runs. docs/reference.md says what changes."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from ..documents.reader import Json, name_of
from ..documents.source_text import shown
from ..errors import UsageError, did_you_mean
from ..kube.manifests import long_name
from ..pod import sources
from ..pod.objects import Entry, LeftOut, Objects
from .hooks import Phase
from .pods import injection_note
from .resources import Resource, creatable, resources_of
from .storage import claim_names
from .workloads import Workload, workload_of

_MOST_NOTES_IN_AN_ERROR = 10
_ON_THE_HOST = re.compile(r'"(hostPort|hostNetwork|hostPath)"')


@dataclass(frozen=True)
class Application:
    workloads: list[Workload]
    resources: list[Resource]
    left_out: list[LeftOut]

    @property
    def checked(self) -> list[Workload]:
        return [workload for workload in self.workloads if workload.is_checked]

    @property
    def images(self) -> list[str]:
        """In their long form."""
        runnable = (workload for workload in self.workloads if not workload.obstacles)
        return list(dict.fromkeys(long_name(each["image"]) for workload in runnable for each in workload.containers))

    @property
    def objects(self) -> list[Json]:
        """All that may be applied."""
        own = (thing for workload in self.workloads for thing in (workload.pod, *workload.support))
        return [*(each.manifest for each in self.resources), *own]

    @property
    def uses_the_host(self) -> bool:
        """Then two copies on one node would be in each other's way."""
        return any(_ON_THE_HOST.search(json.dumps(workload.pod["spec"])) for workload in self.workloads)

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
        beside = [each for each in beside if (each.kind, each.name) != checked.owner]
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


def _topmost_owner(objects: Objects, entry: Entry) -> Entry | None:
    """Among the workloads of the input."""
    chain = [entry]
    while True:
        metadata = chain[-1].metadata
        owners = (objects.find(each.kind, each.name, metadata.namespace) for each in metadata.owner_references)
        owner = next((each for each in owners if each and each in objects.workloads and each.templates), None)
        if owner is None or owner in chain:  # owners may form a circle, in which none counts
            return chain[-1] if chain[1:] and owner is None else None
        chain.append(owner)


def _init_containers(entry: Entry) -> set[str]:
    """As far as a cluster leaves them as they were written."""
    lists = (found.spec.get("initContainers") for found in entry.specs)
    containers = (each for inits in lists if isinstance(inits, list) for each in inits if isinstance(each, dict))
    return {json.dumps([each.get(key) for key in ("name", "image", "command", "args")]) for each in containers}


def _has_init_containers(template: Json) -> bool:
    """Or else is so malformed that it may have been meant to."""
    return not isinstance(spec := template.get("spec"), dict) or bool(spec.get("initContainers"))


def _workloads(objects: Objects, resources: list[Resource]) -> Iterator[Workload]:
    made_at_run_time = creatable(resources)
    covered: dict[int, set[str]] = {}  # by owner, the init containers that are checked
    for number, entry in enumerate(objects.workloads):
        if owner := _topmost_owner(objects, entry):
            known = covered.setdefault(id(owner), _init_containers(owner))
            if entry.is_retired or _init_containers(entry) <= known:
                objects.leave_out(entry.document, f"it belongs to the {owner}", has_init_containers=False)
                continue
            known |= _init_containers(entry)
        if parts := [found for found in entry.specs if not found.template]:
            why = f"its {parts[0].path} is only a part of a pod, which an operator completes"
            objects.leave_out(entry.document, why, has_init_containers=any(p.spec.get("initContainers") for p in parts))
        for part, (path, template) in enumerate(entry.templates.items()):
            checked = _has_init_containers(template)
            if not checked and (note := injection_note(entry, template, None)):
                text = f"{entry.document.place}: {entry} has no init container of its own. {note}"
                objects.left_out.append(LeftOut(f"{entry.kind}/{entry.name}", text, False))
            with nullcontext() if checked and entry.built_in else objects.optional(entry.document):
                workload = workload_of(objects, entry, path, f"{number}-{part}", made_at_run_time)
                if owner:
                    workload.beside, workload.owner = None, (owner.kind, owner.name)
                    workload.notes.append(f"It has init containers that the {owner} lacks, so it stands in for that.")
                yield workload


def _skip(application: Application, typed: str) -> None:
    """Carry out --skip-workload."""

    def is_named(name: str) -> bool:
        return typed.strip().rstrip("/").lower() in (name.lower(), name.lower().partition("/")[2])

    names = [each.name for each in application.left_out if each.has_init_containers]
    names += [f"{each.kind}/{each.name}" for each in application.workloads]
    if not any(map(is_named, names)):
        hint = did_you_mean(typed, names)
        raise UsageError(f"--skip-workload: the input has no workload {shown(typed)}.", f"{hint}Write it as KIND/NAME.")
    for workload in (each for each in application.workloads if is_named(f"{each.kind}/{each.name}")):
        workload.skipped = True
        text = f"{workload.source}: {workload} is not checked, as --skip-workload asks."
        application.left_out.append(LeftOut(typed, text, False))
    application.left_out[:] = [
        each._replace(has_init_containers=False) if is_named(each.name) else each for each in application.left_out
    ]


def read(paths: Sequence[str], skipped: Sequence[str] = ()) -> Application:
    """From these files, directories or `-`."""
    objects = Objects(document for path in dict.fromkeys(paths) for document in sources.documents_in(path))
    for directory, has_init_containers in sources.subdirectories(list(paths)):
        text = f"{shown(str(directory))}: left out, as subdirectories are. Name it too."
        objects.left_out.append(LeftOut(str(directory), text, has_init_containers))
    resources = resources_of(objects)
    application = Application(list(_workloads(objects, resources)), resources, objects.left_out)
    for typed in skipped:
        _skip(application, typed)
    if not application.checked:
        notes = [each.text for each in objects.left_out]
        notes += (f"{each.source}: {each} has none." for each in application.workloads if not each.skipped)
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
