"""The manifest of a schedule's pod. Its containers obey files in their ledger volume."""

from collections.abc import Iterator

from ..kube.manifests import BUSYBOX, Json
from ..kube.pod_reader import LEDGER
from .schedules import Container, Schedule

GO = "/ledger/go"  # lets every container go on, for good
DRAINS = "app drains"

# Far beyond the deadline for a hang, so that a container which never gets SIGTERM keeps its pod from going.
_GRACE_SECONDS = 600
_FIRST_PORT = 8000
_KILLED = 137


def gate(name: str) -> str:
    """The file that lets one run of the container go on."""
    return f"{GO}-{name}"


def _script(schedule: Schedule, place: int) -> Iterator[str]:
    container, name = schedule.containers[place], schedule.names[place]
    until_go = f"until [ -e {GO} ]; do sleep 0.5; done"
    on_term = {"init": "exit 143", "sidecar": "exit 0", "app": f"echo {DRAINS} >> {LEDGER}; {until_go}; exit 0"}
    yield f"trap '{on_term[container.role]}' TERM"
    yield f"echo {name} >> {LEDGER}"
    if container.fails_once:
        yield f"if mkdir /ledger/{name}-failed 2>/dev/null; then exit 1; fi"
    if schedule.extra == "env-file" and place == 0:
        yield "echo \"TOKEN='from-init'\" > /ledger/app.env"
    if container.gated:
        yield f"until [ -e {GO} ] || [ -e {gate(name)} ]; do sleep 0.5; done"
        yield f"rm -f {gate(name)}"
    if container.kind == "probed":  # a probe by TCP costs the node far less than one by exec
        yield f"httpd -f -p {_FIRST_PORT + place} & wait"
    elif container.kind != "init":
        yield until_go if schedule.job and container.kind == "app" else "sleep 86400 & wait"


def _restart_fields(container: Container, policy: str) -> Json:
    fields: Json = {"restartPolicy": "Always"} if container.role == "sidecar" else {}
    if container.rule:
        every_failure = container.rule == "Restart"
        codes = {"operator": "NotIn", "values": [0]} if every_failure else {"operator": "In", "values": [_KILLED]}
        own_policy = "OnFailure" if container.kind == "init" and policy == "Always" else policy
        fields = {
            "restartPolicy": own_policy,
            "restartPolicyRules": [{"action": container.rule, "exitCodes": codes}],
        } | fields
    return fields


def _container(schedule: Schedule, place: int) -> Json:
    container = schedule.containers[place]
    found: Json = {"name": schedule.names[place], "image": BUSYBOX} | _restart_fields(container, schedule.policy)
    found["command"] = ["sh", "-c", "".join(f"{line}\n" for line in _script(schedule, place))]
    if container.kind == "probed":
        probe = {"tcpSocket": {"port": _FIRST_PORT + place}, "periodSeconds": 1, "failureThreshold": _GRACE_SECONDS}
        found["startupProbe"] = probe
    if schedule.extra == "env-file" and place:
        source = {"fileKeyRef": {"volumeName": "ledger", "path": "app.env", "key": "TOKEN"}}
        found["env"] = [{"name": "TOKEN", "valueFrom": source}]
    return found | {"volumeMounts": [{"name": "ledger", "mountPath": "/ledger"}]}


def manifest_of(schedule: Schedule, name: str) -> Json:
    spec: Json = {"restartPolicy": schedule.policy, "terminationGracePeriodSeconds": _GRACE_SECONDS}
    if schedule.extra == "pod-resources":
        spec["resources"] = {"requests": {"memory": "32Mi"}, "limits": {"memory": "128Mi"}}
    for place, container in enumerate(schedule.containers):
        key = "containers" if container.kind == "app" else "initContainers"
        spec.setdefault(key, []).append(_container(schedule, place))
    spec["volumes"] = [{"name": "ledger", "emptyDir": {}}]
    if not schedule.job:
        return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
    # The Job makes no second pod, and does not end the first for its restarts.
    job = {"backoffLimit": 0 if schedule.policy == "Never" else 100, "template": {"spec": spec}}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": job}
