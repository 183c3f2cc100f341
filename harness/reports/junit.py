"""JUnit XML: a suite for each target. Only `skipped` cells are skipped; each case names its verdict."""

import re
from collections import Counter
from xml.etree import ElementTree

from ..verdicts.results import Results
from .sentences import meaning, verdict_text

_ELEMENTS = {"fail": "failure", "error": "error", "skipped": "skipped"}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def junit(results: Results) -> str:
    root = ElementTree.Element("testsuites", name="initlab")
    for target in results.targets:
        own = [each for each in results.results if each.target == target]
        verdicts = Counter[str](each.verdict for each in own)
        counts = {"failures": "fail", "errors": "error", "skipped": "skipped"}
        suite = ElementTree.SubElement(
            root, "testsuite", {key: str(verdicts[v]) for key, v in counts.items()}, name=target, tests=str(len(own))
        )
        for result in own:
            name = result.case + (f" #{result.attempt}" if result.attempt > 1 else "")
            case = ElementTree.SubElement(suite, "testcase", classname=target, name=name, time=str(result.seconds))
            properties = ElementTree.SubElement(case, "properties")
            for key, value in (("verdict", result.verdict), *(("bug", bug) for bug in result.bugs)):
                ElementTree.SubElement(properties, "property", name=key, value=value)
            if result.verdict in _ELEMENTS:
                ElementTree.SubElement(case, _ELEMENTS[result.verdict], message=f"{meaning(result)} {result.detail}")
            ElementTree.SubElement(case, "system-out").text = verdict_text(results, result)
    ElementTree.indent(root)
    return _NOT_XML.sub("?", ElementTree.tostring(root, encoding="unicode")) + "\n"
