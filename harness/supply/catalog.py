"""The Kubernetes versions on conda-forge. The list is cached, so that a warm cache needs no network."""

import json
import re
from functools import cache as once

from ..files import write_atomically
from ..target import Release, release
from . import cache
from .architecture import architecture
from .conda import Package, from_json, index

OLDEST: Release = (1, 17, 0)
_PARTS = ("kubernetes-server", "kubernetes-node", "kubernetes-client")

Catalog = dict[str, dict[str, Package]]


@once
def refreshed() -> Catalog:
    """Ask the mirror, at most once in a process."""
    subdir = architecture().conda
    found = index(_PARTS, subdir)
    whole = [v for v, parts in found.items() if len(parts) == len(_PARTS) and re.fullmatch(r"\d+\.\d+\.\d+", v)]
    versions = {version: found[version] for version in sorted(whole, key=release) if release(version) >= OLDEST}
    write_atomically(cache.directory("catalog") / f"{subdir}.json", json.dumps(versions))
    return versions


def catalog() -> Catalog:
    """Packages by version, oldest first."""
    try:
        stored = json.loads((cache.directory("catalog") / f"{architecture().conda}.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return refreshed()
    return from_json(stored)
