"""Make one call to py-rattler. Run as `python -m ...`, with the call and the answer as JSON on the standard streams.

It is a process of its own because py-rattler's threads can crash an interpreter that exits soon after a call,
and because Ctrl-C cannot end a call.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

import rattler
from rattler.exceptions import GatewayError
from rattler.package_streaming import extract


def index(channel: str, subdir: str, cache: str, *names: str) -> dict[str, object]:
    gateway = rattler.Gateway(cache_dir=Path(cache))
    try:
        answer = asyncio.run(gateway.query([channel], [rattler.Subdir(subdir)], names, recursive=False))
    except GatewayError as error:
        return {"error": str(error).strip().splitlines()[-1].strip().removeprefix("Caused by: ")}
    found: dict[str, dict[str, object]] = {}
    for record in sorted((each for records in answer for each in records), key=lambda each: each.build_number):
        if record.sha256 and record.size:
            package = f"{subdir}/{record.file_name}", record.sha256.hex(), record.size
            found.setdefault(str(record.version), {})[record.name.normalized] = package
    return {"packages": found}


def unpack(archive: str, into: str) -> dict[str, object]:
    try:
        extract(Path(archive), Path(into))
    except Exception as error:  # py-rattler's classes have no common base
        return {"error": str(error)}
    return {}


if __name__ == "__main__":
    name, *arguments = json.load(sys.stdin)
    print(json.dumps((index if name == "index" else unpack)(*arguments)), flush=True)
    os._exit(0)
