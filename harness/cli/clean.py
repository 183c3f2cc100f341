"""`initlab clean`."""

from typing import Annotated

import typer

from .flags import say


def clean(downloads: Annotated[bool, typer.Option("--cache", help="Also empty the download cache.")] = False) -> None:
    """Remove what killed runs left behind. Runs that are alive, and results, are not touched.

    Example: initlab clean --cache
    """
    from ..clusters import detached, registry
    from ..clusters.providers import PROVIDERS
    from ..errors import StagingError
    from ..reports.messages import counted
    from ..supply import cache

    clusters = [name for provider in PROVIDERS.values() for name in provider.reap()]
    detached.reap()
    list(registry.leftovers("run"))
    for name in clusters:
        say(f"Removed {name}")
    cut = cache.sweep("partial")
    say(f"Removed {counted(len(clusters), 'leftover cluster')} and {counted(cut, 'unfinished download')}.")
    if downloads:
        if any(cache.directory("clusters").iterdir()):
            raise StagingError("A cluster is using the cache.", "Wait for its run to end, or use `initlab down`.")
        say(f"Removed {counted(cache.sweep('store'), 'download')} from {cache.location()}.")
