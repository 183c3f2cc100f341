"""What a pod's specification asks for when one of its containers exits."""

from .manifests import Json, containers_of


def _container(spec: Json, name: str) -> Json:
    return next((each for each in containers_of(spec) if each["name"] == name), {})


def _matches(rule: Json, exit_code: int) -> bool:
    codes = rule.get("exitCodes") or {}
    return (exit_code in (codes.get("values") or [])) == (codes.get("operator") == "In")


def restarts_all(spec: Json, name: str, exit_code: int | None) -> bool:
    """The first rule that matches decides. With an unknown exit code, any of them may have."""
    rules = _container(spec, name).get("restartPolicyRules") or []
    if exit_code is not None:
        rules = [rule for rule in rules if _matches(rule, exit_code)][:1]
    return any(rule.get("action") == "RestartAllContainers" for rule in rules)


def exit_decides(spec: Json, name: str) -> bool:
    """Whether what happens next depends on how the container ended, so that the kubelet needs it kept."""
    own = _container(spec, name)
    return (
        bool(own.get("restartPolicyRules")) or own.get("restartPolicy", spec.get("restartPolicy", "Always")) != "Always"
    )
