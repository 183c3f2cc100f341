from xml.etree import ElementTree

import pytest

from initlab.reports.junit import junit
from initlab.reports.messages import printable
from support.stored_results import HOSTILE, RECORDED_CASE, hostile_copy, report, run


def outcomes(root):
    return {
        case.get("name"): (
            case.find("properties/property[@name='verdict']").get("value"),
            *(child.tag for child in case if child.tag in ("failure", "error", "skipped")),
        )
        for case in root.iter("testcase")
    }


def test_each_verdict_is_named_and_only_skipped_is_skipped():
    verdicts = {"a": "pass", "b": "reproduced", "c": "fixed", "d": "fail", "e": "error", "f": "skipped", "g": "-"}

    root = ElementTree.fromstring(junit(run({"1.20.3": verdicts})))

    assert list(outcomes(root).values()) == [
        ("pass",),
        ("reproduced",),
        ("fixed",),
        ("fail", "failure"),
        ("error", "error"),
        ("skipped", "skipped"),
        ("not run", "error"),
    ]
    assert root[0].attrib == {
        "name": "1.20.3-containerd-local",
        "tests": "7",
        "failures": "1",
        "errors": "2",
        "skipped": "1",
    }
    assert root.find(".//testcase[@name='b']/properties/property[@name='bug']").get("value") == "rerun"


@pytest.mark.parametrize(("second", "element"), [("fixed", "failure"), ("skipped", "error")])
def test_a_flip_between_green_attempts_gets_a_red_entry(second, element):
    found = outcomes(ElementTree.fromstring(junit(run(f"reproduced {second}"))))

    assert list(found) == ["once", "once #2", "once (flaky)"]
    assert found["once (flaky)"] == ("flaky", element)


def test_markup_and_control_characters_leave_the_xml_well_formed(tmp_path):
    root = ElementTree.fromstring(report(hostile_copy(tmp_path / "run"), "--junit", "-").out)

    assert root.find(".//testcase").get("name") == printable(HOSTILE) + RECORDED_CASE
