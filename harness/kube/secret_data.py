"""Keep the data of a case's Secrets out of results and evidence. A container may print what it was given."""

import base64
import json
from collections.abc import Iterable

from .api import Json

_HIDDEN = "(hidden by initlab)"

# Shorter values would be found in every file, and be guessed from what is missing.
_SHORTEST_HIDDEN = 6


def emptied(manifest: Json) -> Json:
    if manifest["kind"] != "Secret":
        return manifest
    hidden = {key: dict.fromkeys(manifest[key], _HIDDEN) for key in ("data", "stringData") if manifest.get(key)}
    return manifest | hidden | {"metadata": manifest["metadata"] | {"annotations": {}}}


def hidden(text: str, manifests: Iterable[Json]) -> str:
    """`text` without any line of the Secrets among `manifests`, be it plain, in base64 or in a JSON string."""
    values = []
    for secret in (each for each in manifests if each["kind"] == "Secret"):
        encoded = list((secret.get("data") or {}).values())
        values += [*encoded, *(base64.b64decode(each).decode(errors="replace") for each in encoded)]
        plain = list((secret.get("stringData") or {}).values())
        values += [*plain, *(base64.b64encode(each.encode()).decode() for each in plain)]
    lines = {line.strip() for value in values for line in value.splitlines()}
    for line in sorted((each for each in lines if len(each) >= _SHORTEST_HIDDEN), key=len, reverse=True):
        text = text.replace(line, _HIDDEN).replace(json.dumps(line)[1:-1], _HIDDEN)
    return text
