"""Handles on the objects that own pods."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Self

from ..waiting import holds
from .api import Json
from .last_fault import LastFault
from .namespace import Namespace
from .pods import Pod
from .snapshots import Snapshot
from .sync_proof import annotate, canary_job

# These objects are polled, not watched. Their controllers take seconds, so this is often enough.
_POLL_SECONDS = 0.5


def _owned_by(uid: str, item: Json) -> bool:
    return any(owner["uid"] == uid for owner in item["metadata"].get("ownerReferences", []))


class Workload:
    """Any applied object but a pod."""

    def __init__(self, namespace: Namespace, created: Json) -> None:
        self._namespace, self._created = namespace, created
        self.name: str = created["metadata"]["name"]
        self._uid: str = created["metadata"]["uid"]
        self._path = f"{namespace.collection(created)}/{self.name}"
        self._settled = namespace.settled_faults.setdefault(self._uid, {})

    def _faults(self) -> dict[str, LastFault]:
        faults = self._namespace.last_faults
        return {pod.uid: faults[pod.uid] for pod in self.pods if pod.uid in faults} if faults else {}

    def get(self) -> Json:
        """After a fault on one of its pods, this waits until its controller has had a turn."""
        if any(fault is not self._settled.get(uid) for uid, fault in self._faults().items()):
            self.settle()
        return self._namespace.api.get(self._path)

    @property
    def pods(self) -> list[Pod]:
        """Every pod that it has had, oldest first."""
        wanted = self._created.get("spec", {}).get("selector", {}).get("matchLabels", {})
        return [
            Pod(self._namespace, uid)
            for uid, each in self._namespace.recorder.latest.items()
            if _owned_by(self._uid, each.object)
            or (wanted and wanted.items() <= each.object["metadata"].get("labels", {}).items())
        ]

    @property
    def snapshots(self) -> list[Snapshot]:
        return [pod.last_seen for pod in self.pods]

    def wait_pod(self) -> Pod:
        return self._namespace.wait(lambda: self.pods, f"{self.name} to make a pod")[0]

    def wait_for(self, condition: Callable[[], object], what: str, timeout: float = 120) -> Self:
        with self._namespace.recorder.step(f"wait for {what}"):
            self._namespace.wait(lambda: holds(condition(), f"The wait for {what}"), what, timeout, _POLL_SECONDS)
        return self

    def prompt_sync(self) -> bool:
        for pod in self.pods:
            pod.prompt_sync()
        annotate(self._namespace, self._path)
        return True

    def settle(self) -> Self:
        """Prove that the kubelet has synced its live pods, and that its controller has had its turn since.

        The annotation also spares old Job controllers a race in which they lose the timer of a deadline
        (Kubernetes issue 107226). That has nothing to do with init containers, and would make verdicts flip.
        """
        self._settled.update(self._faults())
        for pod in self.pods:
            if not (pod.last_seen.finished or pod.deleted):
                pod.settle()
        with self._namespace.recorder.step("prove that the controller manager has had its turn"):
            annotate(self._namespace, self._path)
            job = self._start_canary()
            self._namespace.wait(
                lambda: job.outcome == "Complete", "the controller manager to run a canary Job", every=_POLL_SECONDS
            )
        return self

    def _start_canary(self) -> "Job":
        return Job(self._namespace, self._namespace.create(canary_job()))

    def __str__(self) -> str:
        pods = ", ".join(f"{pod.name} ({pod.phase}, STATUS {pod.status})" for pod in self.pods)
        return f"{self._created['kind']} {self.name} has {pods or 'no pod'}"


class Job(Workload):
    @property
    def outcome(self) -> str | None:
        """`Complete`, the reason for failing, such as `BackoffLimitExceeded`, or `None` while it runs."""
        for each in self.get()["status"].get("conditions", []):
            if each["status"] == "True" and each["type"] in ("Complete", "Failed"):
                return str(each["reason"] if each["type"] == "Failed" else "Complete")
        return None

    def wait_finished(self) -> Self:
        with self._namespace.recorder.step(f"wait for Job {self.name} to end"):
            self._namespace.wait(lambda: self.outcome, lambda: f"the Job to end ({self})", 180, _POLL_SECONDS)
        return self

    def __str__(self) -> str:
        return f"{super().__str__()}; outcome {self.outcome or 'open'}"


class CronJob(Workload):
    @property
    def jobs(self) -> list[Job]:
        listing = self._namespace.api.get(f"/apis/batch/v1/namespaces/{self._namespace.name}/jobs")
        own = [each | {"apiVersion": "batch/v1", "kind": "Job"} for each in listing["items"]]
        return [Job(self._namespace, each) for each in own if _owned_by(self._uid, each)]

    @property
    def pods(self) -> list[Pod]:
        return [pod for job in self.jobs for pod in job.pods]

    def first_job(self) -> Job:
        """Have the real controller start a Job now, by showing it that it has missed a tick."""
        with self._namespace.recorder.step(f"wait for CronJob {self.name} to start a Job"):
            created = datetime.fromisoformat(self._created["metadata"]["creationTimestamp"]).astimezone(UTC)
            past = (created - timedelta(minutes=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
            self._namespace.api.request("PATCH", f"{self._path}/status", {"status": {"lastScheduleTime": past}})
            return self._namespace.wait(
                lambda: self.jobs, "the controller manager to start a Job", every=_POLL_SECONDS
            )[0]

    def _start_canary(self) -> Job:
        """CronJobs have a controller of their own, so the canary comes through that one."""
        job = canary_job()
        spec = {"schedule": "* * * * *", "jobTemplate": {"spec": job["spec"]}}
        canary = CronJob(self._namespace, self._namespace.create(job | {"kind": "CronJob", "spec": spec}))
        started = canary.first_job()
        self._namespace.api.request("PATCH", canary._path, {"spec": {"suspend": True}})
        return started

    def __str__(self) -> str:
        jobs = ", ".join(f"{job.name} ({job.outcome or 'running'})" for job in self.jobs)
        return f"CronJob {self.name} has {jobs or 'no Job'}"
