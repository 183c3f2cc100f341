"""An interrupt that lands in a finalizer still stops the command, quietly."""

import sys

import pytest

from support.command import run

FINALIZER = """
import signal, time, weakref
weakref.finalize(set(), signal.raise_signal, signal.{name})
time.sleep(20)
"""
COMMAND = "import signal, initlab.cli\nsignal.signal(signal.SIGINT, signal.{handler})\n{before}\ninitlab.cli.main()"


@pytest.mark.parametrize(("name", "handler"), [("SIGINT", "default_int_handler"), ("SIGTERM", "SIG_IGN")])
@pytest.mark.parametrize("inside", ["a command", "pytest"])
def test_it_stops_the_command(tmp_path, inside, name, handler):
    source = FINALIZER.format(name=name)
    (case := tmp_path / "case.py").write_text(source)
    before = f"initlab.cli.app = lambda: exec({source!r})" if inside == "a command" else ""
    script = COMMAND.format(handler=handler, before=before)

    ran = run([sys.executable, "-c", script, "run", case, "--provider=local", "--kube=1.34.3", "-n0"], cwd=tmp_path)

    assert "Traceback" not in ran.expect(130).text


def test_other_errors_in_finalizers_are_still_shown():
    script = "import weakref, initlab.interrupts as it; it.keep_interrupts(); weakref.finalize(set(), int, 'x')"

    run([sys.executable, "-c", script]).expect(0, "ValueError")
