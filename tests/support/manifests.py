"""Small manifests for the tests of `initlab check`."""


def thing(kind, name, namespace=None, *, hook=None, weight=0, **rest):
    annotations = {"helm.sh/hook": hook, "helm.sh/hook-weight": str(weight)} if hook else None
    version = "rbac.authorization.k8s.io/v1" if "Role" in kind else "batch/v1" if "Job" in kind else "v1"
    metadata = {"name": name, "namespace": namespace, "annotations": annotations}
    return {"apiVersion": version, "kind": kind, "metadata": metadata} | rest


def container(name, script="sleep 86400", *volumes, **rest):
    mounts = [{"name": volume, "mountPath": f"/{volume}"} for volume in volumes]
    return {"name": name, "image": "busybox:1.35", "command": ["sh", "-ec", script], "volumeMounts": mounts} | rest


def spec(*inits, app=None, **rest):
    """The volume `data` is a claim, and `scratch` an emptyDir."""
    containers = [app or container("app")]
    used = {mount["name"] for each in (*inits, *containers) for mount in each["volumeMounts"]}
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}, {"name": "scratch", "emptyDir": {}}]
    volumes = [each for each in volumes if each["name"] in used]
    return {"initContainers": list(inits), "containers": containers, "volumes": volumes} | rest


def controller(kind, name, pod_spec, **rest):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec}
    made = thing(kind, name, spec={"template": template}, **rest)
    return made if "Job" in kind or "apiVersion" in rest else made | {"apiVersion": "apps/v1"}


def service(name, namespace=None, **rest):
    return thing("Service", name, namespace, spec={"selector": {"app": name}, "ports": [{"port": 80}]} | rest)
