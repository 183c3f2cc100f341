"""`initlab bugs`."""

from ..request import Request
from .flags import say, with_request


@with_request("known_bugs")
def bugs(request: Request) -> None:
    """Print the bug x version page as Markdown, with measured and inferred cells told apart."""
    from ..clusters.kind.official_images import pinned
    from ..reports.bug_table import bug_table
    from ..verdicts import known_bugs

    say(bug_table(known_bugs.load(request.known_bugs or []), pinned()).rstrip())
