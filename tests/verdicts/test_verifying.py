import pytest

from initlab.verdicts.judging import Check
from initlab.verdicts.known_bugs import Bug, Signs
from initlab.verdicts.results import CaseEntry, Result, Results, TargetEntry
from initlab.verdicts.verifying import verify

BUGS = {
    "x": Bug(id="x", title="", status="open", cases={"one": Signs(symptoms=["a"], also=["b"])}),
    "y": Bug(id="y", title="", status="open", cases={"two": Signs(symptoms=["c"], also=["d"])}),
}


def result(case, target, failed):
    """`failed` holds a letter for each failed check. The verdict is a decoy, which verify must not go by."""
    unknown = failed in ("error", "skipped")
    return Result(
        **{"case": case, "target": target, "kubernetes": "", "runtime": "", "provider": ""},
        observed="unknown" if unknown else "wrong" if failed else "right",
        verdict=failed if unknown else "fixed",
        checks=[] if unknown else [Check(name=each, passed=False) for each in failed],
    )


@pytest.mark.parametrize(
    ("one", "two", "wanted", "answers", "status"),
    [
        (("ab", ""), ("", ""), None, (True, True, False), 0),
        (("a", ""), ("c", "c"), None, (True, True, False), 0),
        (("a", ""), ("c", "cd"), "x", (True, True, False), 0),
        (("a", ""), ("skipped", "skipped"), "x", (True, True, False), 0),
        (("a", ""), ("c", "c"), "y", (True, False, False), 1),
        (("a", "a"), ("", ""), None, (True, False, False), 1),
        (("", ""), ("", ""), "x", (False, None, False), 1),
        (("a", ""), ("", "c"), "x", (True, True, True), 1),
        (("a", "b"), ("", ""), "x", (True, True, True), 1),
        (("ab", "b"), ("", ""), "x", (True, True, True), 1),
        (("a", ""), ("cd", "d"), "x", (True, True, True), 1),
        (("a", ""), ("d", "d"), "x", (True, True, False), 0),
        (("a", "e"), ("", ""), "x", (True, True, True), 1),
        (("a", "error"), ("", ""), "x", (True, None, None), 3),
        (("error", ""), ("", ""), "x", (None, None, None), 3),
        (("a", ""), ("", "skipped"), "x", (True, True, None), 3),
    ],
)
def test_the_three_answers(one, two, wanted, answers, status):
    sides = {"one": one, "two": two}
    results = Results(
        targets=dict.fromkeys(("stock", "new"), TargetEntry(kubernetes="", runtime="", provider="")),
        cases=dict.fromkeys(sides, CaseEntry(story="", selector="")),
        bugs=BUGS,
        results=[
            result(case, *each) for case, pair in sides.items() for each in zip(("stock", "new"), pair, strict=True)
        ],
    )

    found = verify(results, "stock", "new", wanted)

    assert (found.answers, found.answer.value) == (answers, status)
