"""`initlab bugs` with a version: what it lists, and whom it names."""

import json

import pytest

from initlab.upgrade.changes import Stack, entries
from initlab.verdicts import known_bugs
from initlab.verdicts.known_bugs import Bug, Scope, Signs
from support.command import initlab

APP = {"name": "app", "image": "app"}
PROBED_SIDECAR = {"name": "proxy", "restartPolicy": "Always", "startupProbe": {"exec": {"command": ["true"]}}}


def owned(kind, name, spec, owner=None):
    owners = [dict(zip(("kind", "name"), owner.split("/"), strict=True))] if owner else []
    return {"kind": kind, "metadata": {"name": name, "namespace": "shop", "ownerReferences": owners}, "spec": spec}


def template(*inits):
    return {"template": {"spec": {"containers": [APP], "initContainers": list(inits)}}}


def report(*arguments, objects=()):
    ran = initlab("bugs", "--json", *arguments, *(["-"] if objects else []), stdin=json.dumps(objects)).expect(0)
    return {bug["id"]: bug for bug in json.loads(ran.out)["bugs"]}


def test_each_bug_is_fixed_remains_or_is_new():
    bugs = report("--kube=v1.30.3-eks-036c24b", "--to=1.35.3")
    fixed, new = bugs["init-stuck-in-created"], bugs["app-not-restarted-behind-sidecar"]

    assert (fixed["change"], fixed["fixed_in"], fixed["basis"]["from"]) == ("fixed", "1.30.5", "measured")
    assert (new["change"], new["fixed_in"], new["basis"]["fixed_in"]) == ("new", "1.35.4", "inferred")
    assert (bugs["stale-init-record-trusted"]["change"], bugs["stale-init-record-trusted"]["fixed_in"]) == (
        "remains",
        None,
    )
    assert "cgroup v1" in bugs["oom-exit-zero-hangs-pod"]["only_with"]
    assert "init-rerun-after-removal" not in bugs


def test_a_bug_that_comes_back_names_the_fix_after_the_upgrade():
    (found,) = entries(
        [known_bugs.find(known_bugs.load(), "inits-skipped-after-reboot")], [Stack("1.32.3")], "1.33.4", []
    )

    assert (found.change, found.fixed_in) == ("new", "1.37.0")


def test_a_minor_means_its_newest_patch():
    assert "init-stuck-in-created" not in report("--kube=1.29")
    initlab("bugs", "--kube=1.29").expect(0, "1.29 is taken to mean its newest patch")


@pytest.mark.parametrize(
    ("stack", "only_with"),
    [
        (("", ""), [["cri-o <1.30"]]),
        (("cri-o", "1.29.1"), [[]]),
        (("cri-o", "1.30.0"), []),
        (("containerd", "1.7"), []),
    ],
)
def test_a_runtime_that_is_not_known_is_a_condition(stack, only_with):
    scope = Scope(runtime="cri-o", runtime_versions="<1.30")
    bug = Bug(id="b", title="", status="open", applies=[scope], cases={"c": Signs(symptoms=["s"])})

    assert [each.only_with for each in entries([bug], [Stack("1.29.4", *stack)], None, [])] == only_with


def test_a_pod_counts_for_its_topmost_owner_and_any_kind_is_read():
    objects = [
        owned("Deployment", "injected", template()),
        owned("ReplicaSet", "injected-1", template(), "Deployment/injected"),
        owned("Pod", "injected-1-a", template(PROBED_SIDECAR)["template"]["spec"], "ReplicaSet/injected-1"),
        owned("Deployment", "plain", template()),
        owned("ReplicaSet", "plain-old", template(PROBED_SIDECAR) | {"replicas": 0}, "Deployment/plain"),
        owned("Rollout", "canary", template(PROBED_SIDECAR)),
    ]

    bugs = report("--kube=1.35.3", objects=objects)

    assert bugs["app-not-restarted-behind-sidecar"]["exposed"] == ["shop/Deployment/injected", "shop/Rollout/canary"]
    assert bugs["oom-exit-zero-hangs-pod"]["exposed"] == []


@pytest.mark.parametrize(("old", "to", "status"), [("1.34.3", "1.35.3", 1), ("1.33.4", "1.34.3", 0)])
def test_strict_fails_only_for_a_workload_that_a_new_bug_can_touch(old, to, status):
    text = json.dumps(owned("Deployment", "web", template(PROBED_SIDECAR)))

    initlab("bugs", f"--kube={old}", f"--to={to}", "--strict", "-", stdin=text).expect(
        status, f"new bug: {status} of 1"
    )


@pytest.mark.parametrize(
    ("arguments", "piped", "message"),
    [
        (["--to=1.33.4"], "", "Name yours with --kube"),
        (["--kube=latest"], "", "needs the network"),
        (["--kube=1.29.4", "--to="], "", "not a Kubernetes version"),
        (["--kube=1.29.4", "--strict"], "", "Add --to"),
        (["--kube=1.29.4", "-"], "kind: Service", "no pod and no pod template"),
        (
            ["--kube=1.29.4", "-"],
            json.dumps(owned("Pod", "a", {"containers": [], "initContainers": 1})),
            "must be a list",
        ),
    ],
)
def test_a_usage_error_names_the_fix(arguments, piped, message):
    initlab("bugs", *arguments, stdin=piped).expect(2, message)
