"""What the Kubernetes documentation promises of init containers that succeed."""

import pytest

pytestmark = pytest.mark.conformance


def test_inits_run_in_order(apply, expect):
    """Init containers run in the order of the specification, one at a time, each to its end.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#understanding-init-containers
    """
    pod = apply("two-slow-inits.yaml").wait_finished()

    story, inits = pod.logs("app").splitlines(), [pod.container("first"), pod.container("second")]

    expect("one-after-another", story == ["first", "first ends", "second", "second ends"], story)
    expect("inits-completed", all(each.exit_code == 0 and each.ready for each in inits), pod)
    expect("pod-succeeded", pod.phase == "Succeeded" and pod.initialized, pod)


def test_app_waits_for_last_init(apply, expect):
    """No app starts, and the pod is not Ready, until the last init container has succeeded.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#detailed-behavior
    """
    pod = apply("second-init-gated.yaml").wait_state("second", "running")

    pod.settle()
    expect("app-waits", not pod.ever_started("app") and not pod.ready, pod)

    pod.touch("/ledger/go")
    expect.eventually("pod-becomes-ready", lambda: pod.phase == "Running" and pod.ready, pod)
    expect("inits-completed", all(pod.container(name).exit_code == 0 for name in ("first", "second")), pod)
    expect("inits-ready", pod.container("first").ready and pod.container("second").ready, pod)


def test_status_counts_finished_inits(apply, expect):
    """An initializing pod is Pending and not Initialized, and its STATUS counts the finished init containers.

    https://kubernetes.io/docs/tasks/debug/debug-application/debug-init-containers/#understanding-pod-status
    """
    pod = apply("two-gated-inits.yaml")

    for done, name in enumerate(("first", "second")):
        pod.wait_state(name, "running")
        expect("status-counts", pod.status == f"Init:{done}/2", pod)
        expect("pending-meanwhile", pod.phase == "Pending" and not pod.initialized, pod)
        pod.touch(f"/ledger/end-{name}")

    expect.eventually("initialized-at-last", lambda: pod.initialized and pod.status == "Running", pod)


def test_emptydir_handed_to_app(apply, expect):
    """What an init container writes to an emptyDir is there for the app.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#using-init-containers
    """
    pod = apply("init-hands-over.yaml").wait_running()

    expect("file-is-there", pod.exec("app", "sh", "-c", "cat /ledger/prepared || true") == "written by init\n", pod)


def test_effective_request_counts_largest_init(apply, expect):
    """For each resource a pod is charged its largest init container or the sum of its apps, whichever is more.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#resource-sharing-within-containers
    """
    apply("init-requests.yaml").wait_running()  # first, or a busy API server may admit it unaware of the quota

    quota = apply("roomy-quota.yaml")

    quota.wait_for(lambda: quota.get()["status"].get("used", {}).get("requests.cpu", "0") != "0", "the pod's charge")
    used = quota.get()["status"]["used"]
    expect("largest-init-counts", used["requests.cpu"] == "50m", used)
    expect("sum-of-apps-counts", used["requests.memory"] == "48Mi", used)


def pod_with_init(**fields):
    app = {"name": "app", "image": "busybox:1.35"}
    spec = {"initContainers": [app | {"name": "init"} | fields], "containers": [app]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "refused"}, "spec": spec}


@pytest.mark.takes(2)
def test_probes_refused_on_plain_init(apply, expect):
    """An init container that is no sidecar cannot have a liveness probe, a readiness probe or a hook.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#differences-from-regular-containers
    """
    expect.staged(not apply.refusal(pod_with_init()), "a pod that is valid but for the probe")
    action = {"exec": {"command": ["true"]}}

    for field, value in {"livenessProbe": action, "readinessProbe": action, "lifecycle": {"postStart": action}}.items():
        refusal = apply.refusal(pod_with_init(**{field: value}))
        expect(f"{field}-refused", field in refusal, refusal or "accepted")


@pytest.mark.takes(2)
def test_init_cannot_share_app_name(apply, expect):
    """An init container cannot have the name of an app container.

    https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#detailed-behavior
    """
    refusal = apply.refusal(pod_with_init(name="app"))

    expect("name-refused", "Duplicate value" in refusal, refusal or "accepted")
