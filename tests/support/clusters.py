"""Real clusters for tests to work on."""

from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from initlab.clusters import providers
from initlab.clusters.access import Access
from initlab.clusters.connect import machine_of
from initlab.files import bundled
from initlab.kube.api import Api
from initlab.kube.applying import Apply
from initlab.kube.namespace import Namespace
from initlab.node_ops.node_watch import NodeWatch
from initlab.target import Target

OLD, NEW = "1.20.3", "1.34.3"


@dataclass
class Live:
    access: Access

    @cached_property
    def api(self):
        return Api(self.access.kubeconfig)

    @cached_property
    def machine(self):
        return machine_of(self.access, self.api)

    @property
    def as_existing(self):
        return ["--provider=existing", f"--kubeconfig={self.access.kubeconfig}"]

    @contextmanager
    def namespace(self, hint="test"):
        """Yields the namespace, its `apply` and its recorder."""
        namespace = Namespace(self.api, hint, self.access.placement)
        namespace.files = recorder = NodeWatch(self.machine, namespace)
        try:
            yield namespace, Apply(namespace, [bundled("manifests")]), recorder
        finally:
            recorder.stop()
            namespace.close()


@contextmanager
def cluster(version, runtime="containerd"):
    target = Target(version=version, runtime=runtime)
    providers.fetch([target])
    started = providers.PROVIDERS["local"].cluster(target)
    try:
        yield Live(started.start())
    finally:
        started.stop()
