"""`initlab fetch`."""

from ..request import TARGET, Request
from .flags import say, with_request


@with_request(TARGET)
def fetch(request: Request) -> None:
    """Fill the cache, so that the same run needs no network. Also renews the list of versions on offer."""
    from ..clusters import matrix, providers
    from ..supply import cache, catalog
    from ..verdicts import known_bugs

    catalog.refreshed()
    targets = matrix.targets(request, known_bugs.load(), say, to_run=False)
    providers.fetch(targets)
    say(f"Ready for offline use in {cache.location()}: {', '.join(target.id for target in targets)}")
