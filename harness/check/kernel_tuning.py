"""Init containers that change the host's kernel, which no container of a `local` node can do.

One is known by its command or its scripts. Where those are inside its image, it is known by the refusal in its log.
"""

import re
from collections.abc import Iterator, Sequence

from ..documents.reader import Json
from ..documents.source_text import shown
from ..errors import UsageError, did_you_mean
from ..kube.manifests import command_of, volumes_of
from .host_access import host_paths, privilege
from .workloads import Workload

# A pod has its own copy of each of the other settings.
_HOST_WIDE = r"(?:vm|fs(?![./]mqueue)|kernel(?![./](?:shm|msg|sem|hostname|domainname)))[./][\w./-]{1,100}"
_IN_SYS = r"sys/(?:kernel|module)/[\w./-]{1,100}"
_LOADS_MODULE = r"(?:modprobe|insmod)\s[\w./$-]{1,100}"
_CHANGES = re.compile(
    rf"""\bsysctl\s[^\n;&|]{{0,300}}?(?<![\w./])({_HOST_WIDE})["']?=
    | (?:>|\btee\s(?:-a\s)?)\s{{0,9}}["']?[\w/-]{{0,50}}?(?:proc/sys/({_HOST_WIDE})|({_IN_SYS}))
    | (?:^|[;&|(]|\s-\w{{0,5}}c\s|\b(?:then|do)\s)\s{{0,40}}(?:/[\w/]{{1,20}}/)?({_LOADS_MODULE})""",
    re.VERBOSE | re.MULTILINE,
)
_PLACE = re.compile(r"sysctl|/proc/sys/|sys/(kernel|module)/|modprobe|insmod")
_REFUSED = re.compile(r"permission denied|operation not permitted|read-only file system", re.IGNORECASE)


def _may_reach_host(container: Json, spec: Json) -> bool:
    return bool(privilege(container) or volumes_of(container) & host_paths(spec))


def _scripts(container: Json, workload: Workload) -> Iterator[str]:
    yield (command := command_of(container))
    volumes = (each for each in workload.pod["spec"].get("volumes", []) if each["name"] in volumes_of(container))
    names = {volume.get("configMap", {}).get("name") for volume in volumes}
    for each in workload.support:
        if each["kind"] == "ConfigMap" and each["metadata"]["name"] in names:
            yield from (text for key, text in each.get("data", {}).items() if key in command)


def suspects(workload: Workload) -> list[Json]:
    """The others could not do it on a real node either."""
    return [each for each in workload.init_containers if _may_reach_host(each, workload.pod["spec"])]


def _left_out(name: str, evidence: str) -> str:
    return (
        f"The init container {shown(name)} tunes the host's kernel ({evidence}), which a local node cannot do.\n"
        f"It was left out, and is not checked. To accept that, pass --skip-init {shown(name)}."
    )


def leave_out_by_command(workload: Workload) -> None:
    for container in suspects(workload):
        if found := next(filter(None, map(_CHANGES.search, _scripts(container, workload))), None):
            workload.leave_out(container["name"], _left_out(container["name"], found[found.lastindex or 0]))


def refusal_in(name: str, log: str) -> str | None:
    """Why the container has to be left out, if its log shows it."""
    lines = (line.strip()[:200] for line in log.splitlines() if _PLACE.search(line) and _REFUSED.search(line))
    return next((_left_out(name, line) for line in lines), None)


def skip(workloads: Sequence[Workload], typed: str) -> None:
    """Carry out --skip-init, in each workload that has such an init container."""
    owner, _, name = typed.strip().rpartition("/")
    matching = [each for each in workloads if name in each.named("init") and owner in ("", each.name)]
    if not matching:
        names = [f"{each.name}/{init}" if owner else init for each in workloads for init in each.named("init")]
        raise UsageError(
            f"--skip-init: the input has no init container {shown(typed)}.",
            f"{did_you_mean(typed, names)}Write its name, or WORKLOAD/NAME. A sidecar cannot be skipped.",
        )
    for workload in matching:
        workload.leave_out(name, None)
        workload.notes.append(f"The init container {shown(name)} is left out, as --skip-init asks.")
