"""A case's timeline as lines of text."""

from typing import Any


def _container(status: dict[str, Any]) -> str:
    exit_code = None if status["exit_code"] is None else f"exit {status['exit_code']}"
    restarts = f"restartCount {status['restarts']}" if status["restarts"] else None
    return " ".join(filter(None, (f"{status['name']}:", status["state"] or "-", status["reason"], exit_code, restarts)))


def timeline_text(timeline: dict[str, Any]) -> str:
    rows = []
    for event in timeline["events"]:
        text = event.get("text")
        if event["kind"] == "status":
            containers = "; ".join(map(_container, event["containers"]))
            text = f"STATUS {event['status']}, phase {event['phase']} [{containers}]"
        rows.append((event["time"], event["kind"].replace("fault", "FAULT"), event["pod"], text))
    for run in timeline["executions"]:
        name = f"{run['container']} ({run['id'][:8]})"
        if run["started"]:
            rows.append((run["started"], "runtime", run["pod"], f"{name} starts"))
        if run["finished"]:
            rows.append((run["finished"], "runtime", run["pod"], f"{name} exits with {run['exit_code']}"))
    return "".join(
        f"{moment - timeline['began']:7.2f} s  {kind:<7}  {f'{pod}: ' if pod else ''}{text}\n"
        for moment, kind, pod, text in sorted(rows)
    )
