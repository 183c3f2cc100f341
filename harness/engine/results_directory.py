"""The directory that a run was given. An earlier run's results stay in it until this run has results of its own."""

import contextlib
import itertools
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock

from ..errors import UsageError
from ..files import give_to_sudo_user, make_user_directory
from ..own_files import OwnFiles
from ..verdicts import reading
from ..verdicts.results import FILE_NAME, Results

ALLURE = "allure-results"
# Where a run that started no cluster goes, if there are earlier results.
NO_CLUSTER = "no-cluster"

_DEFAULT_PARENT = Path("initlab-results")
_REPORTS = (FILE_NAME, "junit.xml", "report.html", "verify.txt")
_LOCK, _DRAFTS = ".initlab.lock", ".initlab-drafts"
_EVIDENCE = ("verdict.txt", "repeat.txt", "manifest.yaml", "timeline.txt", "timeline.json", "pods.json", "events.txt")
_EVIDENCE_GLOBS = (*_EVIDENCE, "runtime.json", "kubelet.log", "logs/*.*.log")


def new_directory() -> Path:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    make_user_directory(_DEFAULT_PARENT)
    for number in itertools.count(1):
        directory = _DEFAULT_PARENT / (stamp if number == 1 else f"{stamp}-{number}")
        with contextlib.suppress(FileExistsError):
            directory.mkdir()
            break
    give_to_sudo_user(directory)
    return directory


def _our_results(directory: Path) -> Results | None:
    with contextlib.suppress(UsageError):
        results = reading.read(directory)
        return results if results.initlab and results.started and (results.planned or results.targets) else None
    return None


def _files_of(results: Results, directory: Path) -> Iterator[Path]:
    """Of results that have no list of their files."""
    yield from (directory / name for name in _REPORTS)
    yield from directory.glob(f"{ALLURE}/????????-????-????-????-????????????-*")
    for evidence in (
        each.evidence for each in results.results if each.evidence and not Path(each.evidence).is_absolute()
    ):
        yield from (path for pattern in _EVIDENCE_GLOBS for path in (directory / evidence).glob(pattern))


class ResultsDirectory:
    """Cells write to `drafts`, in whichever process they run. The controlling process moves that into place."""

    def __init__(self, out: str | None, also_written: Sequence[str]) -> None:
        try:
            self.path = (Path(out).expanduser() if out else new_directory()).resolve()
            make_user_directory(self.path)
            self._lock = filelock.FileLock(self.path / _LOCK)
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise UsageError(f"Another run is writing to {self.path}.", "Choose another --out.") from None
        except (PermissionError, FileExistsError, NotADirectoryError, FileNotFoundError) as error:
            raise UsageError(
                f"Cannot write results to {out or _DEFAULT_PARENT}: {error.strerror}.", "Choose another --out."
            ) from error
        self.drafts, self._earlier = self.path / _DRAFTS, _our_results(self.path)
        self._also_written = also_written
        present = [self.path / name for name in (*_REPORTS, "evidence", ALLURE, *also_written)]
        if not (self._earlier or OwnFiles(self.path).has_list) and (taken := [p for p in present if p.exists()]):
            self.close()
            raise UsageError(f"{taken[0]} is in the way, and initlab did not write it.", "Choose another --out.")
        shutil.rmtree(self.drafts, ignore_errors=True)  # of a run that was killed

    @property
    def has_earlier_results(self) -> bool:
        return self._earlier is not None

    def replace_earlier(self) -> OwnFiles:
        files = OwnFiles(self.path)
        if self._earlier and not files.has_list:
            files.adopt([*_files_of(self._earlier, self.path), *(self.path / name for name in self._also_written)])
        files.remove_all()
        if (beside := OwnFiles(self.path / NO_CLUSTER)).has_list:
            beside.remove_all()
            with contextlib.suppress(OSError):  # there is more in it
                beside.directory.rmdir()
        return files

    def beside_earlier(self) -> OwnFiles:
        make_user_directory(self.path / NO_CLUSTER)
        (files := OwnFiles(self.path / NO_CLUSTER)).remove_all()
        return files

    def close(self) -> None:
        shutil.rmtree(self.drafts, ignore_errors=True)
        (self.path / _LOCK).unlink(missing_ok=True)
        self._lock.release()
