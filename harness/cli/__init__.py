"""The `initlab` command. Each module parses, calls and prints, and imports the rest only when it runs."""

import signal
import sys
from typing import Annotated

import typer

from .. import __version__
from ..errors import InitlabError, explain
from ..interrupts import keep_interrupts
from . import bisect, bugs, check, clean, diagnose, doctor, fetch, listing, prune, report, run, up, verify

_INTERRUPTED = 130

app = typer.Typer(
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


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    keep_interrupts()
    try:
        app()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except (InitlabError, OSError) as error:
        print(f"initlab: {explain(error)}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", InitlabError.exit_status))
