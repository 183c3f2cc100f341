"""`initlab check` on real clusters: what keeps it from saying "survives", and what it never shows."""

import json
import signal
import subprocess

import pytest

from support.command import INITLAB, environment, initlab
from support.manifests import container, controller, service, spec, thing

pytestmark = pytest.mark.real

HARMLESS = thing("Pod", "shop", spec=spec(container("init", "true")))


def check(tmp_path, *objects, flags=()):
    return initlab("check", "-", "--out", tmp_path, *flags, stdin=json.dumps(objects))


def test_an_assert_that_cannot_run_and_init_containers_that_are_left_out_are_not_shown(tmp_path):
    probe = thing("Pod", "probe", spec=spec(app=container("probe", envFrom=[{"secretRef": {"name": "absent"}}])))
    operated = thing("Prometheus", "p", spec={"initContainers": [container("init")]})

    ran = check(tmp_path, HARMLESS, probe, operated, flags=["--assert=probe: false"])

    ran.expect(3, "could not be run in Pod probe", "the Secret absent", "--skip-workload Prometheus/p")
    initlab("report", tmp_path).expect(3)


def test_an_app_that_fails_by_itself_or_a_server_that_is_not_there_is_not_blamed_on_init(tmp_path):
    frail = thing("Pod", "frail", spec=spec(container("init", "true"), app=container("app", "sleep 22; exit 9")))
    lonely = thing("Pod", "lonely", spec=spec(container("init", "wget -q -T 1 http://db/insert || true")))

    ran = check(tmp_path, frail, lonely, service("db"))

    ran.expect(3, "A second copy fails with no fault at all: app ended", "the Service db, which has no Ready pod")


def test_an_app_that_clears_its_own_cache_survives_an_init_that_takes_ownership_and_makes_an_index(tmp_path):
    init = container(
        "init", "mkdir -p /data/cache /data/pages; chown -R 7:7 /data/pages; ls /data/pages > /data/index", "data"
    )
    app = container("app", "rm -f /data/cache/*; exec sleep 86400", "data")

    ran = check(tmp_path, controller("Deployment", "shop", spec(init, app=app)))

    ran.expect(0, "init succeeded 3 times", "with 3 stand-in files")


def test_no_output_holds_a_credential(tmp_path):
    values = {"long": "Zq7-a-long-password", "short": "Zq7s", "json": '{"word": "Zq7j"}'}
    script = """echo "$long $short $DB_PASSWORD $(echo "$json" | cut -d'"' -f4)" | tee /dev/termination-log
        printf 'me:%s' "$long" | base64; mkdir /scratch/once"""
    given = {"envFrom": [{"secretRef": {"name": "s"}}], "env": [{"name": "DB_PASSWORD", "value": "Zq7l"}]}
    pod = thing("Pod", "leaky", spec=spec(container("init", script, "scratch", **given)))

    ran = check(tmp_path, thing("Secret", "s", stringData=values), pod, flags=["--assert=app: test Zq7s"])

    ran.expect(1, "| " + "(hidden by initlab) " * 4, "FAILED with exit code 1")
    outputs = {"terminal": ran.text} | {path: path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert [name for name, text in outputs.items() if "Zq7" in text or "bWU6WnE3" in text] == []


def test_an_interrupted_check_prints_the_verdicts_that_it_has(tmp_path):
    (tmp_path / "shop.json").write_text(json.dumps(HARMLESS))
    argv = [*INITLAB, "check", tmp_path / "shop.json", "--out", tmp_path / "out"]

    with subprocess.Popen(argv, env=environment(), stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if line.startswith("[1/3]"))
        process.send_signal(signal.SIGINT)
        text = process.stdout.read()

    assert process.returncode == 130
    assert "NOT SHOWN TO SURVIVE" in text
    assert "remove the exited init containers: the kubelet synced the pod" in text
    assert "recreate the sandbox: not run to its end" in text
