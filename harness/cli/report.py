"""`initlab report`."""

from pathlib import Path


def report(folder: Path) -> None:
    """Print the grid of an earlier run."""
    from rich.console import Console

    from ..reports.terminal import summary
    from ..verdicts.results import FILE_NAME, Results

    console = Console(soft_wrap=True)
    console.print(summary(Results.model_validate_json((folder / FILE_NAME).read_bytes()), folder, console.width))
