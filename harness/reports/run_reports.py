"""The reports that every run leaves beside its results."""

from pathlib import Path

from ..files import write_atomically
from ..verdicts.results import Results
from .junit import junit
from .pages import html


def write_run_reports(results: Results, folder: Path) -> None:
    write_atomically(folder / "junit.xml", junit(results))
    write_atomically(folder / "report.html", html(results, folder))
