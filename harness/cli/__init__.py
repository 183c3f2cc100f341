"""The `initlab` command. Each module parses, calls and prints, and imports the rest only when it runs."""

import io
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from .. import __version__
from ..errors import InitlabError
from ..interrupts import keep_interrupts
from . import (
    bisect,
    bugs,
    check,
    clean,
    diagnose,
    doctor,
    explore,
    export,
    fetch,
    listing,
    prune,
    report,
    run,
    up,
    verify,
)
from .failures import failure_text

_INTERRUPTED = 130


class _Failed(Exception):
    """Carries an error past typer, which would exit with 1 for it."""


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (EOFError, OSError) as error:
            raise _Failed(error) from error


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"initlab {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Reproduce Kubernetes init container bugs on real kubelets, and prove them fixed."""


app.command("run")(run.run)
app.command("verify")(verify.verify)
app.command("bisect")(bisect.bisect)
app.command("explore")(explore.explore)
app.command("export")(export.export)
app.command("report")(report.report)
app.command("diagnose")(diagnose.diagnose)
app.command("check")(check.check)
app.command("prune")(prune.prune)
app.command("up")(up.up)
app.command("shell")(up.shell)
app.command("down")(up.down)
app.command("list")(listing.listing)
app.command("bugs")(bugs.bugs)
app.command("doctor")(doctor.doctor)
app.command("fetch")(fetch.fetch)
app.command("clean")(clean.clean)


class _Output(io.FileIO):
    """A reader that has had enough, as `head` does, changes neither what the command does nor its exit status."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def _fail(error: Exception) -> None:
    print(f"initlab: {failure_text(error)}", file=sys.stderr)
    sys.exit(error.exit_status if isinstance(error, InitlabError) else InitlabError.exit_status)


def main() -> None:
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and stream is getattr(sys, f"__{name}__"):
            raw = io.BufferedWriter(_Output(stream.fileno(), "w", closefd=False))
            tolerant = io.TextIOWrapper(raw, stream.encoding, "backslashreplace", line_buffering=True)
            vars(sys).update({name: tolerant, f"__{name}__": tolerant})
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    keep_interrupts()
    try:
        app()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except _Failed as failed:
        _fail(failed.args[0])
    except Exception as error:
        _fail(error)
