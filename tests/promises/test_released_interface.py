"""A program written against a release keeps working: its flags, fixtures, marks, handles and exit statuses stay."""

import json
from pathlib import Path

import pytest
from promises.surface import surface

from initlab import InitlabError, StagingError
from support.command import initlab
from support.stored_results import run, saved

HERE = Path(__file__).parent
DUMPS = HERE.parent / "diagnose" / "dumps"


@pytest.mark.parametrize("release", sorted(HERE.glob("surface-*.json")), ids=lambda path: path.stem)
def test_all_that_was_released_is_still_there_and_only_gains_optional_parameters(release):
    now, released = surface(), json.loads(release.read_text())

    assert {name: now.get(name) for name, old in released.items() if now.get(name, [None])[: len(old)] != old} == {}
    assert released.keys() <= now.keys()
    added = {name: now[name][len(old) :] for name, old in released.items()}
    assert {name: new for name, new in added.items() if any("=" not in p or p == "one=True" for p in new)} == {}


def test_the_public_errors_keep_their_kinship_and_their_text():
    error = StagingError(cause="It broke.", cure="Mend it.")

    assert (isinstance(error, InitlabError), str(error), error.exit_status) == (True, "It broke.\nMend it.", 3)


@pytest.mark.parametrize(
    ("verdict", "flags", "status"),
    [
        ("pass", [], 0),
        ("reproduced", [], 0),
        ("fixed", [], 0),
        ("reproduced", ["--strict"], 1),
        ("fixed", ["--exact"], 1),
        ("fail", [], 1),
        ("pass", ["--no-such-flag"], 2),
        ("error", [], 3),
        ("skipped", [], 3),
    ],
)
def test_exit_statuses_of_results(tmp_path, verdict, flags, status):
    initlab("report", saved(run(verdict), tmp_path), *flags).expect(status)


@pytest.mark.parametrize(("dump", "status"), [("1.34.3", 0), ("1.20.3", 1), ("absent", 2)])
def test_exit_statuses_of_diagnose(dump, status):
    initlab("diagnose", DUMPS / f"pruned_init_not_rerun-{dump}.json").expect(status)
