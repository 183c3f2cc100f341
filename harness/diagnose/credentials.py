"""Take credentials out of what a pod's containers said, as far as they can be known."""

from collections.abc import Iterator
from typing import Any

from ..hiding.known import Secrets
from .pods import ContainerStatus, Pod, State

_REFERENCES = {"secretKeyRef": "name", "secretRef": "name", "secret": "secretName"}


def secret_names(value: Any) -> Iterator[str]:
    """Of the Secrets that a pod's spec gives to its containers."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if key in _REFERENCES and isinstance(item, dict):
            yield from map(str, filter(None, [item.get(_REFERENCES[key]) or item.get("name")]))
        else:
            yield from secret_names(item)


def has_termination_message(pod: Pod) -> bool:
    statuses = (*pod.status.init_container_statuses, *pod.status.container_statuses)
    return any(
        state.terminated and state.terminated.message for each in statuses for state in (each.state, each.last_state)
    )


def without_credentials(pod: Pod, secrets: Secrets) -> Pod:
    def of_state(state: State) -> State:
        told = {name: each for name, each in state if each and each.message}
        hidden = {name: each.model_copy(update={"message": secrets.hide(each.message)}) for name, each in told.items()}
        return state.model_copy(update=hidden)

    def of_containers(statuses: tuple[ContainerStatus, ...]) -> tuple[ContainerStatus, ...]:
        return tuple(
            each.model_copy(update={"state": of_state(each.state), "last_state": of_state(each.last_state)})
            for each in statuses
        )

    lists = {
        name: of_containers(getattr(pod.status, name)) for name in ("init_container_statuses", "container_statuses")
    }
    return pod.model_copy(update={"status": pod.status.model_copy(update=lists)})
