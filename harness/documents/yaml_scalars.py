"""Unquoted YAML scalars as kubectl reads them. PyYAML differs on `y`, `1e3`, `0o17`, `12:30`, `=` and dates."""

import math
import re

Scalar = None | bool | int | float | str

_WORDS: dict[str, Scalar] = {
    spelling: meaning
    for meaning, words in ((True, "y yes true on"), (False, "n no false off"), (None, "null ~"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}

_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")

# kubectl hands numbers on as JSON, in which it writes whole ones below this without a fraction.
_WHOLE_BELOW = 2**63


def as_kubectl_writes(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < _WHOLE_BELOW else number


def plain(text: str) -> Scalar:
    """Raises `ValueError` for the numbers that JSON lacks."""
    if not text or text in _WORDS:
        return _WORDS.get(text)
    if text[0] not in "0123456789+-." or text.startswith("._"):
        return text
    if _NOT_FINITE.fullmatch(text):
        raise ValueError("this is a number that Kubernetes cannot store")
    digits = text.replace("_", "")
    if found := _INTEGER.fullmatch(digits):
        whole = int(digits, 8 if found["octal"] else 0)
        if -(2**63) <= whole < 2**64:
            return whole
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return as_kubectl_writes(number)
    return text
