"""The parts of a manifest that initlab itself reads, checked first so that a slip gets a message and no traceback.

The API server judges the rest.
"""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel


def without_nulls(value: Any) -> Any:
    """A copy. To Kubernetes, a field that is null is one that is left out."""
    if isinstance(value, dict):
        return {key: without_nulls(each) for key, each in value.items() if each is not None}
    return [without_nulls(each) for each in value] if isinstance(value, list) else value


class _Shape(BaseModel):
    model_config = ConfigDict(strict=True, alias_generator=to_camel)


class Named(_Shape):
    name: str


class Owner(Named):
    kind: str


class Metadata(_Shape):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    owner_references: list[Owner] = []


class Item(_Shape):
    key: str


class Source(Named):
    """A ConfigMap or Secret, whole or by `items`."""

    optional: bool = False
    items: list[Item] = []


class SecretVolume(Source):
    name: str = Field(alias="secretName")


class KeySource(Source):
    key: str


class ValueFrom(_Shape):
    config_map_key_ref: KeySource | None = None
    secret_key_ref: KeySource | None = None


class Variable(Named):
    value: str = ""
    value_from: ValueFrom = ValueFrom()


class EnvFrom(_Shape):
    config_map_ref: Source | None = None
    secret_ref: Source | None = None


class Mount(Named):
    mount_path: str


class Resources(_Shape):
    limits: dict[str, Any] = {}


class Capabilities(_Shape):
    add: list[str] = []


class SecurityContext(_Shape):
    """Of a pod or of a container."""

    privileged: bool = False
    capabilities: Capabilities = Capabilities()
    run_as_user: int = 0
    run_as_group: int = 0
    fs_group: int = 0
    supplemental_groups: list[int] = []


class Container(Named):
    image: str
    security_context: SecurityContext = SecurityContext()
    restart_policy: str = ""
    command: list[str] = []
    args: list[str] = []
    env: list[Variable] = []
    env_from: list[EnvFrom] = []
    volume_mounts: list[Mount] = []
    volume_devices: list[Named] = []
    resources: Resources = Resources()


class Projection(_Shape):
    config_map: Source | None = None
    secret: Source | None = None


class Projected(_Shape):
    sources: list[Projection] = []


class ClaimSource(_Shape):
    claim_name: str


class Volume(Named):
    persistent_volume_claim: ClaimSource | None = None
    config_map: Source | None = None
    secret: SecretVolume | None = None
    projected: Projected = Projected()


class PullSecret(_Shape):
    name: str = ""


class PodSpec(_Shape):
    init_containers: list[Container] = []
    containers: list[Container] = Field(min_length=1)
    volumes: list[Volume] = []
    security_context: SecurityContext = SecurityContext()
    service_account_name: str = ""
    service_account: str = ""
    image_pull_secrets: list[PullSecret] = []


class Spec(_Shape):
    """Whatever holds one."""

    spec: dict[str, Any]


class Template(_Shape):
    metadata: Metadata = Metadata()
    spec: PodSpec


class Claim(_Shape):
    metadata: Named


class StatefulSetSpec(_Shape):
    service_name: str = ""
    volume_claim_templates: list[Claim] = []


class Support(_Shape):
    """A ConfigMap, Secret or ServiceAccount."""

    metadata: Metadata
    data: dict[str, str] = {}
    binary_data: dict[str, str] = {}
    string_data: dict[str, str] = {}
    image_pull_secrets: list[PullSecret] = []


class Scale(_Shape):
    replicas: int = 1


class ServiceSpec(_Shape):
    selector: dict[str, str] = {}
    ports: list[dict[str, Any]] = []


class Rule(_Shape):
    resources: list[str] = []
    verbs: list[str] = []


class Rbac(_Shape):
    """A role or a binding."""

    rules: list[Rule] = []
    role_ref: Owner | None = None
    subjects: list[Owner] = []
