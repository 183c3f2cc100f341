"""The providers by name, and filling the cache for a set of targets."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed

from ..errors import WrongCall
from ..kube.waiting import cancelled
from ..target import Target
from .local.provider import LocalProvider
from .provider import Provider

PROVIDERS: dict[str, Provider] = {"local": LocalProvider()}


def choose(name: str) -> tuple[str, str | None]:
    """The provider that `name` stands for, and what to tell the user about the choice."""
    if name == "auto":
        return "local", "Using the local provider."
    if name not in PROVIDERS:
        raise WrongCall(f"There is no provider {name!r}.", f"Choose from auto, {', '.join(PROVIDERS)}.")
    return name, None


def fetch(targets: Iterable[Target]) -> None:
    steps = dict.fromkeys(step for target in targets for step in PROVIDERS[target.provider].supplies(target))
    pool = ThreadPoolExecutor(min(4, (os.cpu_count() or 1) + 1))
    try:
        for done in as_completed([pool.submit(step) for step in steps]):
            done.result()
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
        cancelled.clear()
