"""Start pytest for `initlab run`, apart from whatever configuration and plugins the user's directory has."""

import dataclasses
import os
from collections.abc import Callable

import pytest

from ..clusters.registry import ClusterDir
from ..engine.plan import Matrix
from ..engine.run import Finished
from ..errors import StagingError, UsageError
from ..files import bundled, give_to_sudo_user
from .controller import Controller
from .selection import Selection

_PLUGINS = (__package__, f"{__package__}.ctrl_c", "xdist.plugin", "allure_pytest.plugin")
_UNWANTED = ("terminal", "cacheprovider", "unraisableexception")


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


def launch(matrix: Matrix, selection: Selection, say: Callable[[str], None], workers: int | None = None) -> Finished:
    for file in selection.files:
        if not (file.is_dir() or (file.is_file() and file.suffix == ".py")):
            raise UsageError(f"There is no Python file {file}.", "Name a case, or a .py file that holds cases.")
    directories = [file if file.is_dir() else file.parent for file in selection.files]
    top = os.path.commonpath(directories or [bundled("cases")])  # no conftest.py above it is run
    argv = ["--initlab", "--disable-plugin-autoload", *(f"-p{name}" for name in _PLUGINS)]
    argv += [f"-pno:{name}" for name in _UNWANTED]
    argv += [f"--config-file={os.devnull}", f"--rootdir={top}", f"--confcutdir={top}", "--capture=sys"]
    argv += ["-m", selection.marks or "", "-k", selection.keywords or ""]
    argv += [f"--numprocesses={workers}"] if workers is not None else []
    argv += selection.paths
    argv += [str(bundled("cases"))] if selection.names or selection.required or not directories else []
    os.environ.pop("PYTEST_ADDOPTS", None)
    controller, mishaps = Controller(matrix, say, selection), _Mishaps()
    scratch = ClusterDir("run")  # pytest's own place in /tmp may be another user's
    try:
        status = pytest.main([*argv, f"--basetemp={scratch.directory / 'pytest'}"], plugins=[controller, mishaps])
    finally:
        scratch.remove()
    for compiled in (directory / "__pycache__" for directory in directories):
        give_to_sudo_user(compiled, *compiled.glob("*"))
    if mishaps.unloadable:
        raise UsageError("\n".join(mishaps.unloadable))
    if controller.failure:
        raise controller.failure
    if controller.run:
        return dataclasses.replace(controller.run.finished, interrupted=mishaps.interrupted)
    if mishaps.interrupted:
        raise KeyboardInterrupt
    if status == pytest.ExitCode.INTERNAL_ERROR:
        raise StagingError("pytest failed before any case ran.")
    raise UsageError("No case was selected.", "A case uses the `expect` or `apply` fixture. Check -m and -k too.")
