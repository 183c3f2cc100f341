"""The `existing` provider."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...errors import StagingError, UsageError
from ...kube.api import Api, Json, Unreachable
from ...request import Request, words
from ...target import Connection, Target
from ..facts import is_ready, read_facts
from ..provider import Cluster

_CONTROL_PLANE = {"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"}


def _choose_node(nodes: Sequence[Json], name: str | None) -> Json:
    usable = [each for each in nodes if is_ready(each) and each["status"]["nodeInfo"]["operatingSystem"] == "linux"]
    names = ", ".join(each["metadata"]["name"] for each in usable[:10]) or "none"
    if name is None:
        usable = [each for each in usable if not each["spec"].get("unschedulable")]
        if not usable:
            raise StagingError("The cluster has no Ready Linux node that takes pods.", "See `kubectl get nodes`.")
        return min(usable, key=lambda each: bool(_CONTROL_PLANE & each["metadata"].get("labels", {}).keys()))
    for each in usable:
        if each["metadata"]["name"] == name:
            return each
    raise UsageError(f"The cluster has no Ready Linux node {name!r}.", f"It has: {names}.")


def _labels(request: Request) -> dict[str, str]:
    for label in words(request.namespace_label):
        if "=" not in label:
            raise UsageError(f"--namespace-label cannot take {label!r}.", "Write it like team=platform.")
    return dict(label.split("=", 1) for label in words(request.namespace_label))


class ExistingProvider:
    def obstacle(self) -> str | None:
        return None

    def available(self) -> list[str]:
        return []

    def targets(self, request: Request, typed: Sequence[str], say: Callable[[str], None]) -> list[Target]:
        if request.node_ssh and request.no_node_access:
            raise UsageError("--node-ssh and --no-node-access contradict each other.", "Leave out one.")
        kubeconfig = request.kubeconfig and str(Path(request.kubeconfig).expanduser().resolve())
        api = Api(kubeconfig, request.context)
        try:
            node = _choose_node(api.get("/api/v1/nodes")["items"], request.node)
        except Unreachable as error:
            raise StagingError(str(error), "Check the network, --kubeconfig and --context.") from error
        facts = read_facts(node, None, None)
        connection = Connection(
            kubeconfig=kubeconfig,
            context=api.context,  # by name, so that switching the current context does not move the run
            node=node["metadata"]["name"],
            node_ssh=request.node_ssh,
            node_access=not request.no_node_access,
            runtime_socket=request.runtime_socket,
            namespace_labels=_labels(request),
        )
        way = f"over ssh to {request.node_ssh}" if request.node_ssh else "through a privileged pod"
        say(
            f"Using the cluster at {api.server} (context {api.context}), node {connection.node}, "
            + (f"reached {way}." if connection.node_access else "by the API alone.")
        )
        return [Target(version=facts.kubernetes, runtime=facts.runtime, provider="existing", connection=connection)]

    def impossible(self, target: Target) -> str | None:
        return None

    def unsupported(self, target: Target, own_node: bool) -> str | None:
        if own_node:
            return "The case restarts or reconfigures the node's daemons, which is not done on an existing cluster."
        return None

    def supplies(self, target: Target) -> Sequence[Callable[[], object]]:
        return []

    def cluster(self, target: Target) -> Cluster:
        from .cluster import ExistingCluster

        return ExistingCluster(target)

    def reap(self) -> list[str]:
        from .cluster import reap

        return reap()
