"""Docker as the kubelet's runtime, through the docker SDK."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from io import BytesIO
from typing import Any

import docker
import docker.errors
import requests
import requests.adapters

from ..errors import StagingError
from ..waiting import scaled
from .runtime import POD_UID, Container, Details, Image, Sandbox, State, container_from
from .shell import Shell

_TYPE, _SANDBOX = "io.kubernetes.docker.type", "io.kubernetes.sandbox.id"
_STATES: dict[str, State] = {"created": "created", "running": "running", "paused": "running", "exited": "exited"}
_CONFLICT = 409


@contextmanager
def docker_errors() -> Iterator[None]:
    try:
        yield
    except (docker.errors.DockerException, OSError) as error:
        raise StagingError(f"Docker failed: {error}") from error


def socket_client(path: str) -> docker.APIClient:
    """The socket is always named: the environment may point at somebody's remote engine."""
    with docker_errors():
        client = docker.APIClient(f"unix://{path}", timeout=int(scaled(120)))
    client.trust_env = False
    return client


class _CurlAdapter(requests.adapters.BaseAdapter):
    """Carries the SDK's requests, none of which has a body here, through curl on the node."""

    def __init__(self, shell: Shell, path: str) -> None:
        self._shell, self._path = shell, path

    def send(self, request: requests.PreparedRequest, *_: Any, **__: Any) -> requests.Response:
        argv = ["curl", "-q", "-sS", "--noproxy", "*", "--unix-socket", self._path, "--write-out", "%{http_code}"]
        printed = self._shell.run([*argv, "--request", str(request.method), str(request.url)])
        response = requests.Response()
        response.url, response.status_code, response.raw = str(request.url), int(printed[-3:]), BytesIO(printed[:-3])
        return response


def shell_client(shell: Shell, path: str) -> docker.APIClient:
    class Client(docker.APIClient):
        def get_adapter(self, url: str) -> requests.adapters.BaseAdapter:
            return _CurlAdapter(shell, path)

    with docker_errors():
        return Client("http://localhost:2375")  # only a name: nothing connects to it


def _moment(text: str) -> float | None:
    return None if text.startswith("0001-") else datetime.fromisoformat(text).timestamp()


class DockerClient:
    def __init__(self, client: docker.APIClient) -> None:
        self._client = client

    def _list(self, labels: Mapping[str, str]) -> list[dict[str, Any]]:
        with docker_errors():
            newest_first = self._client.containers(
                all=True, filters={"label": [f"{key}={value}" for key, value in labels.items()]}
            )
        return list(reversed(newest_first))

    def containers(self, labels: Mapping[str, str]) -> list[Container]:
        return [
            container_from(
                each["Labels"],
                each["Id"],
                each["Labels"][_SANDBOX],
                _STATES.get(each["State"], "unknown"),
                each["Created"],
                each["ImageID"],
            )
            for each in self._list({**labels, _TYPE: "container"})
        ]

    def inspect(self, container_id: str) -> Details | None:
        with docker_errors():
            try:
                found = self._client.inspect_container(container_id)
            except docker.errors.NotFound:
                return None
        state = found["State"]
        finished = _moment(state["FinishedAt"])
        return Details(
            started=_moment(state["StartedAt"]),
            finished=finished,
            exit_code=state["ExitCode"] if finished else None,
            oom_killed=state["OOMKilled"],
            mounts={mount["Destination"]: mount["Source"] for mount in found["Mounts"]},
        )

    def logs(self, container_id: str) -> str:
        with docker_errors():
            return self._client.logs(container_id, tail=10000).decode(errors="replace")

    def kill(self, container_id: str) -> None:
        """Not `stop`, which sends SIGTERM first even with no time to wait."""
        with docker_errors():
            try:
                self._client.kill(container_id)
            except docker.errors.APIError as error:
                if "is not running" not in str(error):
                    raise

    def remove(self, container_id: str) -> None:
        with docker_errors(), suppress(docker.errors.NotFound):
            try:
                self._client.remove_container(container_id)
            except docker.errors.APIError as error:
                if error.status_code != _CONFLICT or "already in progress" not in str(error):
                    raise

    def sandboxes(self, labels: Mapping[str, str]) -> list[Sandbox]:
        return [
            Sandbox(each["Id"], each["Labels"][POD_UID], each["State"] == "running")
            for each in self._list({**labels, _TYPE: "podsandbox"})
        ]

    def stop_sandbox(self, sandbox_id: str) -> None:
        for container in self.containers({_SANDBOX: sandbox_id}):
            self.kill(container.id)
        self.kill(sandbox_id)

    def strays(self) -> list[Container]:
        return [
            Container(each["Id"], each["Names"][0].lstrip("/"), "", "", "", "", "exited", each["Created"])
            for each in self._list({})
            if each["State"] == "exited" and POD_UID not in each["Labels"]
        ]

    def images(self) -> list[Image]:
        reserved = {each["ImageID"] for each in self._list({}) if each["Labels"].get(_TYPE) != "container"}
        with docker_errors():
            listed = self._client.images()
        found = []
        for each in listed:
            names = [name for name in (*(each["RepoTags"] or ()), *(each["RepoDigests"] or ())) if "<none>" not in name]
            found.append(Image(each["Id"], tuple(names), each["Size"], each["Id"] in reserved))
        return found

    def remove_image(self, image: Image) -> None:
        """Tag by tag and without force, so that Docker refuses if a container has come to use it."""
        for name in (*(each for each in image.names if "@" not in each), image.id):
            with docker_errors(), suppress(docker.errors.NotFound):
                self._client.remove_image(name)
