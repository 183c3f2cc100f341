"""What the Kubernetes documentation promises of env files that an init container writes (KEP-3721)."""

import pytest

pytestmark = [pytest.mark.conformance, pytest.mark.feature_gates(EnvFiles=True)]


def test_env_file_reaches_later_containers(apply, expect):
    """A later init container and the app get a variable from the file that the first init container wrote.

    https://kubernetes.io/docs/tasks/inject-data-application/define-environment-variable-via-file/
    """
    pod = apply("env-file.yaml").wait_state("first", "terminated")

    if expect.eventually("app-starts", lambda: pod.ready and len(pod.ledger) == 3, pod):
        # The format's first version keeps the quotes that later ones require.
        lines = [line.replace("'", "") for line in pod.ledger]
        expect("variable-is-set", lines == ["first", "second has from-init", "app has from-init"], pod.ledger)


def test_env_file_missing_key_holds_app(apply, expect):
    """An app does not start without a variable that it needs from the init container's env file.

    https://kubernetes.io/docs/tasks/inject-data-application/define-environment-variable-via-file/
    """
    pod = apply("env-file-lacks-key.yaml").wait_state("first", "terminated")

    expect.eventually("cause-is-shown", lambda: "MISSING" in pod.container("app").message, pod)
    pod.settle()
    expect("app-waits", not pod.ever_started("app"), pod)
    expect("init-ran-once", pod.runs("first") == 1, pod)
