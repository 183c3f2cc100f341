"""The few CRI messages and fields that initlab uses, built at run time so that nothing is generated.

Numbers and types are those of k8s.io/cri-api. They are the same in `runtime.v1` and `runtime.v1alpha2`.
Only numbers go over the wire, so one message here serves all that have its shape.
"""

from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {name: getattr(_Field, f"TYPE_{name.upper()}") for name in ("string", "bool", "int32", "int64")}

# message: {field: (number, type)}. A leading * marks a repeated field; a map is repeated pairs.
_MESSAGES: dict[str, dict[str, tuple[int, str]]] = {
    "Empty": {},
    "Pair": {"key": (1, "string"), "value": (2, "string")},
    "ById": {"id": (1, "string")},
    "ContainerConfig": {"labels": (9, "*Pair")},
    "CreateContainerRequest": {"config": (2, "ContainerConfig")},
    "ContainerFilter": {"labels": (4, "*Pair")},
    "ListContainersRequest": {"filter": (1, "ContainerFilter")},
    "Container": {
        "id": (1, "string"),
        "sandbox": (2, "string"),
        "image": (5, "string"),
        "state": (6, "int32"),
        "created_at": (7, "int64"),
        "labels": (8, "*Pair"),
    },
    "ListContainersResponse": {"items": (1, "*Container")},
    "Mount": {"container_path": (1, "string"), "host_path": (2, "string")},
    "ContainerStatus": {
        "state": (3, "int32"),
        "started_at": (5, "int64"),
        "finished_at": (6, "int64"),
        "exit_code": (7, "int32"),
        "reason": (10, "string"),
        "labels": (12, "*Pair"),
        "mounts": (14, "*Mount"),
        "log_path": (15, "string"),
    },
    "ContainerStatusRequest": {"id": (1, "string"), "verbose": (2, "bool")},
    "ContainerStatusResponse": {"status": (1, "ContainerStatus"), "info": (2, "*Pair")},
    "SandboxFilter": {"labels": (3, "*Pair")},
    "ListPodSandboxRequest": {"filter": (1, "SandboxFilter")},
    "Sandbox": {"id": (1, "string"), "state": (3, "int32"), "labels": (5, "*Pair")},
    "ListPodSandboxResponse": {"items": (1, "*Sandbox")},
    "Image": {
        "id": (1, "string"),
        "tags": (2, "*string"),
        "digests": (3, "*string"),
        "size": (4, "int64"),
        "pinned": (8, "bool"),
    },
    "ListImagesResponse": {"items": (1, "*Image")},
    "RemoveImageRequest": {"image": (1, "ById")},
    "StatusRequest": {"verbose": (1, "bool")},
    "StatusResponse": {"info": (2, "*Pair")},
    # Of the kubelet's device plugin API, v1beta1. A device is a pair: its id and its health.
    "RegisterRequest": {"version": (1, "string"), "endpoint": (2, "string"), "resource": (3, "string")},
    "Pairs": {"items": (1, "*Pair")},
}


@cache
def _pool() -> descriptor_pool.DescriptorPool:
    file = descriptor_pb2.FileDescriptorProto(name="initlab/cri.proto", package="cri", syntax="proto3")
    for name, fields in _MESSAGES.items():
        described = file.message_type.add(name=name)
        for field, (number, kind) in fields.items():
            label = _Field.LABEL_REPEATED if kind.startswith("*") else _Field.LABEL_OPTIONAL
            added = described.field.add(name=field, number=number, label=label)
            if (kind := kind.lstrip("*")) in _SCALARS:
                added.type = _SCALARS[kind]
            else:
                added.type, added.type_name = _Field.TYPE_MESSAGE, f".cri.{kind}"
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


def message(name: str) -> Any:
    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(f"cri.{name}"))


def as_dict(pairs: Any) -> dict[str, str]:
    return {pair.key: pair.value for pair in pairs}
