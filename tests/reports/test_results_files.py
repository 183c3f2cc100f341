"""Opening results that come from other machines and other releases."""

import json
import shutil

import pytest

from initlab.verdicts import reading
from support.stored_results import RECORDED, RECORDED_CASE, report, run, saved

STORED = (RECORDED / "results.json").read_bytes()


def edited(**keys):
    return json.dumps(json.loads(STORED) | keys).encode()


def test_the_recorded_format_1_run_still_opens():
    results = reading.read(RECORDED)

    assert {key: tally.counts for key, tally in results.tallies().items()} == {
        (RECORDED_CASE, "1.20.3-containerd-local"): {"reproduced": 2},
        (RECORDED_CASE, "1.34.3-containerd-local"): {"pass": 2},
    }
    assert results.bugs["init-rerun-after-removal"].status == "fixed"
    assert results.answer().name == "HOLDS"


def test_every_key_of_the_recorded_run_is_still_written():
    def keys(value, path=()):
        items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        return {path}.union(*(keys(inner, (*path, key)) for key, inner in items))

    known = reading.Results.model_validate_json(STORED, extra="ignore")

    assert keys(json.loads(STORED)) <= keys(known.model_dump(mode="json"))


def test_keys_from_a_later_release_are_tolerated_at_every_level(tmp_path):
    document = json.loads(STORED)
    result = document["results"][0]
    for part in (document, result, result["checks"][0], *document["bugs"].values(), *document["targets"].values()):
        part["added_later"] = [1]
    (tmp_path / "results.json").write_text(json.dumps(document))

    assert "1 pass, 1 reproduced (4 attempts)." in report(tmp_path, "--markdown", "-").out.splitlines()


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "results.json").write_bytes(b"\xef\xbb\xbf" + STORED.replace(b"\n", b"\r\n"))

    assert reading.read(tmp_path) == reading.read(RECORDED)


UNUSABLE = {
    "empty": (b"", "is cut off after 0 characters"),
    "cut-off": (STORED[:5000], "is cut off after 5,000 characters"),
    "html": (b"<!doctype html>", "is not JSON"),
    "archive": (b"\x1f\x8b\x08\x00", "Unpack it"),
    "nested-for-ever": (b"[" * 100_000, "is not JSON"),
    "foreign": (b'{"results": []}', "is not initlab's"),
    "list": (b"[]", "is not initlab's"),
    "format-true": (edited(format=True), "is not initlab's"),
    "newer": (b'{"format": 2}', "has format 2; this initlab reads format 1.\nUpgrade initlab."),
    "unknown-verdict": (STORED.replace(b'"pass"', b'"fine"'), "damaged at the key 'results.0.verdict'"),
    "script-link": (STORED.replace(b"https://bugzilla", b"javascript:"), "links.0"),
    "no-cases": (edited(cases={}), 'is not among its "cases"'),
    "no-targets": (edited(targets={}), 'is not among its "targets"'),
    "no-bugs": (edited(bugs={}), 'is not among its "bugs"'),
    "twice": (STORED.replace(b'"attempt": 2', b'"attempt": 1'), "is there 2 times"),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_shard_is_named_with_the_cause_and_no_report_is_written(name, tmp_path):
    content, cause = UNUSABLE[name]
    (tmp_path / "results.json").write_bytes(content)

    status, _, err = report(RECORDED, tmp_path, "--html", tmp_path / "page.html")

    assert status == 2
    assert str(tmp_path / "results.json") in err
    assert cause in err
    assert not (tmp_path / "page.html").exists()


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "results.json").open("wb") as file:
        file.truncate(reading.MAX_BYTES + 1)

    assert "larger than 100 MB" in report(tmp_path).err


@pytest.mark.parametrize(("name", "cause"), [(".", "There is no results.json in"), ("typo", "no file or directory")])
def test_a_place_without_results_is_a_wrong_call(name, cause, tmp_path):
    status, _, err = report(tmp_path / name)

    assert status == 2
    assert cause in err


def test_a_file_that_lacks_planned_cells_is_incomplete_whatever_it_claims(tmp_path):
    results = run("pass -")
    results.complete = True

    status, out, _ = report(saved(results, tmp_path))

    assert status == 3
    assert "Incomplete" in out


def test_results_are_found_inside_downloaded_artifacts_and_keep_their_evidence(tmp_path):
    shutil.copytree(RECORDED, tmp_path / "artifacts" / "job-1" / "results")
    saved(run({"1.25.3": {"once": "pass"}}), tmp_path / "artifacts" / "job-2")

    status, out, _ = report(tmp_path, "--markdown", "-")

    assert status == 0
    assert "2 cases on 3 targets" in out
    assert f"initlab run {RECORDED_CASE} --provider=local --kube=1.20.3" in out


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_evidence_outside_the_results_directory_stays_out_of_reports(way, tmp_path):
    private, results = tmp_path / "private", run("fail")
    private.mkdir()
    (private / "manifest.yaml").write_text("not for a report")
    results.results[0].evidence = {"relative": "../private", "absolute": str(private), "link": "link"}[way]
    directory = saved(results, tmp_path / "run")
    (directory / "link").symlink_to(private)

    for flag in ("--html", "--markdown"):
        text = report(directory, flag, "-").out
        assert "detail of fail" in text
        assert "not for a report" not in text
