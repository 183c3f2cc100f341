"""One contract for node operations, on both runtimes, by their sockets and through a node's curl."""

from contextlib import ExitStack

import pytest

from initlab.clusters.connect import machine_of
from initlab.clusters.existing import node_access
from initlab.errors import CommandError, StagingError
from initlab.files import bundled
from initlab.kube.applying import Apply
from initlab.kube.manifests import BUSYBOX, long_name
from initlab.node_ops.node import Node
from initlab.node_ops.node_watch import NodeWatch
from initlab.supply.images import PAUSE
from support.clusters import cluster

pytestmark = pytest.mark.real


@pytest.fixture(scope="module", params=["containerd", "docker"])
def live(request):
    with cluster("1.23.6", request.param) as started:  # the last with both runtimes
        yield started


@pytest.fixture(scope="module", params=["socket", "curl"])
def machine(request, live):
    with ExitStack() as undo:
        access = live.access.model_copy()
        if request.param == "curl":
            access.node = node_access.by_pod(live.api, access.placement, undo)
        yield machine_of(access, live.api)


@pytest.fixture
def staged(live, machine):
    with live.namespace() as (namespace, apply, _):
        namespace.files = recorder = NodeWatch(machine, namespace)
        yield Node(machine, namespace, recorder), apply("two-inits.yaml").wait_running().wait_for_runs("app", 1)
        recorder.stop()


def test_lists_inspects_reads_and_removes(machine, staged):
    node, pod = staged
    first, second, app = node.containers(pod)
    details = machine.runtime.inspect(first.id)

    assert [(each.name, each.state) for each in (first, second, app)] == [
        ("first", "exited"),
        ("second", "exited"),
        ("app", "running"),
    ]
    assert (details.exit_code, details.oom_killed, machine.runtime.inspect(app.id).finished) == (0, False, None)
    assert machine.runtime.logs(second.id) == "second\n"
    assert (pod.read("/ledger/runs"), pod.read("/ledger/absent")) == ("first\nsecond\napp\n", "")

    node.remove_container(pod, "first")

    assert machine.runtime.inspect(first.id) is None
    assert [each.name for each in node.containers(pod)] == ["second", "app"]
    machine.runtime.remove(first.id)
    for name in ("first", "app"):
        with pytest.raises(StagingError, match="cannot take effect"):
            node.remove_container(pod, name)


def test_prunes_keep_to_the_case_and_the_safe_one_spares_inits(live, staged):
    node, pod = staged
    with live.namespace("bystander") as (_, apply, bystander):
        apply("appending-init.yaml").wait_running()
        Apply(pod._namespace, [bundled("manifests")])("canary.yaml").wait_finished()

        assert node.prune(safe=True) == ["canary"]
        assert node.prune() == ["first", "second"]
        (app,) = node.containers(pod)
        node.kill_container(pod, "app")
        assert app not in node.containers(pod)
        assert [(each.name, each.state) for each in bystander.look()] == [("init", "exited"), ("app", "running")]


def test_lists_images_and_reserves_the_sandbox_image(machine, staged):
    reserved = {long_name(name): each.reserved for each in machine.runtime.images() for name in each.names}

    assert (reserved[PAUSE], reserved[long_name(BUSYBOX)]) == (True, False)


def test_arguments_and_input_arrive_as_they_are(machine):
    text = "two words; $(id) '\"\n*"

    assert machine.shell.run(["printf", "%s", text]).decode() == text
    assert machine.shell.run(["cat"], bytes(range(256))) == bytes(range(256))
    with pytest.raises(CommandError, match="status 7: why"):
        machine.shell.run(["sh", "-c", "echo why >&2; exit 7"])
