"""Turn a version as a user types it into a release that is available."""

import re
from collections.abc import Iterable

from packaging.version import Version

from ..errors import StagingError, UsageError
from ..target import release
from . import releases
from .binaries import cached_versions
from .catalog import OLDEST, catalog, refreshed
from .download import NotFound

LATEST = "latest"
TYPED = re.compile(rf"[vV]?({releases.VERSION}|\d+\.\d+)(?:\.x)?")
_VENDORS = re.compile(r"[vV]?(\d+\.\d+\.\d+)[-+][\w.+-]+")


def normalised(typed: str) -> str:
    """`1.20.3`, `1.20` or `latest`. A vendor's version gives the upstream release behind it."""
    if typed == LATEST:
        return typed
    found = TYPED.fullmatch(typed) or _VENDORS.fullmatch(typed)
    if not found:
        raise UsageError(f"{typed!r} is not a Kubernetes version.", "Write it like 1.34.3, 1.34 or latest.")
    return found[1]


def vendor_remark(typed: str) -> str | None:
    if TYPED.fullmatch(typed) or typed == LATEST:
        return None
    return f"Upstream's {normalised(typed)} stands in for {typed}. The vendor's own patches are not taken into account."


def pick(wanted: str, offered: Iterable[str]) -> str | None:
    """That very version, or the newest stable patch of that minor."""
    matches = [each for each in offered if each == wanted or (each.startswith(f"{wanted}.") and "-" not in each)]
    return max(matches, key=Version, default=None)


def not_available(wanted: str, offered: Iterable[str], why: str = "") -> UsageError:
    place = release(f"{wanted}.0") if wanted != LATEST else (999, 0, 0)
    ordered = sorted(offered, key=Version)
    nearest = [v for v in ordered if release(v) <= place][-2:] + [v for v in ordered if release(v) > place][:2]
    return UsageError(
        f"Kubernetes {wanted} is not available{why}.",
        f"The nearest available: {', '.join(nearest) or 'none'}. `initlab list` shows all.",
    )


def resolve(typed: str) -> str:
    """From conda-forge if it has the version, else from the cache, else from the official downloads."""
    wanted = normalised(typed)
    if wanted != LATEST and release(f"{wanted}.0") < OLDEST:
        raise not_available(wanted, catalog(), f": initlab runs {OLDEST[0]}.{OLDEST[1]} and later")
    if found := pick(wanted, catalog()) or pick(wanted, cached_versions()):
        return found
    try:
        if not re.fullmatch(releases.VERSION, wanted):
            return releases.newest(None if wanted == LATEST else wanted)
        releases.checksum(wanted, "kubelet")
    except NotFound as error:
        raise not_available(wanted, catalog(), ", from conda-forge or the official downloads") from error
    except StagingError as error:
        if found := pick(wanted, refreshed()):
            return found
        reason = f" from conda-forge, and the official downloads failed. {str(error).rstrip('.')}"
        raise not_available(wanted, catalog(), reason) from error
    return wanted
