"""Find the data of a scenario's Secrets in text. A container may print what it was given."""

import base64
import json
import re
from contextlib import suppress
from urllib.parse import quote

from .api import Json

HIDDEN = "(hidden by initlab)"

# Shorter values would be found in every file, and be guessed from what is missing.
_SHORTEST = 6
# Logs and messages get cut in mid-value, so any piece of this length is hidden too.
_PIECE = 12


def emptied(manifest: Json) -> Json:
    if manifest["kind"] != "Secret":
        return manifest
    hidden = {key: dict.fromkeys(manifest[key], HIDDEN) for key in ("data", "stringData") if manifest.get(key)}
    return manifest | hidden | {"metadata": manifest["metadata"] | {"annotations": {}}}


def pieces_of(secret: Json) -> set[str]:
    """What gives a value away, be it plain, in base64, in a URL, or in a string of JSON or Python."""
    values = [str(value) for value in (secret.get("stringData") or {}).values()]
    values += [base64.b64encode(value.encode(errors="replace")).decode() for value in values]
    for encoded in map(str, (secret.get("data") or {}).values()):
        values.append(encoded)
        with suppress(ValueError):  # the API server is about to refuse it
            values.append(base64.b64decode(encoded).decode(errors="replace"))
    lines = {line.strip() for value in values for line in value.splitlines() if len(line.strip()) >= _SHORTEST}
    forms = {form for line in lines for form in (line, json.dumps(line)[1:-1], repr(line)[1:-1], quote(line, ""))}
    return {form[at : at + _PIECE] for form in forms for at in range(max(1, len(form) - _PIECE + 1))}


def without(text: str, pieces: frozenset[str]) -> str:
    covered = bytearray(len(text))
    for size in set(map(len, pieces)):
        for at in range(len(text) - size + 1):
            if text[at : at + size] in pieces:
                covered[at : at + size] = b"\1" * size
    runs = re.finditer(b"\0+|\1+", covered)
    return "".join(HIDDEN if covered[run.start()] else text[run.start() : run.end()] for run in runs)
