"""The handle that a case holds on one pod. To what can be read it adds waits and changes."""

import re
import time
from collections.abc import Callable
from typing import Self

from ..errors import CommandError, StagingError, Unsupported
from ..waiting import holds, poll, scaled
from .api import ApiError, Json
from .manifests import other_name
from .namespace import NotMountedYet
from .pod_reader import PodReader, times
from .recorder import request_action

_KILLED = 137

_FORBIDDEN, _INVALID = 403, 422

IMAGE_ERRORS = {"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError"}


class Pod(PodReader):
    def touch(self, path: str, *, if_alive: bool = False) -> None:
        """Make a file in a volume of the pod, as a signal to a container that looks out for it."""
        with self._namespace.recorder.step(f"create {path}", self.name, ["touch", path]):
            try:
                self._wait(lambda: self._touch(path), f"a container that mounts {path}")
            except StagingError:  # the volumes of a pod that is ending may go before its status says so
                if not (if_alive and poll(lambda: self.last_seen.finished or self.deleted, scaled(30))):
                    raise

    def _touch(self, path: str) -> bool:
        if self._namespace.files:
            self._namespace.files.touch(self.last_seen, path)
            return True
        try:
            self._namespace.api.execute(self.path, self._running_with(path), ["touch", path])
        except CommandError as error:
            if error.status != _KILLED:  # the container may obey the signal, and end, before `touch` has
                raise
        return True

    def _wait(self, condition: Callable[[], object], what: str, timeout: float = 120) -> None:
        def is_met() -> bool:
            try:
                return holds(condition(), f"The wait for {what}")
            except NotMountedYet:
                return False

        def look() -> bool:
            if is_met():
                return True
            pod = self.last_seen
            for each in pod.containers.values():
                if each.reason in IMAGE_ERRORS:
                    fix = "CRI-O needs a name with its registry. " if "short name" in each.message else ""
                    raise StagingError(
                        f"The image of {each.name} is not available: {each.message}", f"{fix}See --image."
                    )
            if (pod.finished or pod.deleted) and not poll(is_met, 5):
                raise StagingError(f"Waited for {what}, but the pod is over. {self}")
            return False

        self._namespace.wait(look, lambda: f"{what} ({self})", timeout)

    def wait_for(self, condition: Callable[[], object], what: str, timeout: float = 120) -> Self:
        """Wait while arranging: if `what` does not come, the verdict is `error`."""
        with self._namespace.recorder.step(f"wait for {what}", self.name):
            self._wait(condition, what, timeout)
        return self

    def wait_running(self) -> Self:
        return self.wait_for(lambda: self.phase == "Running" and self.ready, "the pod to be Ready")

    def wait_finished(self) -> Self:
        return self.wait_for(lambda: self.now.finished, "the pod to finish")

    def wait_state(self, container: str, state: str) -> Self:
        """Until the container is `running`, `waiting` or `terminated`, or has been since the pod's last fault."""

        def has_been() -> bool:
            return any(
                each.container(container).state == state for each in self.history[self._last_fault.reported_from :]
            )

        return self.wait_for(has_been, f"{container} to be {state}")

    def wait_for_runs(self, container: str, count: int) -> Self:
        """Until the container has written that many lines to the ledger."""

        def written() -> bool:
            try:
                return self._is_known_to_have_run(container) and self.runs(container) >= count
            except (CommandError, ApiError):  # the container that was asked has just ended
                return False

        return self.wait_for(written, f"{container} to have run {times(count)}")

    def wait_for_line(self, line: str) -> Self:
        """Until that line has been written since the pod's last fault."""
        earlier = self._last_fault.ledger_lines
        return self.wait_for(lambda: line in self.ledger[earlier:], f"the line {line!r} in the ledger")

    def wait_running_for(self, container: str, seconds: float) -> Self:
        """Until the container's present run has lasted that long."""

        def long_enough() -> bool:
            now = self.container(container)
            same = (each for each in self.history if each.container(container).id == now.id)
            since = [each.time for each in same if each.container(container).state == "running"]
            return now.state == "running" and time.time() - since[0] >= seconds

        return self.wait_for(long_enough, f"{container} to have run for {seconds:g} s", 120 + seconds)

    def patch(self, change: Json) -> None:
        with self._namespace.recorder.step("change the pod", self.name, request_action("PATCH", self.path, change)):
            self._namespace.api.request("PATCH", self.path, change)

    def change_image(self, container: str) -> None:
        """Give the container another name for the image that it has, which to the kubelet is another image."""
        spec, status = self.get()["spec"], self.get()["status"]
        key = "containers" if self.container(container).role == "app" else "initContainers"
        old = next(each["image"] for each in spec[key] if each["name"] == container)
        image_id = next(each["imageID"] for each in status[f"{key[:-1]}Statuses"] if each["name"] == container)
        if (new := other_name(old, image_id)) is None:
            raise Unsupported(f"The case needs a second name for the image {old}, and the node knows no digest of it.")
        self.before_fault()
        with self._namespace.recorder.fault(f"change the image of {container}", self.name, container):
            self.patch({"spec": {key: [{"name": container, "image": new}]}})
            self._catch_up()
        self.after_fault()

    def resize(self, container: str, *, requests: Json | None = None, limits: Json | None = None) -> None:
        """Ask for other CPU or memory in place. The kubelet acts on it later."""
        role, api = self.container(container).role, self._namespace.api
        if not (resources := {key: value for key, value in (("requests", requests), ("limits", limits)) if value}):
            raise StagingError("resize was given nothing to change.", 'Write it like limits={"memory": "128Mi"}.')
        if "pods/resize" not in (each["name"] for each in api.get("/api/v1")["resources"]):
            raise Unsupported("This target cannot resize pods in place: its API has no pods/resize.")
        key = "containers" if role == "app" else "initContainers"
        request = "PATCH", f"{self.path}/resize", {"spec": {key: [{"name": container, "resources": resources}]}}
        with self._namespace.recorder.step(f"resize {container}", self.name, request_action(*request)):
            try:
                api.request(*request)
            except ApiError as error:
                resizable = {name for amounts in resources.values() for name in amounts} <= {"cpu", "memory"}
                if error.status == _INVALID and resizable and re.search(r"resources .*are (im)?mutable", error.message):
                    raise Unsupported(f"This target cannot resize {role} containers: {error.message}") from error
                if error.status == _FORBIDDEN and "not available on node" in error.message:
                    raise Unsupported(f"This kubelet cannot resize {role} containers: {error.message}") from error
                raise
            self._catch_up()

    def delete(self) -> None:
        """Begin to shut the pod down, with its own grace period."""
        self.before_fault()
        with self._namespace.recorder.fault("delete the pod", self.name, action=["delete"]):
            self._namespace.api.request("DELETE", self.path)
            self._namespace.wait(lambda: self.deleted, "the deletion to show")
        if (fault := self._last_fault).reported_from is not None:  # the kubelet owes no status while it stops a pod
            fault.reported_from = len(self._states) - 1
