"""Replaces pytest's `unraisableexception` plugin, which makes a dropped Ctrl-C a warning. Workers load it too."""

from ..interrupts import keep_interrupts


def pytest_configure() -> None:
    keep_interrupts()
