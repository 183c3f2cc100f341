"""The part of a kubelet's log that tells what it made of a fault."""

import re
from typing import NamedTuple

from ..history import History

_HEADER = re.compile(r"^[IWEF]\d{4} (\d\d):(\d\d):(\d\d\.\d+) ", re.MULTILINE)
_DAY, _ZONE_STEP = 86_400, 900


class LogPart(NamedTuple):
    text: str
    from_fault: bool  # or else from the start
    later_entries: int  # that did not fit


def _entries(log: str, began: float) -> list[tuple[float, str]]:
    """Each with its time. A header has no year and no time zone, so the first is taken to be near `began`."""
    headers = list(_HEADER.finditer(log))
    clock = [int(each[1]) * 3600 + int(each[2]) * 60 + float(each[3]) - began for each in headers]
    zone = round(clock[0] / _ZONE_STEP) * _ZONE_STEP if clock else 0
    ends = [*(each.start() for each in headers[1:]), len(log)]
    return [
        (began + (time - zone + _DAY / 2) % _DAY - _DAY / 2, log[header.start() : end])
        for time, header, end in zip(clock, headers, ends, strict=False)
    ]


def since_fault(log: str, history: History, most: int) -> LogPart:
    """Whole entries, up to `most` characters but at least one. A log in another format is taken line by line."""
    timed = _entries(log, history.began)
    fault = min((each.time for each in history.faults), default=None)
    after = [text for time, text in timed if fault is not None and time >= fault]
    entries = after or [text for _, text in timed] or log.splitlines(keepends=True)
    count = size = 0
    for entry in entries:
        if count and size + len(entry) > most:
            break
        count, size = count + 1, size + len(entry)
    return LogPart("".join(entries[:count]), bool(after), len(entries) - count)
