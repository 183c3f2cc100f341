"""The forms in which people have their pods: `describe` text, parts of a pod, cluster dumps, directories, archives."""

import gzip
import json
import textwrap
import zipfile
from pathlib import Path

import pytest
import yaml

from initlab.documents import bundles, describe_text
from initlab.supply.images import tar_of

DUMPS = Path(__file__).parent / "dumps"
FAILING = json.loads((DUMPS / "failed_init_backs_off-1.34.3.json").read_text())["items"][0]

DESCRIBED = """\
Name:             web-0
Namespace:        shop
Node:             node-a/192.0.2.1
Status:           Pending
Controlled By:    StatefulSet/web
Init Containers:
  migrate:
    Image:         shop/migrate:2
    Command:
      sh
      -c
      echo State: Running
    State:          Waiting
      Reason:       CrashLoopBackOff
    Last State:     Terminated
      Reason:       OOMKilled
      Message:      loading
Name: not a pod

      Exit Code:    137
      Started:      Mon, 02 Mar 2026 11:05:00 +0100
    Ready:          False
    Restart Count:  5
    Limits:
      memory:  16Mi
Containers:
  app:
    Image:          shop/app:2
    State:          Waiting
      Reason:       PodInitializing
    Ready:          False
    Restart Count:  0
Events:
  Type     Reason     Age                From     Message
  ----     ------     ----               ----     -------
  Normal   Pulled     4m (x5 over 6m)    kubelet  Container image is present
  Warning  Evicting   2m (x12 over 6m)   kubelet  Short of memory: 3Mi left
"""
HEALTHY = """\
Name:       web-1
Namespace:  shop
Status:     Running
Init Containers:
  proxy:
    State:          Running
      Started:      Mon, 02 Mar 2026 12:00:00 +0000
    Ready:          True
    Restart Count:  3
Containers:
  app:
    State:          Running
      Started:      Mon, 02 Mar 2026 10:00:00 +0000
    Ready:          True
    Restart Count:  0
"""


@pytest.fixture
def found(diagnose):
    return lambda *arguments, **more: json.loads(diagnose("--json", *arguments, **more)[1])


@pytest.mark.parametrize(
    "text",
    [
        DESCRIBED,
        f"$ kubectl describe pod web-0\n```\n{textwrap.indent(DESCRIBED, '    ')}```\n",
        DESCRIBED.replace("\n", "\r\n").encode("utf-16"),
        DESCRIBED.replace("  ", "\t"),
        f"{HEALTHY}\n\n{DESCRIBED}",
    ],
    ids=["plain", "pasted", "PowerShell", "tabs", "two pods"],
)
def test_describe_text_gives_the_finding_with_its_events(found, text):
    [finding] = found(piped=text)["findings"]

    assert [finding[key] for key in ("id", "pod", "node", "owner")] == [
        "init-failing",
        "web-0",
        "node-a",
        "StatefulSet/web",
    ]
    assert finding["fields"]["status.initContainerStatuses[migrate].lastState.terminated.exitCode"] == 137
    assert finding["advice"] == "Raise its memory limit, which is 16Mi."
    assert [" ".join(each.split()) for each in finding["events"]] == ["Evicting: Short of memory: 3Mi left"]


def test_describe_text_may_be_cut_at_any_line(diagnose):
    lines = DESCRIBED.splitlines(keepends=True)
    first, needed = lines.index("Init Containers:\n"), lines.index("      Reason:       CrashLoopBackOff\n") + 1

    for start, end in [*((0, end) for end in range(2, len(lines))), *((start, None) for start in range(first + 1))]:
        status, text = diagnose(piped="".join(lines[start:end]))

        assert (status == 1 and "init-failing" in text) == (end is None or end >= needed), text


def test_a_sidecar_in_describe_text_raises_no_alarm(diagnose):
    assert diagnose(piped=HEALTHY) == (0, "No findings among 1 pod in <stdin>.\n")


@pytest.mark.parametrize(
    "part",
    [
        {"status": FAILING["status"]},
        FAILING["status"],
        {"initContainerStatuses": FAILING["status"]["initContainerStatuses"]},
        {key: FAILING[key] for key in ("spec", "status")},
    ],
    ids=["status", "its content", "one list", "no metadata"],
)
@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps])
def test_part_of_a_pod_is_judged_and_what_it_leaves_open_is_said(found, part, dump):
    [finding] = found(piped=dump(part))["findings"]

    assert (finding["id"], "lacks the pod's restart policies" in finding["because"]) == (
        "init-failing",
        "spec" not in part,
    )


@pytest.mark.parametrize("path", sorted(DUMPS.glob("*.json")), ids=lambda path: path.stem)
def test_leaving_out_the_spec_never_makes_a_healthy_pod_sick(found, path):
    pod = json.loads(path.read_text())["items"][0]
    part = {key: pod[key] for key in ("metadata", "status")}

    assert len(found(piped=json.dumps(part))["findings"]) <= len(found(path)["findings"])


def test_an_event_says_why_no_init_container_starts(found):
    pod = FAILING | {"status": {"phase": "Pending"}}
    event = {"kind": "Event", "type": "Warning", "reason": "FailedMount", "message": 'secret "db" not found'}

    def told(uid):
        about = pod["metadata"] | {"kind": "Pod", "uid": uid}
        return [
            each["advice"] for each in found(piped=json.dumps([pod, event | {"involvedObject": about}]))["findings"]
        ]

    assert (told(pod["metadata"]["uid"]), told("an earlier pod")) == (['Correct this: secret "db" not found'], [])


def test_the_logs_in_a_cluster_dump_are_passed_over_whatever_they_hold(found):
    listing = json.dumps({"kind": "PodList", "items": [FAILING | {"kind": None}]}, indent=4).encode()
    mark = b"==== %s logs for container init of pod a/b ====\n"
    log = mark % b"START" + b'{"kind": \xff\n' * 20_000 + b"no last newline" + mark % b"END"

    assert found(piped=listing + b"\n" + log + listing + b"\n" + log)["pods"] == 2


FILES = {
    "gather/namespaces/shop/core/pods.yaml": yaml.safe_dump({"kind": "PodList", "items": [FAILING]}).encode(),
    "gather/namespaces/shop/pods/web/web.json": json.dumps(FAILING).encode(),
    "gather/namespaces/shop/pods/web/current.log": b"kind: Pod\n\xff",
    "gather/manifest.yaml": b"kind: Pod\nspec: {}\n",
    "gather/picture.png": b"\x89PNG\0\xff",
}


def bundled(directory, form, files):
    path = directory / f"bundle.{form}"
    if form == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    elif form == "d":
        for name, content in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(content)
    else:
        path.write_bytes(gzip.compress(tar_of(files)) if form == "tgz" else tar_of(files))
    return path


@pytest.mark.parametrize("form", ["d", "tar", "tgz", "zip"])
def test_a_bundle_gives_each_pod_once(found, tmp_path, form):
    result = found(bundled(tmp_path, form, FILES))

    assert (result["pods"], [each["id"] for each in result["findings"]], result["unreadable"]) == (
        1,
        ["init-failing"],
        [],
    )


def test_a_bad_file_in_a_bundle_is_named_and_is_never_success(diagnose, tmp_path):
    bad = {"cut.json": json.dumps(FAILING).encode()[:-9]}

    assert diagnose(bundled(tmp_path, "tar", bad | FILES))[0] == 1
    status, text = diagnose(bundled(tmp_path, "zip", bad))
    assert (status, "bundle.zip/cut.json:1: the JSON ends" in text) == (2, True)


def test_a_damaged_or_huge_or_empty_bundle_is_refused(diagnose, tmp_path, monkeypatch):
    path = bundled(tmp_path, "tgz", FILES)
    path.write_bytes(path.read_bytes()[:-300])
    refusals = [diagnose(path), diagnose(bundled(tmp_path, "d", {"notes.txt": b"nothing"}))]
    monkeypatch.setattr(bundles, "MAX_UNPACKED", 100)
    refusals.append(diagnose(bundled(tmp_path, "zip", FILES)))

    for (status, text), cause in zip(refusals, ("Copy it again", "holds no pod", "the limits"), strict=True):
        assert (status, cause in text) == (2, True), text


@pytest.mark.parametrize("form", ["tgz", "d"])
def test_a_pod_is_found_however_far_into_a_file_it_lies(diagnose, tmp_path, form):
    filler = {"kind": "ConfigMap", "metadata": {"name": "big"}, "data": {"text": "x\n" * 100_000}}
    sick = json.loads((Path(__file__).parent / "dumps/pruned_init_not_rerun-1.20.3.json").read_text())["items"][0]
    files = {
        "healthy.txt": HEALTHY.encode(),
        "all.json": json.dumps({"kind": "List", "items": [filler, sick]}, indent=1).encode(),
        "all.txt": ("Name: big\nData:\n" + "  x\n" * 100_000 + DESCRIBED).encode(),
    }

    status, text = diagnose(bundled(tmp_path, form, files))

    assert (status, "2 findings among 3 pods" in text) == (1, True), text


def test_a_compressed_file_in_a_bundle_is_not_taken_for_healthy(diagnose, tmp_path):
    files = {"healthy.txt": HEALTHY.encode(), "pods.txt.gz": gzip.compress(DESCRIBED.encode())}

    status, text = diagnose(bundled(tmp_path, "tar", files))

    assert (status, "pods.txt.gz is compressed" in text) == (2, True)


def test_newer_kubectl_names_the_container_before_an_events_message():
    text = f"{HEALTHY}Events:\n  Warning  Unhealthy  3s  kubelet  spec.initContainers{{proxy}}: Startup probe failed\n"

    event = list(describe_text.values("in", text))[-1].content

    assert (event["message"], event["involvedObject"]["fieldPath"]) == (
        "Startup probe failed",
        "spec.initContainers{proxy}",
    )
