"""Query a conda channel's index, as `python -m ... SUBDIR CACHE NAME...`, and print JSON.

The channel comes on standard input, as its address may hold a password.
It is a process of its own because py-rattler's threads can crash an interpreter that exits soon after a query.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

import rattler
from rattler.exceptions import GatewayError


def query(channel: str, subdir: str, cache: str, *names: str) -> dict[str, object]:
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


if __name__ == "__main__":
    print(json.dumps(query(input(), *sys.argv[1:])), flush=True)
    os._exit(0)
