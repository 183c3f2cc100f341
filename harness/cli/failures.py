"""What a command prints when an exception ends it."""

import traceback
from pathlib import Path

from ..errors import InitlabError, explain


def failure_text(error: Exception) -> str:
    """An exception that initlab did not expect may hold anything, a token too. So only its kind and place are told."""
    if isinstance(error, InitlabError | OSError):
        return explain(error)
    places = (f"{Path(frame.filename).name}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)[-6:])
    return (
        f"An unexpected {type(error).__name__} ended the command, at {' > '.join(places)}.\n"
        "This is a bug in initlab. Please report it, with the command that you ran."
    )
