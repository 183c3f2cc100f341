"""The files of an export: manifests, steps, and the text for Kubernetes' bug form."""

from pathlib import Path

import jinja2
import yaml

from ..engine.evidence import as_yaml
from ..reports.evidence import Evidence
from ..reports.markdown import fenced, plain
from ..reports.messages import printable
from ..reports.timeline_text import timeline_text
from ..verdicts.results import Result, Results
from .script import NAMESPACE, Script

STEPS, ISSUE = "steps.sh", "issue.md"

_MOST_TIMELINE_LINES = 150

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    trim_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)
_templates.filters |= {"plain": plain, "fenced": fenced}


def _needs(results: Results, result: Result) -> list[str]:
    case, target = results.cases[result.case], results.targets[result.target]
    settings, gates = target.settings | case.settings, case.feature_gates | target.feature_gates
    return [
        *(f"the feature gate {name}={str(on).lower()}" for name, on in gates.items()),
        *(f"the kubelet flag {flag}" for flag in settings.flags),
        *(f"the kubelet setting {key}={value}" for key, value in settings.config.items()),
    ]


def files_of(results: Results, result: Result, directory: Path) -> tuple[dict[str, str], list[str]]:
    """Each file's text by its name, and the steps that cannot be done by hand."""
    history = Evidence(directory, result).history()
    applied = yaml.safe_load_all((directory / str(result.evidence) / "manifest.yaml").read_bytes())
    script = Script(history, list(applied))
    files = {name: as_yaml([manifest]) for name, manifest in script.manifests.items()}
    files[STEPS] = _templates.get_template("steps.sh.jinja").render(namespace=NAMESPACE, steps="\n".join(script.lines))
    issue = _templates.get_template("issue.md.jinja").render(
        failed=[check for check in result.checks if not check.passed],
        story=results.cases[result.case].story.split("\n\n"),
        needs=_needs(results, result),
        not_by_hand=script.not_by_hand,
        files=files,
        bugs=[results.bugs[name] for name in result.bugs],
        timeline="\n".join(timeline_text(history).splitlines()[:_MOST_TIMELINE_LINES]),
        target=results.targets[result.target],
        version=results.initlab,
    )
    return files | {ISSUE: printable(issue)}, script.not_by_hand
