"""The values of Secrets and of other credentials that initlab has seen, and how they are taken out of text."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any
from urllib.parse import quote, unquote

from .forms import Span, credentials_in, in_base64, names_a_credential

Json = dict[str, Any]

HIDDEN = "(hidden by initlab)"

# A shorter value, such as 1 or app, is hidden only as a whole word, and not in initlab's own sentences.
_SHORTEST = 6
# Logs and messages get cut in mid-value, so any piece of this length is hidden too.
_PIECE = 12

# The parts of a value that is itself JSON, a file of settings or an address.
_PARTS = re.compile(r"""[=:] *["']?([^\s"',;&}:=]{3,})|"((?:[^"\\\n]|\\.){3,999})"(?! *:)|>([^<>\n]{3,999})<""")
_SETTING = re.compile(r"^[^=:\n]{1,200}[=:] *(\S.{2,999}?) *$", re.MULTILINE)
_SWITCHES = {"true", "false", "yes", "no", "on", "off", "0", "1"}
# Below these keys, an object holds text that Kubernetes did not write.
_FREE_TEXT = {"value", "command", "args", "message", "data", "annotations"}
# It holds a second copy of the object.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def _values_of(secret: Json) -> Iterator[str]:
    yield from map(str, (secret.get("stringData") or {}).values())
    for encoded in map(str, (secret.get("data") or {}).values()):
        try:
            yield base64.b64decode(encoded).decode(errors="replace")
        except ValueError:  # the API server is about to refuse it
            yield encoded


def _parts_of(value: str) -> Iterator[str]:
    for found in (*_PARTS.finditer(value), *_SETTING.finditer(value)):
        yield (part := found[found.lastindex or 0])
        with suppress(ValueError):  # it is no string of JSON
            yield json.loads(f'"{part}"')


def _named_texts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each free text in an object, with the name of its variable, key or flag."""
    if isinstance(value, dict):
        if isinstance(value.get("value"), str):
            yield str(value.get("name")), value["value"]
        for key, item in value.items():
            if key in ("data", "annotations") and isinstance(item, dict):
                yield from ((str(each) * (key == "data"), text) for each, text in item.items() if isinstance(text, str))
            else:
                yield from _named_texts(item, key)
    elif isinstance(value, list) and name in ("command", "args"):
        words = ["", *map(str, value)]
        yield from ((flag * flag.startswith("--"), word) for flag, word in pairwise(words))
    elif isinstance(value, list):
        yield from (pair for item in value for pair in _named_texts(item))


def _replaced(text: str, spans: Iterable[Span]) -> str:
    covered = bytearray(len(text))
    for start, end in spans:
        covered[start:end] = b"\1" * (end - start)
    for earlier in re.finditer(re.escape(HIDDEN), text):
        covered[earlier.start() : earlier.end()] = b"\1" * len(HIDDEN)
    runs = re.finditer(b"\0+|\1+", covered)
    return "".join(HIDDEN if covered[run.start()] else text[run.start() : run.end()] for run in runs)


class Secrets:
    """One thread teaches it, and any may use it."""

    def __init__(self) -> None:
        self._pieces, self._words = frozenset[str](), frozenset[str]()

    def __bool__(self) -> bool:
        return bool(self._pieces or self._words)

    def _add(self, values: Iterable[str]) -> None:
        """In every form that gives a value away: plain, in base64, in a URL, or in a string of JSON or Python."""
        values = list(values)
        values += [base64.b64encode(value.encode(errors="replace")).decode() for value in values]
        lines = {line.strip() for value in values for line in value.splitlines()} - {""}
        forms = {
            form
            for line in lines
            for form in (
                line,
                json.dumps(line)[1:-1],
                repr(line)[1:-1],
                quote(line, "", errors="replace"),
                unquote(line),
            )
        }
        long = {form for form in forms if len(form) >= _SHORTEST}
        self._pieces |= {form[at : at + _PIECE] for form in long for at in range(max(1, len(form) - _PIECE + 1))}
        self._words |= {form for form in forms - long if any(map(str.isalnum, form))}

    def learn(self, thing: Json) -> None:
        """All the values of a Secret. Of any other object, those that are credentials by their name or form."""
        if thing.get("kind") == "Secret":
            texts = list(_values_of(thing))
            self._add(texts)
            texts += [decoded for text in texts for _, decoded in in_base64(text) if decoded.strip().isprintable()]
            self._words |= {part for text in texts for part in _parts_of(text) if any(map(str.isalnum, part))}
        else:
            named = list(_named_texts(thing))
            given = (text for name, text in named if names_a_credential(name))
            self._add(text for text in given if text.lower() not in _SWITCHES and not text.startswith(("$", "-")))
            texts = [text for _, text in named]
        found = (text[start:end] for text in texts for start, end in credentials_in(text))
        self._add(value for value in found if value.lower() not in _SWITCHES)

    def _long_ones(self, text: str) -> Iterator[Span]:
        pieces = self._pieces
        for size in set(map(len, pieces)):
            yield from ((at, at + size) for at in range(len(text) - size + 1) if text[at : at + size] in pieces)

    def _short_ones(self, text: str) -> Iterator[Span]:
        for word in (word for word in self._words if word in text):
            alone = rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=\s-[a-z])){re.escape(word)}(?![A-Za-z0-9])"
            yield from (found.span() for found in re.finditer(alone, text))

    def _encoded_ones(self, text: str) -> Iterator[Span]:
        encoded = [(span, decoded) for span, decoded in in_base64(text) if "\ufffd" not in decoded]
        for span, decoded in encoded:
            if any(self._long_ones(decoded)) or (decoded.strip().isprintable() and any(self._short_ones(decoded))):
                yield span

    def hide(self, text: str) -> str:
        """For what a container, a component or a user wrote."""
        known = (*self._long_ones(text), *self._short_ones(text), *self._encoded_ones(text)) if self else ()
        return _replaced(text, (*known, *credentials_in(text))) if text else text

    def hide_in_own(self, text: str) -> str:
        """For initlab's own sentences, which say nothing of a short value even if they hold that word."""
        return _replaced(text, self._long_ones(text)) if self._pieces else text

    def hide_in_object(self, value: Any, free: bool = False) -> Any:
        """A copy that is still such an object."""
        if isinstance(value, str):
            return self.hide(value) if free else self.hide_in_own(value)
        if isinstance(value, list):
            return [self.hide_in_object(item, free) for item in value]
        if not isinstance(value, dict):
            return value
        made = {
            key: self.hide_in_object(item, free or key in _FREE_TEXT)
            for key, item in value.items()
            if key != _LAST_APPLIED
        }
        if value.get("kind") == "Secret":
            made |= {key: dict.fromkeys(value[key], HIDDEN) for key in ("data", "stringData") if value.get(key)}
        return made
