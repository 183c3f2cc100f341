"""Find and open results files. They come from other machines and other releases, so nothing in them is trusted."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from ..errors import UsageError
from .results import FILE_NAME, FORMAT, Planned, Result, Results

# A result takes about 2 kB, so a thousand cells repeated fifty times fit.
MAX_BYTES = 100_000_000

_NAME_ONE = f"Name the --out directory of a run, or the {FILE_NAME} in it."
_GET_AGAIN = "Copy or download it again, or repeat the run."


def read(path: Path) -> Results:
    """The results of one run, from its directory or its file."""
    file = path / FILE_NAME if path.is_dir() else path
    text = _text(file)
    _require_our_format(file, _document(file, text))
    try:
        results = Results.model_validate_json(text, extra="allow")
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise UsageError(f"{file} is damaged at the key {key!r}: {first['msg']}.", _GET_AGAIN) from error
    for mistake in _inconsistencies(results):
        raise UsageError(f"{file} is damaged: {mistake}.", _GET_AGAIN)
    for each in results.results:
        each.shard = ""
    results.complete &= not any(tally.not_run for tally in results.tallies().values())
    return results


def _text(file: Path) -> str:
    if not file.is_file():
        raise UsageError(f"There is no file {file}.", _NAME_ONE)
    try:
        if file.stat().st_size > MAX_BYTES:
            raise UsageError(
                f"{file} is larger than {MAX_BYTES // 10**6} MB, the limit for results.",
                "If it is initlab's, split the run by target and report the parts together.",
            )
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.", "Check its owner and permissions.") from error
    except UnicodeDecodeError as error:
        fix = "Unpack it if it is an archive. Otherwise use the file as initlab wrote it."
        raise UsageError(f"{file} is not UTF-8 text, so it is no results file.", fix) from error


def _document(file: Path, text: str) -> Any:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError as error:
        if str(error).startswith("EOF"):
            raise UsageError(f"{file} is cut off after {len(text):,} characters.", _GET_AGAIN) from error
        raise UsageError(f"{file} is not JSON: {error}.", _NAME_ONE) from error


def _require_our_format(file: Path, document: Any) -> None:
    found = document.get("format") if isinstance(document, dict) else None
    if type(found) is int and found > FORMAT:
        raise UsageError(f"{file} has format {found}; this initlab reads format {FORMAT}.", "Upgrade initlab.")
    if type(found) is not int or found != FORMAT or "results" not in document:
        raise UsageError(f'{file} is not initlab\'s: it lacks "format": {FORMAT} or "results".', _NAME_ONE)


def _inconsistencies(results: Results) -> Iterator[str]:
    listings: tuple[Iterable[Planned | Result], ...] = (results.planned, results.results)
    for listing in listings:
        for (case, target, attempt), times in Counter((c.case, c.target, c.attempt) for c in listing).items():
            if case not in results.cases:
                yield f'the case {case!r} is not among its "cases"'
            if target not in results.targets:
                yield f'the target {target!r} is not among its "targets"'
            if times > 1:
                yield f"attempt {attempt} of {case!r} on {target!r} is there {times} times"
    for bug in sorted({bug for each in results.results for bug in each.bugs} - results.bugs.keys()):
        yield f'the bug {bug!r} is not among its "bugs"'


def _files_under(directory: Path, visited: set[Path]) -> Iterator[Path]:
    if (real := directory.resolve()) in visited:
        return
    visited.add(real)
    if is_run := (directory / FILE_NAME).exists():
        yield directory / FILE_NAME
    for child in sorted(directory.iterdir()):
        if child.is_dir() and not (is_run and child.name == "evidence"):
            yield from _files_under(child, visited)


def find(paths: Iterable[Path]) -> list[Path]:
    """The results files that these paths name or hold, each once."""
    found = []
    for path in paths:
        try:
            if not path.exists():
                raise UsageError(f"There is no file or directory {path}.", _NAME_ONE)
            files = list(_files_under(path, set())) if path.is_dir() else [path]
        except OSError as error:
            raise UsageError(f"Cannot look into {error.filename}: {error.strerror}.", _NAME_ONE) from error
        if not files:
            raise UsageError(f"There is no {FILE_NAME} in {path} or below it.", _NAME_ONE)
        found += [file.parent.resolve() / file.name for file in files]
    return list(dict.fromkeys(found))


def apart(present: list[Path], past: list[Path]) -> tuple[list[Path], list[Path]]:
    """The files of a run and of its baseline. If one lies in the other's directory, it is no part of the other."""
    if set(past) < set(present):
        return [file for file in present if file not in past], past
    return present, [file for file in past if file not in present] if set(present) < set(past) else past


def read_shards(files: list[Path]) -> tuple[dict[str, Results], Path]:
    """Of what `find` gave: results by the path of their file within a common directory, and that directory."""
    top = Path(os.path.commonpath([file.parent for file in files]))
    return {file.relative_to(top).as_posix(): read(file) for file in files}, top
