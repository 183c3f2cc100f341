import re

import pytest

from initlab.reports.grid import grid
from support.stored_results import hostile_copy, report, run, saved, target_id

VERDICTS = ["pass", "reproduced", "fail", "skipped", "error", "fixed"]
MATRIX = {f"1.{20 + n}.3": {"removed_init_not_rerun": VERDICTS[n % 6], "other": VERDICTS[-n % 6]} for n in range(13)}


def read_back(text):
    """{version: {case: word}}, going only by what stands under each head."""
    found = {}
    for line in text.splitlines():
        if line.startswith(" "):
            heads = {head[0]: head.start() for head in re.finditer(r"\S+", line)}
        elif line.startswith(("removed", "other")):
            for version, column in heads.items():
                found.setdefault(version, {})[line.split()[0]] = line[column:].split(" ")[0].lower()
    return found


@pytest.mark.parametrize("width", [40, 60, 80, 120, 200])
def test_the_grid_fits_and_every_verdict_stands_under_its_version(width):
    text = grid(run(MATRIX), width).plain

    assert max(map(len, text.splitlines())) <= width
    full = {"repro": "reproduced", "skip": "skipped"}
    assert {v: {c: full.get(w, w) for c, w in column.items()} for v, column in read_back(text).items()} == MATRIX


def test_words_are_shortened_only_for_lack_of_room_and_then_explained():
    assert "repro = reproduced, skip = skipped" in grid(run(MATRIX), 80).plain
    assert "=" not in grid(run(MATRIX), 200).plain


def test_a_terminal_narrower_than_a_name_still_gets_every_target():
    assert read_back(grid(run(MATRIX), 10).plain).keys() == MATRIX.keys()


def test_a_target_that_never_started_keeps_its_place():
    results = run({"1.20.3": {"other": "pass"}, "1.21.0": {"other": "error"}, "1.22.4": {"other": "pass"}})
    unstarted = results.targets[target_id("1.21.0")]
    unstarted.measured, unstarted.cgroup = False, None

    assert grid(results, 80).plain.splitlines()[1:3] == ["       1.20.3  1.21.0  1.22.4", "other  pass    ERROR   pass"]


def test_the_most_urgent_finding_comes_last(tmp_path):
    out = report(saved(run({"1.20.3": {"a": "fail", "b": "error", "c": "reproduced"}}), tmp_path)).out

    assert re.findall(r"^(\w+): ", out, re.MULTILINE) == ["reproduced", "ERROR", "FAIL", "Problem"]


def test_names_cannot_steer_the_terminal(tmp_path):
    out = report(hostile_copy(tmp_path / "run")).out

    assert "[c](d) ?[2J" in out
    assert "\x1b[2J" not in out
