"""Checksummed downloads with progress. urllib brings the host's proxy and certificate settings."""

import base64
import hashlib
import http.client
import io
import re
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote, urlsplit

from ..errors import StagingError
from ..waiting import scaled, stop_if_cancelled
from .mirrors import Mirror, without_password

Advance = Callable[[int], None]


class NotFound(StagingError):
    """The mirror answered, and has no such file."""


def _request(url: str) -> urllib.request.Request:
    request = urllib.request.Request(without_password(url), headers={"User-Agent": "initlab"})
    if login := urlsplit(url).netloc.rpartition("@")[0]:
        encoded = base64.b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {encoded}")
    return request


def _chunks(mirror: Mirror, url: str) -> Iterator[bytes]:
    try:
        with urllib.request.urlopen(_request(url), timeout=scaled(60)) as response:
            while chunk := response.read(1 << 18):
                stop_if_cancelled()
                yield chunk
            if missing := getattr(response, "length", 0):
                raise mirror.unreachable(url, f"the connection was cut with {missing} bytes to go")
    except urllib.error.HTTPError as error:
        if error.code == 404:
            raise NotFound(
                f"{without_password(url)} does not exist (404).", f"Check {mirror.variable}, if it is set."
            ) from error
        raise mirror.unreachable(url, error) from error
    except (OSError, http.client.HTTPException) as error:
        raise mirror.unreachable(url, getattr(error, "reason", error)) from error


def _copy(mirror: Mirror, path: str, into: BinaryIO, sha256: str | None, advance: Advance | None) -> None:
    url = f"{mirror.url}/{path}"
    digest = hashlib.sha256()
    for chunk in _chunks(mirror, url):
        into.write(chunk)
        digest.update(chunk)
        if advance:
            advance(len(chunk))
    if sha256 is not None and digest.hexdigest() != sha256:
        raise StagingError(
            f"The download of {without_password(url)} is corrupt: its SHA-256 is {digest.hexdigest()}, not {sha256}.",
            f"Nothing was kept. Try again, or set {mirror.variable} to another mirror.",
        )


def download(mirror: Mirror, path: str, to: Path, sha256: str, advance: Advance) -> Path:
    with to.open("wb") as file:
        _copy(mirror, path, file, sha256, advance)
    return to


def read(mirror: Mirror, path: str, sha256: str | None = None) -> bytes:
    buffer = io.BytesIO()
    _copy(mirror, path, buffer, sha256, None)
    return buffer.getvalue()


def first_word(mirror: Mirror, path: str, pattern: str) -> str:
    """Of a file that holds a version or a checksum."""
    text = read(mirror, path).decode(errors="replace")
    found = re.match(rf"\s*v?({pattern})(\s|$)", text)
    if not found:
        raise StagingError(f"{path} on the release mirror holds {text[:60]!r}.", f"Check {mirror.variable}.")
    return found[1]
