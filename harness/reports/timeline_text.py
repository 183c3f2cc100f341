"""A history as lines of text."""

from ..history import ContainerStatus, History, Note
from .messages import printable


def _container(status: ContainerStatus) -> str:
    exit_code = None if status.exit_code is None else f"exit {status.exit_code}"
    restarts = f"restartCount {status.restarts}" if status.restarts else None
    return " ".join(filter(None, (f"{status.name}:", status.state or "-", status.reason, exit_code, restarts)))


def timeline_text(history: History) -> str:
    rows = []
    for event in history.events:
        if isinstance(event, Note):
            text = event.text
        else:
            text = f"STATUS {event.status}, phase {event.phase} [{'; '.join(map(_container, event.containers))}]"
        rows.append((event.time, event.kind.replace("fault", "FAULT"), event.pod, text))
    for run in history.executions:
        name = f"{run.container} ({run.id[:8]})"
        if run.started:
            rows.append((run.started, "runtime", run.pod, f"{name} starts"))
        if run.finished:  # a runtime may note the start only after a short container has ended
            rows.append((max(run.finished, run.started or 0), "runtime", run.pod, f"{name} exits with {run.exit_code}"))
    return "".join(
        printable(f"{moment - history.began:7.2f} s  {kind:<7}  {f'{pod}: ' if pod else ''}{text}\n")
        for moment, kind, pod, text in sorted(rows, key=lambda row: row[0])
    )
