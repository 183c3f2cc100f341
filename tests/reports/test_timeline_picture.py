"""What the picture claims, read from the SVG file."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from support.stored_results import RECORDED, RECORDED_CASE, hostile_copy, report

SVG = "{http://www.w3.org/2000/svg}"


def sides(directory):
    """The texts of each side of the picture."""
    root = ElementTree.fromstring(report(directory, "--svg", "-", "--case", RECORDED_CASE).out)
    return [[text.text for text in side.iter(f"{SVG}text")] for side in root.findall(f"{SVG}g")]


@pytest.fixture
def redrawn(tmp_path):
    """The first side, after an edit to the timeline of 1.20.3."""

    def redrawn(edit):
        directory = shutil.copytree(RECORDED, tmp_path / "run")
        (file,) = directory.glob("evidence/1.20.3*/*/timeline.json")
        timeline = json.loads(file.read_bytes())
        edit(timeline)
        file.write_text(json.dumps(timeline))
        return sides(directory)[0]

    return redrawn


def inits(timeline):
    return sorted((each for each in timeline["executions"] if each["role"] == "init"), key=lambda each: each["started"])


def test_the_recorded_bug_stands_beside_the_fixed_version():
    buggy, fixed = sides(RECORDED)

    assert {"Kubernetes 1.20.3: reproduced", "ran 3 times", "runs again", "exit 1", "Pending", "Running"} <= set(buggy)
    assert {"Kubernetes 1.34.3: pass", "ran once", "fault: remove the exited container init"} <= set(fixed)
    assert "runs again" not in fixed


def test_retries_of_an_init_container_that_never_succeeded_raise_no_alarm(redrawn):
    texts = redrawn(lambda timeline: inits(timeline)[0].update(exit_code=1))

    assert "ran 3 times" in texts
    assert "runs again" not in texts


def test_a_new_pod_of_the_same_name_may_run_its_init_container(redrawn):
    def delete(timeline):
        time = inits(timeline)[1]["started"] - 0.1
        timeline["events"].append({"time": time, "kind": "status", "pod": "count-file-init", "status": "Deleted"})

    texts = redrawn(delete)

    assert "ran 3 times" in texts
    assert "runs again" not in texts


def test_a_new_sandbox_may_run_the_init_container(redrawn):
    texts = redrawn(lambda timeline: inits(timeline)[0].update(sandbox="before the reboot"))

    assert "ran 3 times" in texts
    assert "runs again" not in texts


def test_a_removed_container_whose_end_was_missed_is_not_drawn_as_running(redrawn):
    assert "end not seen" in redrawn(lambda timeline: [each.update(removed=True) for each in timeline["executions"]])


def test_without_the_runtimes_view_the_picture_says_what_it_rests_on(redrawn):
    texts = redrawn(lambda timeline: timeline.update(executions=[]))

    assert "runs again" in texts
    assert texts[-1].startswith("Drawn from the pod's statuses")


def test_a_long_crash_loop_says_what_is_left_out(redrawn):
    def loop(timeline):
        timeline["executions"] += [inits(timeline)[-1] | {"id": str(n)} for n in range(97)]

    assert {"ran 100 times", "Only the first 40 runs of a container are drawn."} <= set(redrawn(loop))


def test_a_timeline_of_a_newer_format_is_not_drawn(redrawn):
    assert redrawn(lambda timeline: timeline.update(format=2))[0] == "Kubernetes 1.34.3: pass"


def test_names_add_no_elements(tmp_path):
    directory = hostile_copy(tmp_path / "run")
    (case,) = json.loads((directory / "results.json").read_bytes())["cases"]

    root = ElementTree.fromstring(report(directory, "--svg", "-", "--case", case).out)

    assert {each.tag.removeprefix(SVG) for each in root.iter()} == {
        "svg",
        "title",
        "desc",
        "style",
        "g",
        "rect",
        "path",
        "text",
    }
    assert any(each.text.startswith("Pod </pre></text><img") for each in root.iter(f"{SVG}text"))


@pytest.mark.parametrize(("name", "drawn"), [("canary-web", True), ("initlab-canary-x7k2p", False)])
def test_only_the_harnesss_own_canary_pods_are_left_out(redrawn, name, drawn):
    def add_pod(timeline):
        first = next(each for each in timeline["events"] if each["kind"] == "status")
        timeline["events"].append(first | {"pod": name})

    assert any(name in text for text in redrawn(add_pod) if text) == drawn


def test_both_sides_have_one_time_scale_with_the_fault_at_0():
    buggy, fixed = ([text for text in side if text.endswith(" s")] for side in sides(RECORDED))

    assert buggy == fixed
    assert "0 s" in buggy


def test_an_oom_kill_and_a_last_status_that_lasted_no_time_are_shown(redrawn):
    def kill(timeline):
        status = {"name": "init", "role": "init", "state": "terminated", "reason": "OOMKilled"}
        state = {"time": timeline["ended"], "kind": "status", "pod": "count-file-init", "status": "Init:OOMKilled"}
        timeline["events"].append(state | {"containers": [status | {"id": inits(timeline)[-1]["id"]}]})

    assert {"OOMKilled, exit 1", "last STATUS: Init:OOMKilled"} <= set(redrawn(kill))
