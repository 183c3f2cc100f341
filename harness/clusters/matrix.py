"""From the flags of a run to its targets, and from a target back to flags."""

import dataclasses
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from ..errors import StagingError, UsageError
from ..request import EXISTING, Request, flag_name, words
from ..runtimes import choosing
from ..supply import own_binaries, versions
from ..target import KubeletSettings, Target
from ..verdicts.known_bugs import Bug
from .provider import Provider
from .providers import PROVIDERS, choose

_ONLY_FOR: dict[str, Sequence[str]] = {
    **{each.name: ["existing"] for each in dataclasses.fields(Request) if each.metadata["panel"] == EXISTING},
    **dict.fromkeys(
        ("kube", "runtime", "kubelet", "kubelet_config", "kubelet_flag", "feature_gates", "node_memory"),
        ("local", "kind"),
    ),
    **dict.fromkeys(("kube_dir", "runtime_dir", "oci_runtime"), ("local",)),
    "node_image": ["kind"],
    "image": ["kind", "existing"],
}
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
            raise UsageError(f"{flag} cannot take {item!r}.", f"Write it like {example}.")
    return found


def _feature_gates(request: Request) -> dict[str, bool]:
    gates = _pairs("--feature-gates", words(request.feature_gates), "SidecarContainers=true")
    for name, value in gates.items():
        if not isinstance(value, bool):
            raise UsageError(f"The feature gate {name} must be true or false, not {value!r}.")
    return gates


def _node_memory(text: str) -> int:
    from kubernetes.utils.quantity import parse_quantity

    with suppress(ValueError, ArithmeticError):
        if 2**27 <= (size := int(parse_quantity(text.strip()))) < 2**60:
            return size
    raise UsageError(f"--node-memory cannot take {text!r}.", "Write it like 4Gi, and give at least 128Mi.")


def default_versions(provider: Provider, bug_list: Sequence[Bug]) -> list[str]:
    offered = provider.available()
    if not offered:
        raise StagingError("No Kubernetes version is available for this machine.", "Name one with --kube.")
    scopes = [scope for bug in bug_list if bug.id == _HEADLINE_BUG for scope in bug.applies]
    buggy = [version for version in offered if any(scope.has_version(version) for scope in scopes)]
    return [*buggy[-1:], offered[-1]]


def _require_fitting_flags(request: Request, provider: str) -> None:
    for name, providers in _ONLY_FOR.items():
        if getattr(request, name) and provider not in providers:
            raise UsageError(
                f"{flag_name(name)} does not go with the {provider} provider.",
                f"Leave it out, or use --provider {' or '.join(providers)}.",
            )
    if request.kube is not None and not words(request.kube):
        raise UsageError("--kube names no version.", "Write it like --kube 1.20.3,1.34.")
    if request.kubelet and not (request.kube or request.kube_dir or request.node_image):
        raise UsageError("--kubelet needs a control plane to join.", "Name its version with --kube.")


def targets(request: Request, bug_list: Sequence[Bug], say: Callable[[str], None], *, to_run: bool) -> list[Target]:
    """Every pair of version and runtime that can exist. `to_run` also requires a machine that can run them."""
    name, remark = choose(request.provider)
    provider = PROVIDERS[name]
    _require_fitting_flags(request, name)
    runtimes = choosing.choices(request)
    config = _pairs("--kubelet-config", request.kubelet_config or [], "singleProcessOOMKill=true")
    common: dict[str, Any] = {
        "settings": KubeletSettings(flags=tuple(request.kubelet_flag or ()), config=config),
        "feature_gates": _feature_gates(request),
        "image": request.image,
        "node_memory": _node_memory(request.node_memory) if request.node_memory else None,
    }
    if to_run and (obstacle := provider.obstacle()):
        raise StagingError(obstacle)
    if remark:
        say(remark)
    named_otherwise = request.kube_dir or request.node_image or name == "existing"
    typed = words(request.kube) or ([] if named_otherwise else default_versions(provider, bug_list))
    for remark in filter(None, map(versions.vendor_remark, typed)):
        say(remark)
    wanted = []
    for target in provider.targets(request, typed, say):
        if request.kubelet:
            common["kubelet"] = own_binaries.kubelet(Path(request.kubelet), target.version)
        wanted += [target.model_copy(update=common | runtime) for runtime in runtimes]
    return _possible(wanted, provider, say)


def _possible(wanted: Sequence[Target], provider: Provider, say: Callable[[str], None]) -> list[Target]:
    left_out: dict[tuple[str, str], dict[str, None]] = {}
    for target in wanted:
        if reason := provider.impossible(target):
            left_out.setdefault((target.runtime_choice, reason), {})[target.version] = None
    lines = [f"{runtime} on {', '.join(kubes)}: {why}." for (runtime, why), kubes in left_out.items()]
    possible = [target for target in wanted if not provider.impossible(target)]
    if not possible:
        raise UsageError(f"There can be no {lines[0]}", "Use --runtime containerd, or another --kube.")
    for line in lines:
        say(f"Leaving out {line}")
    return possible


def arguments(target: Target) -> list[str]:
    """The flags of `initlab run` that give this one target."""
    named: dict[str, object] = {"provider": target.provider, "image": target.image, "node_memory": target.node_memory}
    found = []
    if way := target.connection:
        named |= way.model_dump(exclude={"node_access", "namespace_labels"})
        found += [] if way.node_access else ["--no-node-access"]
        found += [f"--namespace-label={key}={value}" for key, value in way.namespace_labels.items()]
    else:
        named |= {"kube_dir": target.kube_dir} if target.kube_dir else {"kube": target.version}
        named |= {"runtime": target.runtime_choice, "node_image": target.node_image}
        named |= target.model_dump(include={"oci_runtime"}, exclude_defaults=True)
        named |= {"runtime_dir": target.runtime_dir.path} if target.runtime_dir else {}
        named |= {"kubelet": target.kubelet.path} if target.kubelet else {}
    found += [f"{flag_name(name)}={value}" for name, value in named.items() if value]
    found += [f"--kubelet-flag={flag}" for flag in target.settings.flags]
    found += [f"--kubelet-config={key}={json.dumps(value)}" for key, value in target.settings.config.items()]
    return found + [f"--feature-gates={name}={json.dumps(on)}" for name, on in target.feature_gates.items()]
