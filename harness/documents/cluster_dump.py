"""`kubectl cluster-info dump` prints containers' logs between its lists of objects."""

import io
import json
import re
from collections.abc import Iterator

from .source_text import BLOCK

_START = "==== START logs for container "
_MARK = re.compile(r"(^==== START|==== END) logs for container .{0,600} ====", re.MULTILINE)


def without_logs(stream: io.BufferedReader) -> Iterator[bytes]:
    """As UTF-8, in blocks of whole lines. A log leaves its line breaks, so that refusals name the right line."""
    encoding = json.detect_encoding(stream.peek(4)[:4])
    # A log may hold any bytes. Those outside one go on as they are, to be refused.
    text, in_log = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline=""), False
    while block := text.read(BLOCK) + text.readline(BLOCK):
        if in_log or _START in block:
            kept = []
            for place, part in enumerate(_MARK.split(block)):
                if place % 2:
                    in_log = part.endswith("START")
                else:
                    kept.append("\n" * part.count("\n") if in_log else part)
            block = "".join(kept)
        yield block.encode(errors="surrogateescape")
