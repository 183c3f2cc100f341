"""`initlab doctor`."""

import shutil

import typer

from ..errors import InitlabError
from .flags import say

# The node's files and two versions, and room to unpack them.
_DISK_BYTES = 2e9


def _report(met: bool, what: str, fix: str = "") -> bool:
    say(f"  {'ok     ' if met else 'MISSING'}  {what}" + ("" if met else f"\n           {fix}"))
    return met


def _check_supply() -> bool:
    from ..supply import binaries, cache, catalog

    try:
        free = shutil.disk_usage(cache.root()).free
    except InitlabError as error:
        return _report(False, "a private cache", str(error).replace("\n", " "))
    cached = binaries.cached_versions()
    _report(True, f"the cache {cache.location()}, which holds {', '.join(cached) or 'no version yet'}")
    room = _report(free >= _DISK_BYTES, f"2 GB of free disk ({free / 1e9:.0f} GB)", "Free some, or set INITLAB_CACHE.")
    try:
        online = _report(True, f"conda-forge, with {len(catalog.refreshed())} Kubernetes versions")
    except InitlabError as error:
        online = _report(False, "conda-forge", str(error).replace("\n", " "))
    return bool(cached) or (room and online)


def doctor() -> None:
    """Say what this machine can run, and what to do about the rest. Exits with 3 if it can run nothing.

    Example: initlab doctor
    """
    from ..clusters.kind.provider import KindProvider
    from ..clusters.local.requirements import requirements

    say("The local provider")
    local = all(_report(each.met, each.name, each.fix) for each in requirements())
    say("The kind provider")
    no_kind = KindProvider().obstacle()
    _report(not no_kind, "a Docker engine on this machine", no_kind or "")
    say("Downloads")
    if not (_check_supply() and (local or not no_kind)):
        say("Not ready to start clusters. `--provider existing` needs only a kubeconfig.")
        raise typer.Exit(InitlabError.exit_status)
    say(f"Ready: `initlab run` will use the {'local' if local else 'kind'} provider.")
