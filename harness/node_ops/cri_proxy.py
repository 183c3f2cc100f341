"""A proxy between kubelet and runtime that fails, delays or holds chosen calls for the case's own containers.

It passes messages on as bytes, so it serves every version of CRI.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import grpc

from ..errors import StagingError
from ..kube.manifests import CANARY
from ..kube.namespace import Namespace
from ..kube.pod_reader import PodReader
from .cri_channels import listen_on_node, open_channel
from .cri_schema import as_dict, message
from .runtime import CONTAINER_NAME, NAMESPACE, POD_NAME, RuntimeClient

_CONTAINER_CALLS = ("CreateContainer", "StartContainer", "StopContainer", "RemoveContainer", "ContainerStatus")
_SANDBOX_CALLS = ("StopPodSandbox", "RemovePodSandbox", "PodSandboxStatus")


@dataclass(eq=False)
class Rule:
    action: Literal["fail", "delay", "hold"]
    call: str
    container: str | None
    times: int | None
    seconds: float | None
    _namespace: Namespace
    pod: str = ""  # how the names of the pods that it is for begin
    hits: int = 0
    _hit_pod: str = ""
    _released: threading.Event = field(default_factory=threading.Event)

    def __str__(self) -> str:
        return f"{self.action} {self.call}" + (f" of {self.container}" if self.container else "")

    def wait_hit(self) -> None:
        self._namespace.wait(lambda: self.hits, f"a call that matches the rule: {self}")
        for pod in self._namespace.recorder.latest.values() if self.action == "fail" else ():
            if pod.name == self._hit_pod:
                PodReader(self._namespace, pod.uid).after_fault()

    def release(self) -> None:
        """Let the calls go on that the rule holds, and match no more."""
        self._released.set()


class CriProxy(grpc.GenericRpcHandler):
    def __init__(self, socket: str, runtime_socket: str, runtime: RuntimeClient, namespace: Namespace) -> None:
        self._runtime, self._namespace = runtime, namespace
        self._rules: list[Rule] = []
        self._lock = threading.Lock()
        self.used = False
        self._upstream = open_channel(runtime_socket)
        # Each call takes a thread for as long as it lasts, and a kubelet makes one for each pod at once.
        self._server = grpc.server(ThreadPoolExecutor(64), [self], options=[("grpc.max_receive_message_length", -1)])
        listen_on_node(self._server, socket)
        self._server.start()

    def fail(self, call: str, container: str | None = None, *, times: int | None = None, pod: str = "") -> Rule:
        """Answer with an error. The runtime never sees the call."""
        return self._add(Rule("fail", call, container, times, 0, self._namespace, pod))

    def delay(self, call: str, container: str | None = None, *, seconds: float, times: int | None = None) -> Rule:
        return self._add(Rule("delay", call, container, times, seconds, self._namespace))

    def hold(self, call: str, container: str | None = None, *, times: int | None = None, pod: str = "") -> Rule:
        """Until the rule is released. If the kubelet gives up first, the runtime never sees the call."""
        return self._add(Rule("hold", call, container, times, None, self._namespace, pod))

    def _add(self, rule: Rule) -> Rule:
        known = _CONTAINER_CALLS + (() if rule.container else _SANDBOX_CALLS)
        if rule.call not in known:
            raise StagingError(f"The proxy cannot {rule}.", f"It knows the calls {', '.join(known)}.")
        self._rules.append(rule)
        return rule

    def require_every_rule_hit(self, pod: str = "") -> None:
        for rule in (each for each in self._rules if each.pod.startswith(pod) and not each.hits):
            raise StagingError(f"The fault did not take effect: no call matched the rule to {rule}.")

    def stop(self) -> None:
        self._server.stop(None).wait()
        self._upstream.close()

    def service(self, details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[bytes, bytes]":
        """On the wire, a unary answer is a stream of one message."""
        return grpc.unary_stream_rpc_method_handler(partial(self._relay, details.method))

    def _relay(self, method: str, request: bytes, context: grpc.ServicerContext) -> Iterator[bytes]:
        self.used = True
        if rule := self._match(method.rpartition("/")[2], request):
            if rule.action == "fail":
                context.abort(grpc.StatusCode.UNKNOWN, f"initlab was told to {rule}")
            waited = 0.0
            while context.is_active() and (rule.seconds is None or waited < rule.seconds):
                if rule._released.wait(0.05):
                    break
                waited += 0.05
        if not context.is_active():
            return
        stub: grpc.UnaryStreamMultiCallable[bytes, bytes] = self._upstream.unary_stream(method)
        answers = stub(request)
        context.add_callback(answers.cancel)  # type: ignore[arg-type]
        try:
            yield from answers
        except grpc.RpcError as error:
            context.abort(error.code(), error.details() or "")

    def _match(self, call: str, request: bytes) -> Rule | None:
        rules = [each for each in self._rules if each.call == call and not each._released.is_set()]
        subject = self._subject(call, request) if rules else None
        if subject is None or subject[0].startswith(CANARY):
            return None
        pod, container = subject
        with self._lock:
            for rule in rules:
                if pod.startswith(rule.pod) and rule.container in (None, container) and rule.hits != rule.times:
                    if not rule.hits:
                        self._namespace.recorder.note("fault", str(rule), pod, container, action=["cri-proxy"])
                    rule._hit_pod = pod
                    rule.hits += 1
                    return rule
        return None

    def _subject(self, call: str, request: bytes) -> tuple[str, str] | None:
        """The pod and the container that a call is about, if they are the case's."""
        own = {NAMESPACE: self._namespace.name}
        if call == "CreateContainer":
            labels = as_dict(message("CreateContainerRequest").FromString(request).config.labels)
            return (labels[POD_NAME], labels[CONTAINER_NAME]) if own.items() <= labels.items() else None
        wanted = message("ById").FromString(request).id
        with suppress(StagingError):  # the runtime is down, as the call is about to find
            if call in _SANDBOX_CALLS:
                names = {pod.node_uid: pod.name for pod in self._namespace.recorder.latest.values()}
                sandboxes = (each for each in self._runtime.sandboxes(own) if each.id == wanted)
                return next(((names.get(each.pod_uid, ""), "") for each in sandboxes), None)
            return next(((c.pod_name, c.name) for c in self._runtime.containers(own) if c.id == wanted), None)
        return None
