"""Rebuild pods and their events from the text of `kubectl describe`, whole or cut.

That text is an outline by indentation. It has no restart policies, so the pods get a `SPEC_UNKNOWN` mark.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

from .source_text import MAX_NESTING, Place, Value, too_deep, too_many

Json = dict[str, Any]

SPEC_UNKNOWN = "initlab/specUnknown"

LOOKS_LIKE = re.compile(
    r"^[ \t]*(Name:[ \t]+\S+[ \t]*\r?\n[ \t]*(Namespace|Priority|Node):[ \t]|(Init Containers|Restart Count):)", re.M
)

# Those of 10,000 pods.
MAX_LINES = 1_000_000

_ENTRY = re.compile(r"(\s*+)([^\s:][^:]*+)(?::\s*+(.*))?")
_EVENT = re.compile(r"\s*(Normal|Warning)\s+(\w+)\s+(?:\S+(?: \(x\d+ over \S+\))?)\s+\S+(?:, \S+)?\s+(.*)")
_ABOUT_A_CONTAINER = re.compile(r"(spec\.\w+\{[^{}]*\}): (.*)")  # from kubectl 1.35
_SECTIONS = {
    "Init Containers": ("initContainers", "initContainerStatuses"),
    "Containers": ("containers", "containerStatuses"),
}
_PROBES = {"Liveness": "livenessProbe", "Readiness": "readinessProbe", "Startup": "startupProbe"}


@dataclass
class _Entry:
    line: int
    indent: int = -1
    value: str = ""
    below: dict[str, "_Entry"] = field(default_factory=dict)
    text: list[str] = field(default_factory=list)  # of the lines below it, for tables
    more: list[str] = field(default_factory=list)  # the further lines of its value

    def __getitem__(self, key: str) -> str:
        return "\n".join([self.below[key].value, *self.below[key].more]) if key in self.below else ""


def _outlines(file: str, text: str) -> Iterator[_Entry]:
    """One for each object. A container's termination message is printed as it is, up to its exit code."""
    open_entries, message = [_Entry(1)], None
    for number, line in enumerate(io.StringIO(text.replace("\xa0", " "), newline=None), 1):
        if number > MAX_LINES:
            raise too_many(Place(file, number), "lines", MAX_LINES)
        line = line.rstrip().expandtabs()
        if message and not re.match(r"\s+Exit Code:", line):
            message.more.append(line)
            continue
        message = None
        if not (found := _ENTRY.fullmatch(line)):
            continue
        entry, key = _Entry(number, len(found[1]), found[3] or ""), found[2].strip()
        if found[3] is None and len(open_entries) < 3 and not entry.indent:  # a prompt, or a fence of Markdown
            continue
        while open_entries[-1].indent >= entry.indent or (key in _SECTIONS and len(open_entries) > 1):
            open_entries.pop()
        if key == "Name" and len(open_entries) == 1 and open_entries[0].below.keys() & {"Name", *_SECTIONS}:
            yield open_entries[0]
            open_entries = [_Entry(number)]
        parent = open_entries[-1]
        parent.below.setdefault(key, entry)
        parent.text.append(line)
        open_entries.append(entry)
        if len(open_entries) > MAX_NESTING:
            raise too_deep(Place(file, number))
        if key == "Message" and parent.value == "Terminated" and "Exit Code" not in parent.below:
            message = entry
    yield open_entries[0]


def _number(text: str) -> int | str:
    """What is no number stays text, for the model to refuse."""
    return int(text) if re.fullmatch(r"-?\d{1,10}", text) else text


def _state(entry: _Entry | None) -> Json:
    if entry is None or (entry.value == "Terminated" and not entry["Exit Code"]):  # cut off
        return {}
    details: Json = {"reason": entry["Reason"], "message": entry["Message"]}
    if entry["Exit Code"]:
        details["exitCode"] = _number(entry["Exit Code"])
    with suppress(ValueError):
        if (start := parsedate_to_datetime(entry["Started"])).tzinfo and "0001" not in entry["Started"]:
            details["startedAt"] = start.isoformat()
    return {entry.value.lower(): details}


def _container(name: str, entry: _Entry) -> tuple[Json, Json]:
    spec: Json = {"name": name, "image": entry["Image"]} | {_PROBES[key]: {} for key in _PROBES.keys() & entry.below}
    if limits := entry.below.get("Limits"):
        spec["resources"] = {"limits": {key: limits[key] for key in limits.below}}
    if variables := entry.below.get("Environment"):
        given = (key for key in variables.below if not variables[key].startswith("<set to "))
        spec["env"] = [{"name": key, "value": variables[key]} for key in given]
    status = {
        "name": name,
        "state": _state(entry.below.get("State")),
        "lastState": _state(entry.below.get("Last State")),
    }
    ready = {"True": True, "False": False}.get(entry["Ready"])
    return spec, status | {"ready": ready, "restartCount": _number(entry["Restart Count"] or "0")}


def _pod(top: _Entry) -> Json:
    node, (owner_kind, _, owner) = top["Node"].partition("/")[0], top["Controlled By"].partition("/")
    metadata: Json = {"name": top["Name"], "namespace": top["Namespace"]}
    metadata["ownerReferences"] = [{"kind": owner_kind, "name": owner}] if owner else []
    spec: Json = {"nodeName": "" if node == "<none>" else node}
    status: Json = {"reason": top["Reason"], "message": top["Message"]}
    if top["Status"].startswith("Terminating"):
        metadata["deletionTimestamp"] = top["Status"]
    elif top["Status"]:
        status["phase"] = top["Status"]
    for section, (specs, statuses) in _SECTIONS.items():
        listed = top.below[section].below.items() if section in top.below else ()
        pairs = [_container(name, entry) for name, entry in listed if entry.below]
        # A container with no state was cut off, unless no kubelet has reported at all.
        reported = [pair for pair in pairs if pair[1]["state"]]
        kept = reported if reported or status.get("initContainerStatuses") else pairs
        spec[specs], status[statuses] = [each for each, _ in kept], [each for _, each in reported]
    rows = (line.split() for line in (top.below["Conditions"].text if "Conditions" in top.below else ()))
    status["conditions"] = [{"type": row[0], "status": row[1]} for row in rows if row[1:] in (["True"], ["False"])]
    return {"kind": "Pod", "metadata": metadata, "spec": spec, "status": status, SPEC_UNKNOWN: True}


def values(file: str, text: str) -> Iterator[Value]:
    pods = [top for top in _outlines(file, text) if top.below.keys() & _SECTIONS.keys()]
    if not pods:
        raise Place(file, 1).refusal(
            "this looks like the output of `kubectl describe`, but it lists no pod's containers",
            "Pass that of `kubectl describe pod NAME`, from the line `Init Containers:` at least.",
        )
    for top in pods:
        place, pod = Place(file, top.line), _pod(top)
        yield Value(place, pod)
        about = {"kind": "Pod", "name": top["Name"], "namespace": top["Namespace"]}
        for found in filter(None, map(_EVENT.match, top.below["Events"].text if "Events" in top.below else ())):
            prefixed = _ABOUT_A_CONTAINER.fullmatch(found[3])
            field_path, message = prefixed.groups() if prefixed else ("", found[3])
            event = {"type": found[1], "reason": found[2], "message": message}
            yield Value(place, {"kind": "Event", "involvedObject": about | {"fieldPath": field_path}, **event})
