"""What a pod's specification asks for when one of its containers exits."""

from .manifests import Json, containers_of


def _container(spec: Json, name: str) -> Json:
    return next((each for each in containers_of(spec) if each["name"] == name), {})


def _matches(rule: Json, exit_code: int) -> bool:
    codes = rule.get("exitCodes")
    if not (isinstance(codes, dict) and isinstance(codes.get("values") or [], list)):
        return False
    return (exit_code in (codes.get("values") or [])) == (codes.get("operator") == "In")


def _deciding(rules: object, exit_code: int | None) -> list[Json]:
    """The first rule that matches decides. With an unknown exit code, any of them may have."""
    sound = [rule for rule in rules if isinstance(rule, dict)] if isinstance(rules, list) else []
    return sound if exit_code is None else [rule for rule in sound if _matches(rule, exit_code)][:1]


def is_restarted(policy: str, rules: object, exit_code: int | None) -> bool:
    return bool(_deciding(rules, exit_code)) or policy == "Always" or (policy == "OnFailure" and exit_code != 0)


def restarts_all(spec: Json, name: str, exit_code: int | None) -> bool:
    rules = _deciding(_container(spec, name).get("restartPolicyRules"), exit_code)
    return any(rule.get("action") == "RestartAllContainers" for rule in rules)


def exit_decides(spec: Json, name: str) -> bool:
    """Whether what happens next depends on how the container ended, so that the kubelet needs it kept."""
    own = _container(spec, name)
    return (
        bool(own.get("restartPolicyRules")) or own.get("restartPolicy", spec.get("restartPolicy", "Always")) != "Always"
    )
