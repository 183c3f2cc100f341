"""`initlab list`."""

import shutil
import textwrap
from collections.abc import Sequence
from typing import Any

from ..errors import StagingError
from .case_sources import bundled_cases
from .flags import say

_WHOLE_WORDS: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}


def _table(title: str, rows: Sequence[tuple[str, str]]) -> None:
    first = max(len(name) for name, _ in rows) + 4
    width = max(shutil.get_terminal_size((120, 0)).columns, first + 40)
    say(title)
    for name, text in rows:
        say(
            textwrap.fill(
                text, width, initial_indent=f"  {name}".ljust(first), subsequent_indent=" " * first, **_WHOLE_WORDS
            )
        )
    say("")


def listing() -> None:
    """List the cases, the known bugs, the available Kubernetes versions and the clusters that are up.

    Example: initlab list
    """
    from ..clusters.kind.official_images import pinned
    from ..supply.binaries import cached_versions
    from ..supply.cache import location
    from ..supply.catalog import catalog
    from ..verdicts import known_bugs

    _table("Cases", [(case.name, case.summary) for case in bundled_cases()])
    _table(
        "Known bugs",
        [(bug.id, f"{bug.title} [status: {bug.status}; affects {bug.where}]") for bug in known_bugs.load()],
    )
    cached = cached_versions()
    try:
        local = dict.fromkeys([*(catalog() or pinned()), *cached])
        versions = " ".join(version + "*" * (version in cached) for version in local)
    except StagingError as error:
        versions = f"Unknown. {error}"
    _table("Available versions (* is in the cache)", [("local", versions), ("kind", " ".join(pinned()))])
    if any((location() / "clusters").glob("kept-*")):
        from ..clusters.detached import running

        if rows := [(each.name, f"{each.target.id}, kubeconfig {each.kubeconfig}") for each in running()]:
            _table("Clusters that are up", rows)
