"""Gather what a reader needs to believe a verdict. A dead cluster yields less, but never an exception."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import allure
import yaml

from ..errors import StagingError
from ..files import write_atomically
from ..reports.timeline_text import timeline_text
from .stage import Stage


class _Dumper(yaml.SafeDumper):
    """Writes scripts as blocks, the way people do."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def as_yaml(manifests: Iterable[object]) -> str:
    return yaml.dump_all(manifests, None, _Dumper, sort_keys=False)


def _events(stage: Stage) -> str:
    lines = []
    for each in stage.namespace.events():
        subject, message = each["involvedObject"], stage.recorder.clean(each.get("message", ""))
        lines.append(
            f"{each.get('lastTimestamp') or each.get('eventTime')}  {each.get('type')}  {each.get('reason')}  "
            f"{subject['kind']}/{subject['name']}  x{each.get('count', 1)}  {message}\n"
        )
    return "".join(sorted(lines))


def _sources(stage: Stage) -> Iterator[tuple[str, Callable[[], str]]]:
    namespace, hidden = stage.namespace, stage.recorder.secrets.hide_in_object
    history, pods = namespace.recorder.history(), list(namespace.recorder.latest.values())
    yield "manifest.yaml", lambda: as_yaml(hidden(namespace.applied))
    yield "timeline.json", lambda: history.model_dump_json(indent=1)
    yield "timeline.txt", lambda: timeline_text(history)
    listing = {"apiVersion": "v1", "kind": "List", "items": [pod.object for pod in pods]}
    yield "pods.json", lambda: json.dumps(hidden(listing), indent=1)
    yield "events.txt", lambda: _events(stage)
    if stage.machine is None or stage.watch is None:
        for pod in pods:
            for name in (each.name for each in pod.containers.values() if each.id):
                path = f"{namespace.path}/pods/{pod.name}/log"
                yield f"logs/{pod.name}.{name}.log", partial(namespace.api.text, path, container=name)
        return
    machine, seen, listed = stage.machine, list(stage.watch.seen.values()), stage.watch.listed
    view = [asdict(each) | asdict(details) | {"removed": each.id not in listed} for each, details in seen]
    yield "runtime.json", lambda: json.dumps(hidden(view), indent=1)
    for each in (each for each, _ in seen if each.id in listed and each.state != "created"):
        yield f"logs/{each.pod_name}.{each.name}.{each.id[:8]}.log", partial(machine.runtime.logs, each.id)
    marks = [namespace.name, *(pod.node_uid for pod in pods), *(each.id for each, _ in seen)]
    yield "kubelet.log", lambda: machine.services.log("kubelet", marks)


def collect(stage: Stage, directory: Path) -> None:
    for name, source in _sources(stage):
        try:
            text = source()
        except StagingError as error:
            text = stage.recorder.clean(f"Could not be collected: {error}\n")
        text = stage.recorder.clean(text) if name.endswith(".log") else text
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(directory / name, text)
        allure.attach(text, name, allure.attachment_type.TEXT)
