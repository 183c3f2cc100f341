"""The errors that reach users. Each names a cause and, where there is one, the fix."""

import difflib
import errno
import shlex
from collections.abc import Iterable, Sequence

from .answers import Answer


class InitlabError(Exception):
    """Something that initlab can explain without a traceback."""

    exit_status = Answer.NOT_SHOWN.value

    def __init__(self, cause: str, cure: str = "") -> None:
        super().__init__(f"{cause}\n{cure}" if cure else cause)


class UsageError(InitlabError):
    """The arguments or a file that they name are wrong. Nothing was started."""

    exit_status = 2


class StagingError(InitlabError):
    """A case could not be set up or observed. This says nothing about Kubernetes."""


class Unsupported(InitlabError):
    """The target cannot run this case, which is therefore skipped."""


class CommandError(StagingError):
    """A command failed. The message holds it, ready to paste, and its output."""

    def __init__(self, argv: Sequence[str], status: int, output: bytes) -> None:
        self.status = status
        self.output = output.decode(errors="replace").strip()
        super().__init__(f"`{shlex.join(argv)}` exited with status {status}: {self.output[-2000:]}")


def explain(error: BaseException) -> str:
    """Say what went wrong in a user's terms."""
    if isinstance(error, InitlabError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        where = f" while writing {error.filename}" if error.filename else ""
        return (
            f"The disk is full{where}.\n"
            "Free some space (`initlab clean --cache` empties the cache), "
            "or point INITLAB_CACHE and --out at a larger disk."
        )
    return f"{type(error).__name__}: {error}"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to go before the fix, or nothing if no known name is close."""
    close = difflib.get_close_matches(name, known)
    return f"Did you mean {' or '.join(close)}? " if close else ""
