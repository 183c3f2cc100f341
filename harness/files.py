"""File handling that several layers share."""

import importlib.util
import uuid
from pathlib import Path


def write_atomically(path: Path, text: str) -> None:
    """Readers see the old content or the new, even if the disk fills or the process is killed."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def bundled(name: str) -> Path:
    """The folder of the bundled `cases` or `manifests`, in a wheel and in a checkout alike."""
    spec = importlib.util.find_spec(f"initlab.{name}")
    assert spec and spec.origin
    return Path(spec.origin).resolve().parent
