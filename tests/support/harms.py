"""Small applications whose truth is known: each is harmed by a repeated init container, and has a twin that is not.

The harmed one's init container adds a line to a file at each run, and something reads the count. The twin's writes the
line anew. Apart from that they are the same, so `check` can tell them apart only by the harm.
"""

import itertools
import random
from dataclasses import dataclass

from support.manifests import container, controller, service, spec, thing

IN_THE_POD = ("init-fails", "app-crashes", "app-unready", "app-killed")
ON_A_CLAIM = ("lost", "never-written", "doubled", "changed", "cut-short", "lost-by-app")
BEHIND_A_SERVICE = ("lost-there", "doubled-there", "changed-there")
KINDS_OF_HARM = (*IN_THE_POD, *ON_A_CLAIM, *BEHIND_A_SERVICE)

SERVERS, JOBS = ("Pod", "Deployment", "StatefulSet", "DaemonSet"), ("Job", "CronJob")
NEEDS_A_SERVER = ("app-unready", "app-killed", "lost", "changed", "cut-short")
RUNS = {"second run": "-eq 2", "every repeat": "-ge 2", "third run": "-ge 3"}
PROBES = {
    "quick probe": {"periodSeconds": 2},
    "default probe": {},
    "patient probe": {"periodSeconds": 5, "failureThreshold": 8},
    "late probe": {"periodSeconds": 3, "initialDelaySeconds": 35},
}
STORES = {"its own files": "/tmp", "an emptyDir": "/scratch", "a claim": "/data"}
LATE_SECONDS = 20

_BY_INIT = {
    "init-fails": "exit 3",
    "lost": "rm -f /data/orders/*.db",
    "never-written": "rm -rf /data/uploads/*",
    "doubled": "echo row >> /data/orders/rows",
    "changed": "echo OTHER > /data/orders/1.db",
    "cut-short": ": > /data/orders/1.db",
    "lost-there": "ask drop",
    "doubled-there": "ask insert",
    "changed-there": "ask update",
}
_QUERIES = {
    "insert": "echo row >> $ROWS",
    "insert-once": "grep -q row $ROWS || echo row >> $ROWS",
    "update": "echo other > $ROWS",
    "drop": "rm -f $ROWS",
}


@dataclass(frozen=True)
class Pair:
    harm: str
    kind: str
    run: str
    late: bool
    probe: str
    store: str
    busy: bool  # a sidecar writes beside the data, and the database keeps a heartbeat

    def __str__(self):
        traits = [self.harm, self.kind, self.run, "late" if self.late else "early"]
        traits += [self.probe] * (self.kind in SERVERS) + [self.store] * (self.harm in BEHIND_A_SERVICE)
        return ", ".join(traits + ["busy"] * self.busy)

    @property
    def status_when_harmed(self):
        """With no --assert, a write behind a Service cannot be judged."""
        return 3 if self.harm in BEHIND_A_SERVICE else 1

    def _database(self):
        directory = STORES[self.store]
        script = f"export ROWS={directory}/rows; mkdir -p /tmp/www/cgi-bin; cd /tmp/www/cgi-bin\n"
        for name, query in _QUERIES.items():
            delayed = f"(sleep 3; {query}) > /dev/null 2>&1 &" if self.late and name != "insert-once" else query
            script += f"cat > {name} <<'END'\n#!/bin/sh\n{delayed}\necho\nEND\n"
        script += f"while sleep 2; do date >> {directory}/heartbeat; done &\n" * self.busy
        app = container("db", f"{script}chmod +x *; exec httpd -f -h /tmp/www", "scratch", "data")
        pod = spec(app=app)
        pod["volumes"][0]["persistentVolumeClaim"]["claimName"] = "db"
        return [service("db"), controller("Deployment", "db", pod)]

    def objects(self, *, harmed):
        due = f"[ $(wc -l < /scratch/runs) {RUNS[self.run]} ]"
        wait = f"sleep {LATE_SECONDS}; " * self.late
        init = f"echo run {'>>' if harmed else '>'} /scratch/runs; mkdir -p /data/orders /data/uploads\n"
        init += "[ -e /data/orders/rows ] || echo row > /data/orders/rows\n"
        if self.harm in BEHIND_A_SERVICE:
            init += 'ask() { until wget -qO- -T 5 "http://db/cgi-bin/$1"; do sleep 1; done; }; ask insert-once\n'
        init += f"if {due}; then {_BY_INIT.get(self.harm, 'true')}; fi"
        by_app = {"app-crashes": "exit 4", "lost-by-app": "rm -rf /data/uploads/*"}.get(self.harm, "touch /tmp/sick")
        app = "[ -e /data/orders/1.db ] || echo order > /data/orders/1.db\n"
        app += f"if {due}; then {wait}{by_app}; fi" if self.harm not in _BY_INIT else "true"
        probe = {"exec": {"command": ["test", "!", "-e", "/tmp/sick"]}, "timeoutSeconds": 5, **PROBES[self.probe]}
        probes = {"livenessProbe" if self.harm == "app-killed" else "readinessProbe": probe}
        if self.kind in SERVERS:
            app = container("app", f"{app}; exec sleep 86400", "scratch", "data", **probes)
        else:
            app = container("app", app, "scratch", "data")
        metrics = "mkdir -p /data/orders; cd /data/orders; while date > m-$(date +%s); do date >> log; sleep 2; done"
        sidecars = [container("metrics", metrics, "data", restartPolicy="Always")] * (
            self.busy and self.harm in ON_A_CLAIM
        )
        pod = spec(*sidecars, container("init", init, "scratch", "data"), app=app)
        return [self._workload(pod), *(self._database() if self.harm in BEHIND_A_SERVICE else [])]

    def _workload(self, pod):
        if self.kind == "Pod":
            return thing("Pod", "shop", spec=pod)
        made = controller(self.kind, "shop", pod | ({"restartPolicy": "Never"} if self.kind in JOBS else {}))
        return (
            made | {"spec": {"schedule": "0 3 * * *", "jobTemplate": {"spec": made["spec"]}}}
            if self.kind == "CronJob"
            else made
        )


def pairs(seed, count):
    """The kinds of harm take turns, so each has come after thirteen pairs. Early and late alternate."""
    chance = random.Random(seed)
    harms = itertools.cycle(chance.sample(KINDS_OF_HARM, len(KINDS_OF_HARM)))
    for number, harm in enumerate(itertools.islice(harms, count)):
        kind = chance.choice(SERVERS if harm in NEEDS_A_SERVER else SERVERS + JOBS)
        traits = (chance.choice(list(choices)) for choices in (RUNS, PROBES, STORES))
        run, probe, store = traits
        run = "every repeat" if (harm, run) == ("init-fails", "second run") else run  # or its next try would succeed
        yield Pair(harm, kind, run, number % 2 == 1, probe, store, busy=chance.random() < 0.35)
