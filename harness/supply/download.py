"""Checksummed downloads with progress."""

import hashlib
import io
import re
import ssl
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote, urlsplit

from ..errors import StagingError
from ..kube.proxies import login_of
from ..waiting import scaled, stop_if_cancelled
from .mirrors import Mirror, without_password

Advance = Callable[[int], None]

_CHUNK = 1 << 18


class NotFound(StagingError):
    """The mirror answered, and has no such file."""


def _from_server(url: str) -> Iterator[bytes]:
    import requests

    trusted = ssl.get_default_verify_paths()  # the machine's, or SSL_CERT_FILE's: a company's proxy has its own
    with requests.get(
        without_password(url),
        auth=login_of(url),
        headers={"User-Agent": "initlab", "Accept-Encoding": "identity"},
        verify=trusted.cafile or trusted.capath or True,
        timeout=scaled(60),
        stream=True,
    ) as response:
        if response.status_code == 404:
            raise FileNotFoundError
        response.raise_for_status()
        try:
            yield from response.iter_content(_CHUNK)
        except requests.exceptions.ChunkedEncodingError as error:
            raise OSError("the connection was cut") from error


def _from_disk(url: str) -> Iterator[bytes]:
    with Path(unquote(urlsplit(url).path)).open("rb") as file:
        yield from iter(partial(file.read, _CHUNK), b"")


def _chunks(mirror: Mirror, url: str) -> Iterator[bytes]:
    try:
        for chunk in (_from_disk if url.startswith("file:") else _from_server)(url):
            stop_if_cancelled()
            yield chunk
    except FileNotFoundError as error:
        raise NotFound(f"{without_password(url)} does not exist.", f"Check {mirror.variable}, if it is set.") from error
    except OSError as error:
        cause: BaseException = error
        while cause.__context__ and type(cause) is not OSError:  # the libraries wrap it in several of their own
            cause = cause.__context__
        raise mirror.unreachable(url, cause) from error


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
