"""`initlab report`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ..answers import exit_status
from ..errors import UsageError
from ..files import make_user_directory, write_atomically
from ..request import words

_STDOUT = Path("-")


def _file(flag: str, text: str) -> Any:
    return typer.Option(flag, metavar="FILE", help=text)


def _require_sound_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    resolved = [path.resolve() for path in outputs]
    for path, real in zip(outputs, resolved, strict=True):
        if real in inputs or resolved.count(real) > 1:
            raise UsageError(f"{path} is already one of this command's results or reports.", "Choose another name.")


def _write(path: Path, text: str) -> None:
    if path == _STDOUT:
        sys.stdout.buffer.write(text.encode())
        return
    try:
        make_user_directory(path.parent)
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            path.write_text(text, encoding="utf-8")
        else:
            write_atomically(path.resolve(), text, for_user=True)
    except (PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError, FileNotFoundError) as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.", "Name a file that you may write.") from error


def report(
    directories: Annotated[
        list[Path],
        typer.Argument(
            metavar="DIR...", help="Results directories or files, or directories that hold some.", readable=False
        ),
    ],
    html: Annotated[Path | None, _file("--html", "Write one page that works offline.")] = None,
    markdown: Annotated[Path | None, _file("--markdown", "Write a job summary or bug report.")] = None,
    junit: Annotated[Path | None, _file("--junit", "Write JUnit XML.")] = None,
    svg: Annotated[Path | None, _file("--svg", "Write the timeline picture of --case.")] = None,
    case: Annotated[str | None, typer.Option("--case", metavar="CASE", help="The case that --svg draws.")] = None,
    against: Annotated[
        Path | None, typer.Option("--against", metavar="DIR", help="Show what changed since these results.")
    ] = None,
    allow_missing: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Cases, targets or versions of the baseline that may be gone or skipped."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Judge as `run --strict` does.")] = False,
    exact: Annotated[bool, typer.Option("--exact", help="Judge as `run --exact` does.")] = False,
) -> None:
    """Merge the results of runs, compare them with a baseline, and write reports.

    Exits as one run with all these cells would. With --against, exits with 1 if a cell got worse and with 3
    if one no longer ran, and excuses a `fail` that the baseline has too. A FILE of - is standard output.

    Example: initlab report shards --against baseline --html report.html
    """
    from ..reports import junit as junit_report
    from ..reports import markdown as markdown_report
    from ..reports import pages, terminal
    from ..reports.headline import headline
    from ..verdicts.comparing import compare
    from ..verdicts.merging import merge
    from ..verdicts.reading import apart, find, read_shards

    if (svg is None) != (case is None):
        raise UsageError("--svg and --case go together.", "Write it like --svg out.svg --case removed_init_not_rerun.")
    if allow_missing and not against:
        raise UsageError("--allow-missing needs a baseline.", "Add --against DIR.")
    present, past = apart(find(directories), find([against]) if against else [])
    outputs = list(filter(None, (html, markdown, junit, svg)))
    _require_sound_outputs(outputs, [*present, *past])
    shards, top = read_shards(present)
    results = merge(shards)
    baseline = None
    if against:
        earlier, earlier_top = read_shards(past)
        before = merge(earlier)
        baseline = pages.Baseline(before, earlier_top, compare(before, results, words(allow_missing)))
    since = baseline.changes if baseline else None
    verdict = headline(results, since, strict=strict, exact=exact)
    if svg and case is not None:
        _write(svg, pages.svg(results, top, case))
    if html:
        _write(html, pages.html(results, top, baseline, verdict=verdict, written_to=html.parent))
    if markdown:
        _write(markdown, markdown_report.markdown(results, top, since, verdict=verdict))
    if junit:
        _write(junit, junit_report.junit(results))
    terminal.show(results, top, since, verdict=verdict, stderr=_STDOUT in outputs)
    raise typer.Exit(exit_status(verdict.answer))
