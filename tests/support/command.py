"""Run the `initlab` command as a user would."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

INITLAB = [str(Path(sys.executable).with_name("initlab"))]

# No test may use the developer's own cluster or Docker engine, the real release downloads, or Docker Hub.
CLOSED_PORT = "http://127.0.0.1:1"
_SEALED = {"KUBECONFIG": os.devnull, "DOCKER_HOST": "unix:///nonexistent"}
_SEALED |= dict.fromkeys(("INITLAB_RELEASE_MIRROR", "INITLAB_DOCKER_HUB_MIRROR"), CLOSED_PORT)


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    def expect(self, status, *phrases):
        assert self.status == status, self.text
        for phrase in phrases:
            assert phrase in " ".join(self.text.split()), self.text
        return self


def environment(extra=None):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("PYTEST_", "SUDO_"))}
    return inherited | _SEALED | {"COLUMNS": "160"} | {key: str(value) for key, value in (extra or {}).items()}


def run(argv, *, env=None, cwd=None, stdin="", timeout=3600):
    argv = list(map(str, argv))
    done = subprocess.run(
        argv, env=environment(env), cwd=cwd, input=stdin, capture_output=True, text=True, timeout=timeout, check=False
    )
    return Ran(done.returncode, done.stdout, done.stderr)


def initlab(*arguments, prefix=(), **options):
    ran = run([*prefix, *INITLAB, *arguments], **options)
    assert "Traceback" not in ran.text, ran.text
    return ran


def results(directory):
    return json.loads((directory / "results.json").read_text())


def cells(directory):
    """The results of a run on one target, by case."""
    return {each["case"]: each for each in results(directory)["results"]}


def verdicts(directory):
    return {
        (each["case"], each["kubernetes"], each["runtime"]): each["verdict"] for each in results(directory)["results"]
    }
