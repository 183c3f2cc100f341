"""`initlab check`, with a real registry on loopback."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from initlab.files import bundled
from initlab.supply import binaries, cache, debian, images, node_files
from initlab.waiting import wait_until
from support.command import initlab, run
from support.manifests import container, service, spec, thing
from support.sshd import free_port, listens

pytestmark = pytest.mark.real

EXAMPLES = Path(__file__).parents[2] / "examples"
COUNT_FILE = bundled("manifests") / "count-file-init.yaml"


@pytest.fixture(autouse=True)
def _results_go_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def archive(path, tag, *more, **settings):
    busybox = (node_files.node_files() / "bin/busybox").read_bytes()
    tree = {
        "bin": None,
        "bin/busybox": busybox,
        **{f"bin/{name}": "busybox" for name in ("sh", "sleep", "tee", "mkdir", "rm", *more)},
    }
    path.write_bytes(images.archive_of({tag: (tree, {"Env": ["PATH=/bin"], **settings})}))
    return path


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    def build(into, scratch):
        debian.install("a registry", node_files.SUITE, ["docker-registry"], into, scratch)

    directory, port = tmp_path_factory.mktemp("registry"), free_port()
    storage = {"filesystem": {"rootdirectory": str(directory)}}
    (directory / "config").write_text(
        json.dumps({"version": "0.1", "storage": storage, "http": {"addr": f"127.0.0.1:{port}"}})
    )
    argv = [cache.entry("test-registry", build) / "usr/bin/docker-registry", "serve", directory / "config"]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: listens(port), "the registry")
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


def test_the_count_file_pod_fails_and_its_twin_survives_from_any_source(registry, tmp_path):
    pushed = run([binaries.tool("crane", "crane"), "push", archive(tmp_path / "a.tar", "a:1"), f"{registry}/shop:1"])
    twin = (EXAMPLES / "idempotent-init.yaml").read_text().replace("busybox:1.35", "shop/old:1", 1)
    twin = twin.replace("busybox:1.35", "shop/saved:2")
    job = yaml.safe_load((bundled("manifests") / "status-file-good.yaml").read_text())
    job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["initContainers"][0]["image"] = pushed.expect(0).out.strip()
    sources = [f"--image=shop/old:1={registry}/shop:1", "--image-archive", archive(tmp_path / "b.tar", "shop/saved:2")]

    ran = initlab("check", COUNT_FILE, "-", *sources, stdin=f"{twin}---\n{json.dumps(job)}")

    ran.expect(1, f"Pulled {registry}/shop:1")
    _, broken, *sound, _ = (" ".join(each.split()) for each in ran.out.split("\n\n"))
    assert "DOES NOT SURVIVE" in broken
    assert "init did not run again" in broken
    assert "initlab's own, from Debian's busybox, stands in" in broken
    assert broken.count("FAILED with exit code 1") == 2
    assert "| the count file is there already" in broken
    assert len(sound) == 2
    assert all(": survives" in each and "succeeded 3 times" in each for each in sound)


def test_the_real_busybox_is_preferred_and_a_secret_in_a_failed_inits_log_is_hidden(registry, tmp_path):
    real = archive(tmp_path / "real.tar", "real:1")
    run([binaries.tool("crane", "crane"), "push", real, f"{registry}/library/busybox:1.35"]).expect(0)
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"KEY": "open-sesame-77"}}
    pod = yaml.safe_load(COUNT_FILE.read_text())
    init = pod["spec"]["initContainers"][0]
    init |= {"envFrom": [{"secretRef": {"name": "db"}}], "command": ["sh", "-c", "echo as $KEY; mkdir /ledger/done"]}

    ran = initlab("check", "-", stdin=json.dumps([secret, pod]), env={"INITLAB_DOCKER_HUB_MIRROR": registry})

    assert "stands in" not in ran.expect(1, "Pulled docker.io/library/busybox:1.35").text
    assert "sesame" not in ran.expect(1, "| as (hidden by initlab)").text


def test_two_images_that_are_pinned_by_digest_stay_two(registry, tmp_path):
    def pinned(command):
        image = archive(tmp_path / f"{command}.tar", "a:1", command)
        return run([binaries.tool("crane", "crane"), "push", image, f"{registry}/two:{command}"]).expect(0).out.strip()

    inits = [{"name": name, "image": pinned(name), "command": [f"/bin/{name}"]} for name in ("date", "uname")]
    pod = {"kind": "Pod", "metadata": {"name": "two"}, "spec": spec(app=container("app")) | {"initContainers": inits}}

    initlab("check", "-", stdin=json.dumps(pod)).expect(0, "date succeeded 3 times; uname succeeded 3 times")


def test_a_write_to_a_volume_that_only_a_servers_image_declares_is_seen(tmp_path):
    image = archive(tmp_path / "db.tar", "db:1", "nc", Volumes={"/store": {}})
    listener = container("db", "while :; do nc -l -p 80 >> /store/rows; done", image="db:1")
    db = thing("Pod", "db", spec=spec(app=listener, restartPolicy="Never"))
    db["metadata"]["labels"] = {"app": "db"}
    shop = thing("Pod", "shop", spec=spec(container("init", "until echo row | nc -w 2 db 80; do sleep 1; done")))

    ran = initlab("check", "-", "--image-archive", image, stdin=json.dumps([service("db"), db, shop]))

    ran.expect(3, "wrote to another workload", "db:/store/rows")


def test_the_twin_survives_a_buggy_kubelet_too():
    ran = initlab("check", EXAMPLES / "idempotent-init.yaml", "--kube", "1.20.3", "--runtime", "docker")

    assert ran.expect(0, "survives").out.count("and succeeded") == 3


def test_a_workload_that_cannot_start_is_not_staged():
    pod = yaml.safe_load(COUNT_FILE.read_text())
    pod["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "4000"}}

    initlab("check", "-", stdin=json.dumps(pod)).expect(3, "COULD NOT BE SET UP", "Insufficient cpu")


def test_an_image_that_cannot_be_had_is_named_before_any_cluster_starts(registry, tmp_path):
    for image in (f"{registry}/absent:1", "127.0.0.1:1/shop:1"):
        ran = initlab("check", COUNT_FILE, f"--image=busybox:1.35={image}")
        assert "Running" not in ran.expect(3, f"The image {image} is not available", "--image-archive").out
    initlab("check", COUNT_FILE, "--image-archive", COUNT_FILE).expect(2, "is no image archive")
    initlab("check", COUNT_FILE, "--image=other=busybox:1.35").expect(2, "which no workload uses")
