"""kind's own node images, pinned by the digests in its release notes."""

import tomllib
from functools import cache
from pathlib import Path


@cache
def pinned() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


def official(version: str) -> str:
    return f"kindest/node:v{version}" + (f"@sha256:{pinned()[version]}" if version in pinned() else "")
