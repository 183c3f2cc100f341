"""The process that owns one node, run as `python -m ... DIRECTORY` in a session of its own.

It tears the node down when its standard input closes, which happens however the owner ends, `kill -9`
included. If the supervisor itself is killed, the kernel kills the node, and the next start removes the
cgroups that `cgroups.json` lists.
"""

import json
import os
import shutil
import signal
import socket
import sys
from pathlib import Path

from . import cgroups, relay
from .boot import boot
from .syscalls import NEW_NET, NEW_PID, die_with_parent, setns, unshare

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def _start_node(home: Path, groups: dict[str, Path]) -> int:
    plan = json.loads((home / "node.json").read_bytes())
    cgroups.limit_memory(groups, plan["memory"])
    with Path("/proc/self/ns/pid").open() as own_pids:
        unshare(NEW_NET | NEW_PID)
        failures, report = os.pipe()
        if (pid := os.fork()) == 0:
            try:
                os.close(failures)
                die_with_parent()
                os.write(report, b" ")  # fails if the parent died before the line above
                nothing = os.open(os.devnull, os.O_RDWR)
                os.dup2(nothing, 0)
                os.dup2(nothing, 1)
                boot(home, plan["layers"], plan["binaries"], groups)
            except BaseException as error:
                os.write(report, str(error).encode())
            finally:
                os._exit(1)
        setns(own_pids.fileno())  # or this process could start no thread
    os.close(report)
    with os.fdopen(failures) as pipe:
        if failure := pipe.read().strip():
            raise OSError(failure)
    return pid


def supervise(home: Path) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: sys.exit())
    groups = cgroups.planned(f"initlab-{home.name}")
    try:
        (home / "cgroups.json").write_text(json.dumps([str(group) for group in groups.values()]))
        cgroups.create(groups)
        listener = socket.create_server(("127.0.0.1", 0))
        pid = _start_node(home, groups)
        relay.serve(listener)
        print(json.dumps({"pid": pid, "port": listener.getsockname()[1]}), flush=True)
        sys.stdin.read()
    except OSError as error:
        print(json.dumps({"error": str(error)}), flush=True)
    finally:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        cgroups.destroy(list(groups.values()))
        shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    supervise(Path(sys.argv[1]))
