"""`initlab run --git-bisect`. To `git bisect run`, any status from 1 to 127 but 125 means a bad commit."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..clusters.providers import PROVIDERS, choose
from ..engine.run import Finished
from ..errors import UsageError
from ..request import Request
from ..supply import own_binaries
from ..target import release
from ..verdicts.results import Results
from .failures import failure_text
from .flags import say

GOOD, BAD, SKIP, ABORT = 0, 1, 125, 128

_WORDS = {GOOD: "good", BAD: "bad", SKIP: "skip"}
_UNKNOWN_VERSION = "999.0.0"


def status_of(results: Results) -> int:
    """By what was seen, whatever the known bugs. A case that flips has shown wrong behaviour."""
    seen = {each.observed for each in results.results}
    return BAD if "wrong" in seen else GOOD if seen == {"right"} and results.complete else SKIP


def _with_control_plane(request: Request) -> Request | None:
    """By default the oldest that is no older than the kubelet. `None` if this commit gave no kubelet."""
    if not request.kubelet:
        return request
    try:
        minor = release(own_binaries.kubelet(Path(request.kubelet), _UNKNOWN_VERSION).version)[:2]
    except UsageError as error:
        say(str(error))
        return None
    if request.kube or request.kube_dir or request.node_image:
        return request
    offered = PROVIDERS[choose(request.provider)[0]].available()
    return replace(request, kube=[next((each for each in offered if release(each)[:2] >= minor), offered[-1])])


def step(request: Request, run: Callable[[Request], Finished]) -> int:
    try:
        ready = _with_control_plane(request)
        status = status_of(run(ready).results) if ready else SKIP
    except UsageError as error:
        say(str(error))
        return ABORT
    except Exception as error:
        say(failure_text(error))
        status = SKIP
    say(f"For git bisect: {_WORDS[status]}.")
    return status
