"""Reported bugs of the device, memory and CPU managers, when an app takes over what its init container had."""

import pytest

pytestmark = [pytest.mark.lifecycle, pytest.mark.exclusive]


@pytest.mark.needs("device-plugin")
@pytest.mark.takes(25)
def test_device_pod_survives_kubelet_restart(apply, node, expect):
    """A running pod whose init container and app both use a device runs on when the kubelet restarts.

    Kubernetes issues 124345 and 138446: until the device plugin is back, the new kubelet admits only containers
    that are running. The finished init container is not, so the whole pod is failed.
    """
    node.add_devices("example.com/device", 2)
    control, pod = apply("app-uses-device.yaml"), apply("init-and-app-use-device.yaml")
    control.wait_running()
    pod.wait_running()

    node.restart_kubelet()
    control.settle()
    pod.settle()

    expect("pod-with-no-device-in-init-runs-on", control.phase == "Running", control)
    expect("pod-runs-on", pod.phase == "Running", f"{pod.get()['status'].get('message', '')} {pod}".strip())


@pytest.mark.kubelet(
    memoryManagerPolicy="Static",
    topologyManagerPolicy="single-numa-node",
    evictionHard={"memory.available": "1Mi"},
    reservedMemory=[{"numaNode": 0, "limits": {"memory": "1Mi"}}],
)
@pytest.mark.takes(25)
def test_static_memory_pod_survives_kubelet_restart(apply, api, node, expect):
    """A running pod whose app took over its init container's reserved memory runs on when the kubelet restarts.

    Kubernetes issue 123971: the new kubelet looks for room for the finished init container, beside the app.
    """
    (manifest,) = apply.load("guaranteed-memory.yaml")
    kibibytes = int(api.get(f"/api/v1/nodes/{api.node}")["status"]["capacity"]["memory"].removesuffix("Ki"))
    for each in (*manifest["spec"]["initContainers"], *manifest["spec"]["containers"]):
        each["resources"]["limits"]["memory"] = f"{kibibytes * 6 // 10 // 1024}Mi"  # reserved, and never used
    pod = apply(manifest)
    pod.wait_for(lambda: pod.ready or pod.phase == "Failed", "the pod to be Ready")
    if pod.get()["status"].get("reason") == "TopologyAffinityError":
        pytest.skip("The case needs a machine with most of its memory on one NUMA node.")
    if pod.get()["metadata"]["uid"] not in pod.exec("app", "sh", "-c", "cat /kubelet/memory_manager_state; true"):
        pytest.skip("This kubelet has no static memory manager.")

    node.restart_kubelet()
    pod.settle()

    expect("pod-runs-on", pod.phase == "Running", f"{pod.get()['status'].get('message', '')} {pod}".strip())


def allowed_cpus(pod):
    return int(pod.exec("app", "sed", "-n", "s/^Cpus_allowed:[[:space:]]*//p", "/proc/1/status").replace(",", ""), 16)


@pytest.mark.kubelet(cpuManagerPolicy="static", cpuManagerReconcilePeriod="1s", kubeReserved={"cpu": "10m"})
@pytest.mark.takes(25)
def test_app_keeps_exclusive_cpu(apply, api, node, expect):
    """An app keeps to itself the CPU that it took over from its init container, when a run of that is removed.

    Kubernetes issue 105114: the kubelet gave the removed container's CPUs back to the shared pool, although
    the app was using them.
    """
    if api.get(f"/api/v1/nodes/{api.node}")["status"]["capacity"]["cpu"] == "1":
        pytest.skip("The case needs two CPUs.")
    pod = apply("guaranteed-cpu.yaml").wait_running().settle()
    pod.wait_for(lambda: len(node.containers(pod, "init")) <= 1, "the kubelet to remove the failed init container")

    neighbour = apply("appending-init.yaml").wait_running().settle()

    own, shared = allowed_cpus(pod), allowed_cpus(neighbour)
    expect("cpu-is-exclusive", not own & shared, f"the app's CPU mask is {own:b}, and another pod's is {shared:b}")
