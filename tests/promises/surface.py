"""What programs can see of initlab. `python tests/promises/surface.py` prints it, for a release to be held to."""

import dataclasses
import inspect
import json
import re
import subprocess
import sys
import tempfile

import typer

import initlab
from initlab.cli import app
from initlab.engine.expectations import Expect
from initlab.history import ContainerStatus
from initlab.kube.applying import Apply
from initlab.kube.pods import Pod
from initlab.kube.snapshots import Snapshot
from initlab.kube.workloads import CronJob, Job, Workload
from initlab.node_ops.cri_proxy import CriProxy, Rule
from initlab.node_ops.runtime import Container
from initlab.node_ops.whole_node import WholeNode

# What a case holds, by the name that the docs give it. The classes themselves are private, and may move.
HANDLES = {
    "apply": Apply,
    "expect": Expect,
    "node": WholeNode,
    "pod": Pod,
    "workload": Workload,
    "job": Job,
    "cronjob": CronJob,
    "state": Snapshot,
    "container": ContainerStatus,
    "runtime container": Container,
    "proxy": CriProxy,
    "rule": Rule,
}
# The harness calls these itself, and no doc offers them.
INTERNAL = {"close", "require_faults_took_effect", "require_every_rule_hit", "service", "stop"}
INTERNAL |= {"before_fault", "after_fault", "wait_reported", "prompt_sync", "last_seen", "record", "ended_ids"}


def _parameters(function):
    return [
        str(each.replace(annotation=each.empty)) + " by keyword" * (each.kind is each.KEYWORD_ONLY)
        for each in list(inspect.signature(function).parameters.values())[1:]
    ]


def _members(kind):
    fields = [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    for name in sorted({*dir(kind), *fields} - INTERNAL):
        if not name.startswith("_") or (name == "__call__" and inspect.isfunction(kind.__call__)):
            member = getattr(kind, name, None)
            yield name, _parameters(member) if inspect.isfunction(member) else []


def _flags():
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        yield f"initlab {name}", [f"{'many' if each.nargs < 0 else 'one'}={each.required}" for each in arguments]
        for each in (each for each in command.params if each not in arguments):
            form = "switch" if each.is_flag else "repeated" if each.multiple else "value"
            yield from ((f"initlab {name} {flag}", [form, repr(each.default)]) for flag in each.opts)


def _pytest(*arguments):
    with tempfile.TemporaryDirectory() as empty:
        return subprocess.check_output([sys.executable, "-m", "pytest", "--initlab", *arguments], cwd=empty, text=True)


def surface():
    """Each name, with its parameters in order."""
    found = dict(_flags())
    found |= {f"initlab.{name}": [] for name in initlab.__all__}
    found["initlab.InitlabError"] = _parameters(initlab.InitlabError.__init__)
    found |= {f"{handle}.{name}": each for handle, kind in HANDLES.items() for name, each in _members(kind)}
    options = _pytest("--help").partition("\ninitlab:\n")[2].partition("\n\n")[0]
    found |= {f"pytest {flag}": [] for flag in re.findall(r"^  (--[\w-]+)", options, re.M)}
    found |= {f"mark {name}": [] for name in re.findall(r"^@pytest.mark.(\w+).*: initlab:", _pytest("--markers"), re.M)}
    return found | {
        f"fixture {name}": [] for name in re.findall(r"^(\w+) --.*\n +initlab:", _pytest("--fixtures"), re.M)
    }


if __name__ == "__main__":
    print("{\n" + ",\n".join(f" {json.dumps(name)}: {json.dumps(each)}" for name, each in surface().items()) + "\n}")
