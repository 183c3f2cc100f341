"""Start pytest for `initlab run`, apart from whatever configuration and plugins the user's folder has."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from ..errors import StagingError, UsageError
from ..files import bundled
from ..request import Request
from ..verdicts.results import FILE_NAME, Results
from .options import Front

_PLUGINS = (__package__, f"{__package__}.ctrl_c", "xdist.plugin", "allure_pytest.plugin")
_UNWANTED = ("terminal", "cacheprovider", "unraisableexception")


class Finished(NamedTuple):
    results: Results
    folder: Path
    interrupted: bool
    directions: str


class _Mishaps:
    """What pytest's own terminal output would have told."""

    def __init__(self) -> None:
        self.unloadable: list[str] = []
        self.interrupted = False

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            causes = [line[1:].strip() for line in report.longreprtext.splitlines() if line.startswith("E ")]
            self.unloadable.append("\n  ".join([f"Cannot load {report.nodeid}:", *(causes or [report.longreprtext])]))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.interrupted = not isinstance(excinfo.value, pytest.exit.Exception)


def _is_path(argument: str) -> bool:
    return "/" in argument or ".py" in argument or Path(argument).is_dir()


def launch(
    request: Request,
    arguments: Sequence[str],
    say: Callable[[str], None],
    marks: str | None = None,
    keywords: str | None = None,
    workers: int | None = None,
    **steering: Any,
) -> Finished:
    """`steering` sets further fields of the `Front`."""
    names = [name for each in arguments if not _is_path(each) for name in each.replace(",", " ").split()]
    paths = [os.path.abspath(each) for each in arguments if _is_path(each)]  # noqa: PTH100, as pytest does
    files = [Path(each.partition("::")[0]) for each in paths]
    for file in files:
        if not (file.is_dir() or (file.is_file() and file.suffix == ".py")):
            raise UsageError(f"There is no Python file {file}.", "Name a case, or a .py file that holds cases.")
    folders = [file if file.is_dir() else file.parent for file in files] or [bundled("cases")]
    top = os.path.commonpath(folders)  # no conftest.py above it is run
    argv = ["--initlab", "--disable-plugin-autoload", *(f"-p{name}" for name in _PLUGINS)]
    argv += [f"-pno:{name}" for name in _UNWANTED]
    argv += [f"--config-file={os.devnull}", f"--rootdir={top}", f"--confcutdir={top}", "--capture=sys"]
    argv += [*(["-m", marks] if marks else []), *(["-k", keywords] if keywords else [])]
    argv += [f"--numprocesses={workers}"] if workers is not None else []
    front, mishaps = Front(request, say, names, files, **steering), _Mishaps()
    argv += [*paths, *([str(bundled("cases"))] if names or front.required or not paths else [])]
    os.environ.pop("PYTEST_ADDOPTS", None)
    status = pytest.main(argv, plugins=[front, mishaps])
    if mishaps.unloadable:
        raise UsageError("\n".join(mishaps.unloadable))
    if front.failure:
        raise front.failure
    if front.out:
        results = Results.model_validate_json((front.out / FILE_NAME).read_bytes())
        return Finished(results, front.out, mishaps.interrupted, front.directions)
    if mishaps.interrupted:
        raise KeyboardInterrupt
    if status == pytest.ExitCode.INTERNAL_ERROR:
        raise StagingError("pytest failed before any case ran.")
    raise UsageError("No case was selected.", "A case uses the `expect` or `apply` fixture. Check -m and -k too.")
