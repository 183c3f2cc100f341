"""containerd, CRI-O and any other runtime that speaks CRI.

It has to be CRI: after `ctr containers rm`, containerd's CRI plugin still lists the container,
so the kubelet never notices.
"""

import json
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

from ..kube.manifests import long_name
from .cri_channels import NOT_FOUND, UNIMPLEMENTED, Channel, CriError
from .cri_schema import as_dict, message
from .runtime import POD_UID, Container, Details, Image, Sandbox, State, container_from
from .shell import Shell

_STATES: tuple[State, ...] = ("created", "running", "exited", "unknown")
_SANDBOX_READY = 0
# Only while that process id is still the container's.
_KILL = 'grep -qsF "$2" "/proc/$1/cgroup" && kill -KILL "$1"; true'
_LOG_LINE = re.compile(r"^\S+ std(?:out|err) (?:P (.*)\n|F (.*\n))", re.MULTILINE)


class CriClient:
    def __init__(self, channel: Channel, shell: Shell, *, stops_gently: bool = False) -> None:
        """`stops_gently` says that the runtime sends SIGTERM first even when it is given no time, as CRI-O does."""
        self._channel, self._shell, self._stops_gently = channel, shell, stops_gently

    @cached_property
    def _service(self) -> str:
        try:
            self._channel.call("/runtime.v1.RuntimeService/Version", b"")
        except CriError as error:
            if error.code != UNIMPLEMENTED:
                raise
            return "/runtime.v1alpha2.RuntimeService"  # containerd before 1.6
        return "/runtime.v1.RuntimeService"

    def _call(self, method: str, request: Any, response: str = "Empty") -> Any:
        service = self._service.replace("RuntimeService", "ImageService") if "Image" in method else self._service
        answer = self._channel.call(f"{service}/{method}", request.SerializeToString())
        return message(response).FromString(answer)

    def _list(self, method: str, labels: Mapping[str, str]) -> Any:
        pairs = [{"key": key, "value": value} for key, value in labels.items()]
        return self._call(method, message(f"{method}Request")(filter={"labels": pairs}), f"{method}Response").items

    def _status(self, container_id: str) -> Any | None:
        try:
            return self._call("ContainerStatus", message("ById")(id=container_id), "ContainerStatusResponse").status
        except CriError as error:
            if error.code == NOT_FOUND or "does not exist" in error.details:  # the latter before containerd 1.4
                return None
            raise

    def containers(self, labels: Mapping[str, str]) -> list[Container]:
        return [
            container_from(
                as_dict(each.labels), each.id, each.sandbox, _STATES[each.state], each.created_at / 1e9, each.image
            )
            for each in sorted(self._list("ListContainers", labels), key=lambda each: each.created_at)
        ]

    def inspect(self, container_id: str) -> Details | None:
        status = self._status(container_id)
        if status is None:
            return None
        exited = _STATES[status.state] == "exited"
        return Details(
            started=status.started_at / 1e9 if status.started_at > 0 else None,
            finished=status.finished_at / 1e9 if exited else None,
            exit_code=status.exit_code if exited else None,
            oom_killed=status.reason == "OOMKilled",
            mounts={mount.container_path: mount.host_path for mount in status.mounts},
        )

    def logs(self, container_id: str) -> str:
        status = self._status(container_id)
        text = self._shell.run(["tail", "-c", "1000000", status.log_path]) if status else b""
        return "".join(part or line for part, line in _LOG_LINE.findall(text.decode(errors="replace")))

    def kill(self, container_id: str) -> None:
        if self._stops_gently:
            request = message("ContainerStatusRequest")(id=container_id, verbose=True)
            info = as_dict(self._call("ContainerStatus", request, "ContainerStatusResponse").info)
            self._shell.run(["sh", "-c", _KILL, "sh", str(json.loads(info["info"])["pid"]), container_id])
        self._call("StopContainer", message("ById")(id=container_id))  # no timeout field: SIGKILL at once

    def remove(self, container_id: str) -> None:
        self._call("RemoveContainer", message("ById")(id=container_id))

    def sandboxes(self, labels: Mapping[str, str]) -> list[Sandbox]:
        return [
            Sandbox(each.id, as_dict(each.labels).get(POD_UID, ""), each.state == _SANDBOX_READY)
            for each in self._list("ListPodSandbox", labels)
        ]

    def stop_sandbox(self, sandbox_id: str) -> None:
        if self._stops_gently:
            running = [each.id for each in self.containers({}) if (each.sandbox, each.state) == (sandbox_id, "running")]
            with ThreadPoolExecutor() as pool:  # at once, so that none is restarted meanwhile
                list(pool.map(self.kill, running))
        self._call("StopPodSandbox", message("ById")(id=sandbox_id))

    def strays(self) -> list[Container]:
        return []

    def images(self) -> list[Image]:
        """Before 1.7 containerd does not mark its sandbox image as pinned, but its configuration names it."""
        info = as_dict(self._call("Status", message("StatusRequest")(verbose=True), "StatusResponse").info)
        sandbox = {long_name(name) for name in re.findall(r'"sandboxImage":"([^"]+)"', info.get("config", ""))}
        return [
            Image(
                each.id,
                (*each.tags, *each.digests),
                each.size,
                each.pinned or bool(sandbox & {*each.tags, *each.digests}),
            )
            for each in self._call("ListImages", message("Empty")(), "ListImagesResponse").items
        ]

    def remove_image(self, image: Image) -> None:
        self._call("RemoveImage", message("RemoveImageRequest")(image={"id": image.id}))
