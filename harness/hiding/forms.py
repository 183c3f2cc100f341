"""Credentials that can be told by their form, or by the name that they stand behind."""

import base64
import re
from collections.abc import Iterator

Span = tuple[int, int]

_PASSWORD = r"(?:pass(?:word|wd|phrase)|(?<![a-z])pass|(?-i:Pass)|[_.-]pwd)\d{0,3}"
_KEY = r"(?:api|app|access|secret|private|master|encryption|signing|license|account)[_.-]?key"
_OTHER = rf"(?:secret|token|credentials?|{_KEY})\d{{0,3}}"
_NAME = re.compile(rf"(?:{_PASSWORD}|{_OTHER}|[_.-]auth)$", re.IGNORECASE)

# What begins with $ is a variable that holds the credential.
_QUOTED = r"""(?:\\?"([^"$\n][^"\n]{0,999}?)\\?"|'([^'$\n][^'\n]{0,999})')"""
_WORD = r"""([^\s"'$(={\[<|>-][^\s"'&;]{0,999})"""
_VALUE = rf"(?:{_QUOTED}|{_WORD})"
_BY_NAME = (
    rf"""(?:{_PASSWORD}|{_OTHER})\\?["']?(?: ?= ?{_VALUE}|: *{_QUOTED})""",
    rf"""{_PASSWORD}["']?: *{_WORD}""",
    rf"""{_OTHER}["']?: *{_WORD}(?= *$)""",  # and not "cannot get a token: connection refused"
    rf"(?<![\w-])--[\w-]{{0,40}}?(?:{_PASSWORD}|{_OTHER}) +{_VALUE}",
    rf"\bpassword +{_QUOTED}",  # as in SQL
)
_BY_FORM = (
    r"://[^\s/:@]{0,200}:([^\s/$][^\s/]{0,500})@",
    r"\w:([^\s/:$][^\s/:]{0,500})@tcp\(",
    r"\b(?:Bearer|Basic) +(?![a-z]+\b)([\w.~+/=-]{8,})",
    r"\bcurl\b[^\n]{0,300}? (?:-u|--user) [\"']?[^\s:]{1,100}:([^\s\"'$]+)",
    r"\b(?:mysql|mariadb)\w*\b[^\n]{0,300}? -p[\"']?([^\s\"'$]+)",
    r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    r"(?<![\w-])((?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hv[sb]\.|[sr]k_live_|AIza)[\w-]{16,})",
    r"PRIVATE KEY-----((?:[\sA-Za-z0-9+/=]|\\n)+)",
    r"^((?:[A-Za-z0-9+/=]{1,80}\r?\n){1,100})-----END [A-Z ]{0,20}PRIVATE KEY",  # a log's tail may begin within it
)
_PATTERNS = [
    *(re.compile(pattern, re.IGNORECASE | re.MULTILINE) for pattern in _BY_NAME),
    *(re.compile(pattern, re.MULTILINE) for pattern in _BY_FORM),
]
_BASE64 = re.compile(r"[A-Za-z0-9+/]{6,}={0,2}")
_LOGIN = re.compile(r"[\w.@-]{2,64}:[!-~]{3,}\n?")


def names_a_credential(name: str) -> bool:
    """DB_PASSWORD does, and DB_PASSWORD_FILE does not."""
    return bool(_NAME.search(name))


def in_base64(text: str) -> Iterator[tuple[Span, str]]:
    """Whatever may be base64, and what it would say."""
    for found in _BASE64.finditer(text):
        digits = found[0].rstrip("=")
        if len(digits) % 4 != 1:
            yield found.span(), base64.b64decode(f"{digits}==").decode(errors="replace")


def credentials_in(text: str) -> Iterator[Span]:
    for pattern in _PATTERNS:
        yield from (found.span(found.lastindex or 0) for found in pattern.finditer(text))
    yield from (span for span, decoded in in_base64(text) if _LOGIN.fullmatch(decoded))
