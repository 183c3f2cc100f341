"""A finding as the text of a case."""

import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

import jinja2

from ..engine.plan import Needs
from ..verdicts.rules import RULES
from .schedules import Schedule
from .steps import Call, Step, script_of

_TEMPLATE = Path(__file__).with_name("templates") / "case.py.jinja"


def needs_of(schedules: Iterable[Schedule]) -> Needs:
    features, gates, exclusive = set(), set(), False
    for schedule in schedules:
        setting = script_of(schedule).setting
        features |= {name for name, used in (("sidecars", schedule.has_sidecars), ("cri-proxy", setting.proxy)) if used}
        gates |= {*setting.feature_gates}
        exclusive |= setting.proxy or bool(setting.outages)
    return Needs(exclusive=exclusive, features=sorted(features), feature_gates=dict.fromkeys(sorted(gates), True))


def story(rule: str, schedule: Schedule) -> str:
    return f"{RULES[rule].says}\n\n{textwrap.fill(str(schedule), 110)}\n\n{RULES[rule].source}"


def _lines(steps: Iterable[Step]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Call):
            yield str(step)
        elif step.body:
            yield "with node.kubelet_down():"
            yield from (f"    {call}" for call in step.body)
        else:
            yield f"node.{step.method}()"


def case_text(name: str, rule: str, schedule: Schedule) -> str:
    script = script_of(schedule)
    template: jinja2.Template = jinja2.Template(_TEMPLATE.read_text(), trim_blocks=True, keep_trailing_newline=True)
    return template.render(
        name=name,
        needs=needs_of([schedule]),
        story=story(rule, schedule),
        faults=["proxy = node.cri_proxy()"] * script.setting.proxy + list(_lines(script.faults)),
        checks=script.checks([rule]),
    )


def file_name(name: str) -> str:
    """Of the case for the finding with this id."""
    return f"test_{name.replace('-', '_')}.py"
