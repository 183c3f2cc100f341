"""Join the user's cluster for one run, and leave nothing in it."""

from contextlib import ExitStack
from pathlib import Path

from ...errors import CommandError, InitlabError, StagingError
from ...kube.api import Api, ApiError, Json
from ...kube.namespace import Placement
from ...node_ops.runtime import NAMESPACE
from ...runtimes import runtime_named
from ...target import Connection, Target, release
from ..access import Access
from ..connect import client_of, shell_of
from ..facts import read_facts, with_oci_runtime
from ..registry import ClusterDir, leftovers
from . import node_access

# Its value is unique to one run, so cleaning up never touches the namespaces of another.
_RUN_LABEL = "initlab/run"

_RBAC = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
_NEEDED = {
    "namespaces": ("create", "get", "list", "delete"),
    "pods": ("create", "get", "list", "watch", "patch", "delete"),
    "pods/exec": ("get",),
    "pods/log": ("get",),
}


class ExistingCluster:
    def __init__(self, target: Target) -> None:
        assert target.connection
        self._way, self._image = target.connection, target.image
        self._undo = ExitStack()

    def start(self) -> Access:
        way = self._way
        api = Api(way.kubeconfig, way.context)
        _require_permissions(api)
        home = ClusterDir("existing")
        home.write("connection.json", way.model_dump_json())
        self._undo.callback(_leave, api, home)
        node = api.get(f"/api/v1/nodes/{way.node}")
        access = Access(
            kubeconfig=way.kubeconfig,
            context=way.context,
            placement=Placement(way.node, True, self._image, way.namespace_labels | {_RUN_LABEL: home.directory.name}),
            node=None,
            no_node_because="--no-node-access was given.",
            facts=read_facts(node, None, None),
            kubelet_config=api.kubelet_config(way.node),
        )
        if way.node_ssh:
            access.node = node_access.by_ssh(way.node_ssh, self._undo)
        elif way.node_access:
            try:
                access.node = node_access.by_pod(api, access.placement, self._undo)
            except ApiError as refusal:
                access.no_node_because = f"{refusal}\nOr reach the node with --node-ssh."
        self._explore(access, api, node)
        return access

    def _explore(self, access: Access, api: Api, node: Json) -> None:
        if access.node is None:
            return
        shell = shell_of(access.node, api)
        try:
            node_access.require_same_machine(shell, node)
            kubelet = node_access.kubelet_pid(shell)
            access.facts = read_facts(node, shell, kubelet)
            runtime = access.facts.runtime
            access.daemons = list(filter(None, ["kubelet", runtime_named(runtime).process]))
            access.runtime_socket = self._way.runtime_socket or node_access.runtime_socket(shell, runtime, kubelet)
            client_of(runtime, access.runtime_socket, shell).containers({NAMESPACE: "initlab"})
            access.facts = with_oci_runtime(access.facts, shell, access.runtime_socket)
        except CommandError as error:
            raise StagingError(
                f"Cannot work on the node: {error}",
                "It needs sh, coreutils and a curl with HTTP/2. Check --runtime-socket, or use --no-node-access.",
            ) from error

    def stop(self) -> None:
        self._undo.close()


def _require_permissions(api: Api) -> None:
    """Up front, because a run that may create namespaces but not delete them would leave a mess."""
    missing = []
    from_1_35 = {"pods/exec": ("get", "create")} if release(api.get("/version")["gitVersion"]) >= (1, 35) else {}
    for name, verbs in (_NEEDED | from_1_35).items():
        resource, _, subresource = name.partition("/")
        for verb in verbs:
            review = {"spec": {"resourceAttributes": {"verb": verb, "resource": resource, "subresource": subresource}}}
            if not api.request("POST", _RBAC, review)["status"]["allowed"]:
                missing.append(f"{verb} {name}")
    if missing:
        raise StagingError(
            f"These credentials may not, across all namespaces: {', '.join(missing)}.",
            "Grant that in a ClusterRole, or use another --context.",
        )


def _delete_namespaces(api: Api, directory: Path) -> None:
    for each in api.get("/api/v1/namespaces", labelSelector=f"{_RUN_LABEL}={directory.name}")["items"]:
        if "deletionTimestamp" not in each["metadata"]:
            api.request("DELETE", f"/api/v1/namespaces/{each['metadata']['name']}")


def _leave(api: Api, home: ClusterDir) -> None:
    try:
        _delete_namespaces(api, home.directory)
        home.remove()
    finally:
        home.release()  # if the cluster could not be reached, `initlab clean` finishes the job


def reap() -> list[str]:
    reaped = []
    for directory in leftovers("existing"):
        try:
            way = Connection.model_validate_json((directory / "connection.json").read_bytes())
            _delete_namespaces(Api(way.kubeconfig, way.context), directory)
            reaped.append(directory.name)
        except (FileNotFoundError, ValueError):  # it died before it made anything
            continue
        except InitlabError as error:
            fix = f"Remove it with `kubectl delete namespace -l {_RUN_LABEL}={directory.name}`."
            reaped.append(f"{directory.name}, in name only: {str(error).splitlines()[0]} {fix}")
    return reaped
