"""JUnit XML: a suite for each target. Only `skipped` cells are skipped; each case names its verdict."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..verdicts.results import NOT_RUN, Results, Tally
from .messages import flipping, how_often, meaning, printable, verdict_text

_ELEMENTS = {"fail": "failure", "error": "error", "skipped": "skipped"}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def _testcase(suite: Element, tally: Tally, suffix: str, verdict: str, bugs: Iterable[str] = ()) -> Element:
    case = SubElement(suite, "testcase", classname=tally.target, name=tally.case + suffix)
    properties = SubElement(case, "properties")
    repeats = [("attempts", how_often(tally))] if tally.attempts > 1 else []
    for key, value in (("verdict", verdict), *(("bug", bug) for bug in bugs), *repeats):
        SubElement(properties, "property", name=key, value=value)
    return case


def _numbered(attempt: int) -> str:
    return f" #{attempt}" if attempt > 1 else ""


def _add_cell(suite: Element, results: Results, tally: Tally) -> None:
    for result in tally.results:
        case = _testcase(suite, tally, _numbered(result.attempt), result.verdict, result.bugs)
        case.set("time", str(result.seconds))
        if result.verdict in _ELEMENTS:
            SubElement(case, _ELEMENTS[result.verdict], message=f"{meaning(result)} {result.detail}")
        SubElement(case, "system-out").text = verdict_text(results, result)
    for attempt in tally.not_run:
        case = _testcase(suite, tally, _numbered(attempt), NOT_RUN)
        SubElement(case, "error", message="The run ended before this case did.")
    if tally.flips:  # its attempts may each be green, as `reproduced` and `fixed` are
        case = _testcase(suite, tally, f" ({tally.state})", tally.state)
        SubElement(case, "failure" if tally.contradicts else "error", message=flipping(tally))


def junit(results: Results) -> str:
    root = Element("testsuites", name="initlab")
    suites = {target: SubElement(root, "testsuite", name=target) for target in results.targets}
    for tally in results.tallies().values():
        _add_cell(suites[tally.target], results, tally)
    for parent in (root, *suites.values()):
        parent.attrib |= {key: str(len(parent.findall(f".//{tag}"))) for key, tag in _COUNTS.items()}
    indent(root)
    return printable(tostring(root, encoding="unicode")) + "\n"
