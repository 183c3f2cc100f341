"""From the flags of a run to its targets, and from a target back to flags."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import yaml

from ..errors import StagingError, WrongCall
from ..request import Request, words
from ..supply import own_binaries
from ..target import KubeletSettings, Target
from ..verdicts.known_bugs import Bug
from .provider import Provider
from .providers import PROVIDERS, choose

_RUNTIMES = ("containerd", "docker")
_HEADLINE_BUG = "init-rerun-after-removal"


def _pairs(flag: str, items: Sequence[str], example: str) -> dict[str, Any]:
    found = {}
    for item in items:
        key, _, text = item.partition("=")
        try:
            found[key.strip()] = value = yaml.safe_load(text)
            json.dumps(value)
        except (yaml.YAMLError, TypeError):
            value = None
        if not key or value is None:
            raise WrongCall(f"{flag} cannot take {item!r}.", f"Write it like {example}.")
    return found


def _feature_gates(request: Request) -> dict[str, bool]:
    gates = _pairs("--feature-gates", words(request.feature_gates), "SidecarContainers=true")
    for name, value in gates.items():
        if not isinstance(value, bool):
            raise WrongCall(f"The feature gate {name} must be true or false, not {value!r}.")
    return gates


def _default_versions(provider: Provider, record: Sequence[Bug]) -> list[str]:
    offered = provider.offered()
    if not offered:
        raise StagingError("No Kubernetes version is on offer for this machine.", "Name one with --kube.")
    scopes = [scope for bug in record if bug.id == _HEADLINE_BUG for scope in bug.applies]
    buggy = [version for version in offered if any(scope.has_version(version) for scope in scopes)]
    return [*buggy[-1:], offered[-1]]


def targets(request: Request, record: Sequence[Bug], say: Callable[[str], None], *, to_run: bool) -> list[Target]:
    """Every pair of version and runtime that can exist. `to_run` also requires a machine that can run them."""
    runtimes = words(request.runtime) or ["containerd"]
    for unknown in set(runtimes) - set(_RUNTIMES):
        raise WrongCall(f"There is no runtime {unknown!r}.", f"Choose from {', '.join(_RUNTIMES)}.")
    if request.kube is not None and not words(request.kube):
        raise WrongCall("--kube names no version.", "Write it like --kube 1.20.3,1.34.")
    name, remark = choose(request.provider)
    provider = PROVIDERS[name]
    if to_run and (obstacle := provider.obstacle()):
        raise StagingError(obstacle)
    if remark:
        say(remark)
    plain = Target(
        version="",
        provider=name,
        settings=KubeletSettings(
            flags=tuple(request.kubelet_flag or ()),
            config=_pairs("--kubelet-config", request.kubelet_config or [], "singleProcessOOMKill=true"),
        ),
        feature_gates=_feature_gates(request),
    )
    wanted = [
        plain.model_copy(update=binaries | {"runtime": runtime})
        for binaries in _binaries(request, provider, record)
        for runtime in runtimes
    ]
    return _possible(wanted, provider, say)


def _binaries(request: Request, provider: Provider, record: Sequence[Bug]) -> list[dict[str, Any]]:
    """For each version, the fields of a target that say which programs it runs."""
    if request.kube_dir:
        if request.kube:
            raise WrongCall("--kube-dir brings its own version.", "Leave out --kube.")
        folder = Path(request.kube_dir).expanduser().resolve()
        version = own_binaries.folder_version(folder)
        kubelet = own_binaries.kubelet(Path(request.kubelet or folder / "kubelet"), version)
        return [{"version": version, "kube_dir": str(folder), "kubelet": kubelet}]
    if request.kubelet and not request.kube:
        raise WrongCall("--kubelet needs a control plane to join.", "Name its version with --kube.")
    versions = [provider.resolve(typed) for typed in words(request.kube)] or _default_versions(provider, record)
    return [
        {"version": each, "kubelet": own_binaries.kubelet(Path(request.kubelet), each) if request.kubelet else None}
        for each in dict.fromkeys(versions)
    ]


def _possible(wanted: Sequence[Target], provider: Provider, say: Callable[[str], None]) -> list[Target]:
    left_out: dict[tuple[str, str], list[str]] = {}
    for target in wanted:
        if reason := provider.impossible(target):
            left_out.setdefault((target.runtime, reason), []).append(target.version)
    lines = [f"{runtime} on {', '.join(versions)}: {why}." for (runtime, why), versions in left_out.items()]
    possible = [target for target in wanted if not provider.impossible(target)]
    if not possible:
        raise WrongCall(f"There can be no {lines[0]}", "Use --runtime containerd, or change --kube or --provider.")
    for line in lines:
        say(f"Leaving out {line}")
    return possible


def arguments(target: Target) -> list[str]:
    """The flags of `initlab run` that give this one target."""
    found = ["--kube-dir", target.kube_dir] if target.kube_dir else ["--kube", target.version]
    found += ["--runtime", target.runtime, "--provider", target.provider]
    if target.kubelet:
        found += ["--kubelet", target.kubelet.path]
    found += [f"--kubelet-flag={flag}" for flag in target.settings.flags]
    found += [f"--kubelet-config={key}={json.dumps(value)}" for key, value in target.settings.config.items()]
    return found + [f"--feature-gates={name}={json.dumps(on)}" for name, on in target.feature_gates.items()]
