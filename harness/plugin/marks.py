"""The marks by which a case says what it is and what it needs."""

MARKS = (
    "core: initlab: one of the cases behind the five reports",
    "lifecycle: initlab: a case behind a further report on init containers or sidecars",
    "conformance: initlab: a promise of the Kubernetes documentation",
    "exclusive: initlab: the case disturbs the node, and has it to itself",
    "kubelet(*flags, **config): initlab: the case needs a kubelet with these flags and configuration fields",
    "feature_gates(Name=True): initlab: the case needs these gates, and is skipped on a target that lacks one",
    "needs(feature): initlab: skip the case on targets without 'sidecars', 'cri-proxy' or 'device-plugin'",
    "takes(seconds): initlab: a number: about how long the case takes at most, so that long ones start first",
)
