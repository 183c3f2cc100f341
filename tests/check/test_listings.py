"""Listing and comparing a volume's files."""

import os

import pytest

from initlab.check import listings
from initlab.errors import CommandError
from initlab.node_ops.shell import OwnShell


def test_content_mode_and_links_count_and_times_do_not(tmp_path):
    for name in ("same", "edited", "two  spaces\nand a line", "mode", "gone"):
        (tmp_path / name).write_text("a")
    (tmp_path / "link").symlink_to("same")
    before = listings.listing(OwnShell(), str(tmp_path), "/data/")

    (tmp_path / "same").write_text("a")
    os.utime(tmp_path / "same", (0, 0))
    for name in ("edited", "two  spaces\nand a line"):
        (tmp_path / name).write_text("b")
    (tmp_path / "mode").chmod(0o700)
    (tmp_path / "gone").unlink()
    (tmp_path / "new").mkdir()
    (tmp_path / "link").unlink()
    (tmp_path / "link").symlink_to("edited")

    changed = dict.fromkeys(("/data/edited", "/data/two  spaces\nand a line", "/data/mode", "/data/link"), "changed")
    after = listings.listing(OwnShell(), str(tmp_path), "/data/")
    assert listings.differences(before, after) == changed | {"/data/gone": "removed", "/data/new": "added"}


def test_a_volume_that_is_not_there_is_no_empty_one(tmp_path):
    with pytest.raises(CommandError):
        listings.listing(OwnShell(), str(tmp_path / "absent"), "/data")


@pytest.mark.parametrize(
    ("glob", "ignored"),
    [
        *((glob, True) for glob in ("/data/logs/a.log", "*.log", "logs", "logs/", "/data/logs/*", "/data", "logs/*")),
        *((glob, False) for glob in ("/logs", "log", "*.txt", "", "/data/logs/a")),
    ],
)
def test_globs(glob, ignored):
    assert listings.is_ignored("/data/logs/a.log", [glob]) is ignored


@pytest.mark.parametrize(
    ("path", "how", "explained"),
    [
        ("/d/log", "changed", True),
        ("/d/ledger", "changed", False),
        ("/d/metrics-17", "added", True),
        ("/d/copy-17", "added", False),
        ("/d/metrics-17", "removed", False),
        ("/d/log", "removed", False),
        ("/d/spool-1", "removed", True),
    ],
)
def test_others_explain_only_what_they_do_themselves(path, how, explained):
    habits = listings.Habits({"/d/log": "changed", "/d/metrics-42": "added", "/d/spool-9": "removed"})

    assert habits.explain(path, how) is explained


def test_a_file_that_shrinks_is_told_from_one_that_grows(tmp_path):
    for name in ("shrinks", "grows"):
        (tmp_path / name).write_text("ab")
    before = listings.listing(OwnShell(), str(tmp_path), "/")
    (tmp_path / "shrinks").write_text("a")
    (tmp_path / "grows").write_text("abc")

    after = listings.listing(OwnShell(), str(tmp_path), "/")

    assert listings.differences(before, after) == {"/grows": "changed", "/shrinks": "cut short"}
