"""How the targets are grouped and headed in every kind of grid."""

from ..verdicts.results import Results, TargetEntry


def family(entry: TargetEntry) -> str:
    """What the targets under one heading share. Their columns then need only the version."""
    parts = [entry.runtime + entry.runtime_variant, entry.provider]
    parts += [f"cgroup {entry.cgroup}"] if entry.cgroup else []
    parts += [f"kubelet {entry.kubelet}"] if entry.kubelet else []
    parts += [f"runtime {entry.runtime_dir}"] if entry.runtime_dir else []
    parts += entry.settings.flags
    parts += [f"{key}={value}" for key, value in (entry.settings.config | entry.feature_gates).items()]
    return ", ".join(parts)


def _heading(results: Results, entry: TargetEntry) -> str:
    """A target that never started has no cgroup mode. It stays among its kin, if these agree on one."""
    if entry.measured:
        return family(entry)
    kin = [
        each for each in results.targets.values() if family(each.model_copy(update={"cgroup": None})) == family(entry)
    ]
    headings = {family(each) for each in kin if each.measured}
    return headings.pop() if len(headings) == 1 else family(entry)


def families(results: Results) -> dict[str, dict[str, str]]:
    """For each heading, the head of each target's column: its version, or its id where that is not enough."""
    found: dict[str, dict[str, str]] = {}
    for target, entry in results.targets.items():
        found.setdefault(_heading(results, entry), {})[target] = entry.kubernetes
    return {
        title: {target: head if list(heads.values()).count(head) == 1 else target for target, head in heads.items()}
        for title, heads in found.items()
    }


def runtimes(entry: TargetEntry) -> str:
    low = f", {entry.oci_runtime} {entry.oci_runtime_version}" if entry.oci_runtime else ""
    return f"{entry.runtime} {entry.runtime_version or ''}".strip() + low


FACTS = ("Target", "Kubelet", "Runtime", "cgroup", "Kernel", "Kubelet SHA-256")


def fact_rows(results: Results) -> list[list[str]]:
    """Under the heads `FACTS`, what was read from each node."""
    return [
        [
            target,
            entry.kubernetes if entry.measured else "never started",
            runtimes(entry),
            entry.cgroup or "",
            f"{entry.kernel} {entry.architecture}".strip(),
            entry.kubelet_sha256 or "",
        ]
        for target, entry in results.targets.items()
    ]
