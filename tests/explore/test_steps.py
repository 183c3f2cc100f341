import pytest

from initlab.errors import StagingError
from initlab.explore.case_files import case_text
from initlab.explore.steps import is_possible, script_of
from support.schedules import schedule


@pytest.mark.parametrize(
    "impossible",
    [
        schedule("init app", "remove 0 running 0"),
        schedule("init app", "kill 0 ready"),
        schedule("init app", "kill 1 running 0"),
        schedule("init app", "remove 0 ready", "remove 0 ready"),
        schedule("init init app", "kill 1 running 1", "kill 0 running 0"),
        schedule("sidecar app", "reboot running 0"),
        schedule("init app", "fail-RemoveContainer 0 ready"),
        schedule("init app", "fail-StartContainer 0 starting 1"),
        schedule("init app", "kill 0 running 0", "reboot ready", policy="Never"),
        schedule("init app", "delete ready", policy="Never", job=True),
    ],
    ids=str,
)
def test_a_fault_that_could_not_take_effect_is_never_scheduled(impossible):
    assert not is_possible(impossible)


def test_a_case_reads_like_the_bundled_ones():
    lost = schedule("init app", "lose-sandbox exited 0", policy="Never")

    text = case_text("lost", "pod-moves-on", lost)

    assert "@pytest.mark.exclusive\ndef test_lost(apply, node, expect):" in text
    assert text.endswith(
        """    pod = apply(MANIFEST)
    node.wait_running(pod, "init")
    with node.kubelet_down():
        pod.touch("/ledger/go-init")
        node.wait_exited(pod, "init")
        node.stop_sandbox(pod)

    pod.touch("/ledger/go", if_alive=True)
    expect.rule("pod-moves-on", pod)
"""
    )


def test_after_a_new_sandbox_the_pod_is_led_through_its_init_containers_again():
    text = case_text("again", "pod-moves-on", schedule("init app", "reboot ready", "kill 1 ready"))

    assert text.count('pod.touch("/ledger/go-init")') == 2


@pytest.mark.parametrize(("place", "wait"), [(0, 'pod.wait_for_line("app drains")'), (1, "stop.wait_hit()")])
def test_an_app_whose_stop_fails_is_not_expected_to_drain(place, wait):
    deleted = schedule("sidecar app", f"fail-StopContainer {place} ready", "delete ready")

    assert f"pod.delete()\n    {wait}\n" in case_text("deleted", "pod-moves-on", deleted)


@pytest.mark.parametrize("fault", ["unplug ready", "unplug 0 ready", "kill ready"])
def test_a_fault_that_cannot_be_injected_is_an_error(fault):
    with pytest.raises(StagingError, match="fault"):
        script_of(schedule("init app", fault))
