"""Print the matrix in matrix.toml. Needs only Python, so that a CI system can plan its jobs before it installs."""

import argparse
import json
import re
import tomllib
from pathlib import Path

MATRIX = tomllib.loads(Path(__file__).with_name("matrix.toml").read_text(encoding="utf-8"))

# Whether such a version exists is initlab's to say. Here it only has to be fit for the name of a job and an artifact.
_VERSION = re.compile(r"latest|[vV]?\d+\.\d+[\w.-]*")


def _minor(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def _typed_versions(text: str) -> list[str]:
    found = list(dict.fromkeys(text.replace(",", " ").split()))
    for each in found:
        if not _VERSION.fullmatch(each):
            raise argparse.ArgumentTypeError(f"{each!r} is not a Kubernetes version. Write it like 1.34.3 or latest.")
    return found


def jobs(providers: list[str], kube: list[str], cgroup: str) -> list[dict[str, str]]:
    oldest = _minor(MATRIX["oldest_for_cgroup_v2"]) if cgroup == "v2" else []
    return [
        {"name": f"{version}-{runtime}-{provider}", "kube": version, "runtime": runtime, "provider": provider}
        for provider in providers
        for runtime, listed in ({"containerd": kube} if kube else MATRIX["versions"][provider]).items()
        for version in listed
        if kube or _minor(version) >= oldest
    ]


def main() -> None:
    providers = list(MATRIX["versions"])
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    listing = commands.add_parser("versions", help="a provider's versions, as --kube takes them")
    listing.add_argument("--provider", choices=providers, default="local")
    listing.add_argument("--runtime", default="containerd")
    listing.add_argument("--newest", action="store_true", help="only the last of them")
    plan = commands.add_parser("jobs", help="a JSON list with one job for each target")
    plan.add_argument("--provider", choices=[*providers, "all"], default="all")
    plan.add_argument("--kube", type=_typed_versions, default=[], help="these versions on containerd instead")
    plan.add_argument("--cgroup", choices=["v1", "v2"], default="v2", help="of the machines that run the jobs")
    asked = parser.parse_args()
    if asked.command == "versions":
        if not (listed := MATRIX["versions"][asked.provider].get(asked.runtime)):
            parser.error(f"matrix.toml has no runtime {asked.runtime!r} for {asked.provider}")
        print(",".join(listed[-1:] if asked.newest else listed))
    else:
        print(json.dumps(jobs(providers if asked.provider == "all" else [asked.provider], asked.kube, asked.cgroup)))


if __name__ == "__main__":
    main()
