"""`initlab check` on whole applications, on real clusters."""

import json
from pathlib import Path

import pytest
import yaml

from support.clusters import NEW, OLD, cluster
from support.command import initlab, results
from support.manifests import container, controller, service, spec, thing
from support.postgres import postgres_image

pytestmark = pytest.mark.real

EXAMPLES = Path(__file__).parents[2] / "examples"
SANDBOX = "recreate the sandbox"
WEB = controller("StatefulSet", "web", spec(app=container("web", "echo ok > /tmp/index.html; httpd -f -h /tmp")))
ROLE = thing("ClusterRole", "reader", rules=[{"apiGroups": ["a.invalid"], "resources": ["toys"], "verbs": ["list"]}])


def check(objects, out, *flags, status):
    """The answers by workload, each with its faults by name."""
    ran = initlab("check", "-", "--json", "--out", out, *flags, stdin=json.dumps(objects)).expect(status)
    answer = json.loads(ran.out)
    by_name = {each["name"]: each | {"faults": {f["fault"]: f for f in each["faults"]}} for each in answer["workloads"]}
    return by_name, answer


def failed(fault):
    return {check["name"]: check["detail"] for check in fault["checks"] if not check["passed"]}


def test_a_chart_whose_migration_appends_to_a_claim_does_not_survive(tmp_path):
    def hook(name, event, weight, script):
        pod = spec(app=container("job", script, "data"), restartPolicy="Never")
        return controller("Job", name, pod, hook=event, weight=weight)

    busy = container("proxy", "while true; do date >> /data/proxy.log; sleep 0.5; done", "data", restartPolicy="Always")
    shop = spec(
        busy,
        container("wait", "until wget -qO- -T 2 http://web.shop.svc; do sleep 1; done"),
        container("migrate", "cd /data; date >> ledger; date >> init.log; echo same > schema", "data"),
        container("render", "date > /scratch/rendered", "scratch"),
        app=container("app", "date >> /data/started; sleep 86400", "data"),
    )
    chart = [
        controller("Deployment", "shop", shop),
        hook("a", "post-install", 0, "echo 3 >> /data/order"),
        hook("b", "pre-install,pre-upgrade", 10, "echo 2 >> /data/order"),
        hook("c", "pre-install", 9, "sleep 2; echo 1 >> /data/order"),
        hook("d", "test", 0, "echo never >> /data/order"),
        service("web"),
        WEB,
    ]
    in_order = '--assert=app: test "$(echo $(cat /data/order))" = "1 2 3"'

    found, _ = check(chart, tmp_path, "--ignore=init.log", in_order, status=1)

    faults = found["shop"]["faults"]
    assert failed(faults[SANDBOX]) == {"claims-unchanged": "migrate changed /data/ledger on its second run"}
    assert "render changed /scratch/rendered on its second run, in an emptyDir." in found["shop"]["notes"]
    assert [faults[name]["verdict"] for name in ("kill the sidecar proxy", "restart the kubelet")] == ["pass", "pass"]
    assert "proxy was restarted" in faults["kill the sidecar proxy"]["checks"][0]["detail"]
    assert len(results(tmp_path)["results"]) == len(faults) == 5
    assert {"junit.xml", "report.html"} <= {path.name for path in tmp_path.iterdir()}
    assert (tmp_path / faults[SANDBOX]["evidence"] / "repeat.txt").read_text().startswith("initlab check - ")


def test_workloads_that_cannot_start_are_explained_and_stop_no_other(tmp_path):
    unmet = {"envFrom": [{"secretRef": {"name": "keys"}}, {"configMapRef": {"name": "settings"}}]}
    once = spec(container("init", "mkdir /scratch/once", "scratch"))
    objects = [
        service("web"),
        thing("Pod", "waits", spec=spec(container("wait", "until wget -qO- http://web; do sleep 2; done"))),
        thing("Pod", "crashes", spec=spec(container("init", "echo no licence; exit 4"))),
        thing("Pod", "lacks", spec=spec(container("init", "true", **unmet))),
        controller("Rollout", "once", once, apiVersion="argoproj.io/v1alpha1"),
    ]

    found, _ = check(objects, tmp_path, status=1)

    assert {name: each["verdict"] for name, each in found.items()} == {
        **dict.fromkeys(("waits", "crashes", "lacks"), "error"),
        "once": "fail",
    }
    said = {name: each["faults"][SANDBOX]["detail"] for name, each in found.items()}
    assert "the Service web, which has no pods" in said["waits"]
    assert "| wget: can't connect" in said["waits"]
    assert said["crashes"].endswith("fails with no fault at all.\n  | no licence")
    assert "the Secret keys" in said["lacks"]
    assert "the ConfigMap settings" in said["lacks"]


def test_on_an_existing_cluster_nothing_is_made_outside_the_namespaces(tmp_path):
    pod = spec(container("init", "date >> /data/ledger", "data"))
    objects = [ROLE, service("shop", type="LoadBalancer"), controller("Deployment", "shop", pod)]

    with cluster(NEW) as live:
        flags = ["--provider=existing", f"--kubeconfig={live.access.kubeconfig}"]
        found, answer = check(objects, tmp_path, *flags, status=1)
        roles = live.api.get("/apis/rbac.authorization.k8s.io/v1/clusterroles")["items"]

    assert [each["metadata"]["name"] for each in roles if each["metadata"]["name"].endswith("reader")] == []
    assert answer["left_out"] == ["<stdin>:1: ClusterRole reader is left out: it is cluster-wide."]
    assert list(failed(found["shop"]["faults"][SANDBOX])) == ["claims-unchanged"]
    applied = (tmp_path / found["shop"]["faults"][SANDBOX]["evidence"] / "manifest.yaml").read_text()
    assert "kind: Service" in applied
    assert "LoadBalancer" not in applied
    assert "PersistentVolumeClaim" not in applied


@pytest.fixture(scope="module")
def postgres():
    return postgres_image()


def shop(safe):
    manifest = (EXAMPLES / "postgres-shop.yaml").read_text()
    return manifest.replace("100;", "100 WHERE NOT EXISTS (SELECT FROM credits);") if safe else manifest


@pytest.mark.parametrize("safe", [False, True], ids=["unsafe", "safe"])
def test_with_no_assert_an_insert_is_not_shown_unless_it_finds_its_row(postgres, tmp_path, safe):
    ran = initlab("check", "-", "--image-archive", postgres, "--out", tmp_path, stdin=shop(safe))

    ran.expect(*((0, "compared the files of StatefulSet db") if safe else (3, "db-0:/data/pg/pg_wal/", "Add --assert")))


@pytest.mark.parametrize("safe", [False, True], ids=["unsafe", "safe"])
def test_the_walk_through_with_postgresql(postgres, tmp_path, safe):
    one_row = """shop: rows=$(psql -Atc 'SELECT count(*) FROM credits'); echo $rows rows; test $rows = 1"""

    ran = initlab("check", "-", "--image-archive", postgres, "--assert", one_row, "--out", tmp_path, stdin=shop(safe))

    if safe:
        assert ran.expect(0, ": survives").out.count("= 1' holds") == 3
    else:
        ran.expect(1, "DOES NOT SURVIVE", "| 2 rows", "| 3 rows")


def test_an_init_container_reaches_the_api_with_its_own_roles_on_two_versions(postgres, tmp_path):
    ask = (
        "cd /var/run/secrets/kubernetes.io/serviceaccount; "
        'curl -sSf --cacert ca.crt -H "Authorization: Bearer $(cat token)" '
        "https://kubernetes.default.svc/apis/a.invalid/v1/toys"
    )
    accounts = [{"kind": "ServiceAccount", "name": "robot", "namespace": "shop"}]
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "reader"}
    pod = thing("Pod", "asks", spec=spec(container("ask", ask, image="postgres:15"), serviceAccountName="robot"))
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    toys = {"group": "a.invalid", "scope": "Cluster", "names": {"plural": "toys", "kind": "Toy"}, "versions": [version]}
    definition = thing("CustomResourceDefinition", "toys.a.invalid", apiVersion="apiextensions.k8s.io/v1", spec=toys)
    objects = [pod, definition, ROLE, thing("ClusterRoleBinding", "reader", roleRef=role, subjects=accounts)]

    _, answer = check(objects, tmp_path, f"--kube={OLD},{NEW}", f"--image-archive={postgres}", status=0)

    assert [each["target"].partition("-")[0] for each in answer["workloads"]] == [OLD, NEW]


def test_postgresql_which_takes_no_foreign_files_survives_an_init_that_takes_ownership(postgres, tmp_path):
    *_, db, _ = yaml.safe_load_all(shop(safe=True))
    init = container("own", "chown -R 999:999 /data", "data", image="postgres:15", securityContext={"runAsUser": 0})
    db["spec"]["template"]["spec"]["initContainers"] = [init]

    found, _ = check([db], tmp_path, "--image-archive", postgres, status=0)

    assert any("stand-in files, so those were taken away" in note for note in found["db"]["notes"])
