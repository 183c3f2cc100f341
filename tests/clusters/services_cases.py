"""Run by test_services.py."""

import pytest

from support.manifests import container, service, spec, thing

pytestmark = pytest.mark.needs("services")


def test_a_service_has_a_short_name_and_no_way_out(apply, expect):
    apply(service("web"))
    web = container("web", "echo ok > /tmp/index.html; httpd -f -h /tmp")
    pod = apply(thing("Pod", "web", spec=spec(app=web)) | {"metadata": {"name": "web", "labels": {"app": "web"}}})
    pod.wait_running()

    script = "until wget -qO- -T 2 http://web; do sleep 1; done"
    expect("reaches-itself", pod.exec("web", "timeout", "60", "sh", "-c", script) == "ok\n")
    expect(
        "knows-no-other-name",
        "found" not in pod.exec("web", "sh", "-c", "nslookup a.invalid > /dev/null && echo found; true"),
    )


def test_a_claim_outlives_its_pod(apply, expect):
    wanted = {
        "accessModes": ["ReadWriteMany"],
        "storageClassName": "gp3",
        "resources": {"requests": {"storage": "9Ti"}},
    }
    apply(thing("PersistentVolumeClaim", "data", spec=wanted))
    user = {"securityContext": {"runAsUser": 1000}, "restartPolicy": "Never"}
    first = apply(thing("Pod", "first", spec=spec(app=container("app", "echo kept > /data/note", "data"), **user)))
    first.wait_finished().delete()

    second = apply(thing("Pod", "second", spec=spec(app=container("app", "cat /data/note", "data"), **user)))

    expect("file-is-kept", second.wait_finished().logs("app") == "kept\n")
