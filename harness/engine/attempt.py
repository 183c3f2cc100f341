"""One cell from its lease to its verdict, in whichever process or thread runs its scenario."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import BaseModel

from ..clusters.feature_gates import not_as_needed
from ..errors import InitlabError, StagingError, Unsupported, explain
from ..kube.api import Api
from ..verdicts.judging import Judgement, Observation, judge
from . import evidence
from .plan import Plan
from .pool import Lease, wait_for_lease
from .stage import Stage

# It may return another, which can go on with the same pods as the next cell's.
Scenario = Callable[[Stage], "Scenario | None"]


class Assignment(BaseModel):
    """All that an attempt needs to know of its run. It is sent to each worker."""

    plan: Plan
    out: Path  # for drafts of its evidence
    leases: Path


class Outcome(BaseModel):
    seen: Observation
    judgement: Judgement


class Attempt:
    def __init__(self, assignment: Assignment, cell_id: str) -> None:
        self._assignment, self._id, self.cell = assignment, cell_id, assignment.plan.cells[cell_id]
        self._seen, self._lease = Observation(), Lease()
        self.stage: Stage | None = None
        self._sequel: Scenario | None = None

    def wait_for_cluster(self) -> None:
        if not self.cell.skip:
            self._lease = wait_for_lease(self._assignment.leases, self._id)

    def open(self, manifest_directories: Sequence[Path] = ()) -> Stage:
        if self.cell.skip:
            raise Unsupported(self.cell.skip)
        access, gates = self._lease.access, self.cell.feature_gates
        refused, target = self._lease.refused_gate, self.cell.target
        asked_by_case = refused in gates or (refused and self.cell.needs.settings and not target.settings)
        if asked_by_case and refused not in target.feature_gates:
            raise Unsupported(f"This target lacks a feature that the case needs. {self._lease.error}")
        if access is None:
            raise StagingError(self._lease.error)
        if self.cell.target.connection and gates:
            api = Api(access.kubeconfig, access.context)
            if reason := not_as_needed(api, access.placement.node_name, gates):
                raise Unsupported(reason)
        self.stage = Stage(access, self.cell, manifest_directories, self._assignment.plan.matrix.request.keep)
        return self.stage

    def clean(self, text: str) -> str:
        return self.stage.recorder.clean(text) if self.stage else text.encode(errors="backslashreplace").decode()

    def skip(self, reason: str) -> None:
        self._seen.skipped = self.clean(reason)

    def mishap(self, text: str) -> None:
        """The first is the one that counts: the others are likely to follow from it."""
        self._seen.error = self._seen.error or self.clean(text)

    def conclude(self) -> None:
        """The scenario has ended, one way or another. Its pods are still there."""
        stage, seen = self.stage, self._seen
        if stage is None:
            return
        seen.facts, seen.seconds, seen.namespace = stage.access.facts, stage.recorder.elapsed, stage.namespace.name
        seen.kubelet_config = stage.access.kubelet_config | self.cell.cluster_target.settings.config
        try:
            stage.require_alive()
        except StagingError as error:  # the likelier cause of whatever else went wrong
            seen.error, seen.node_broken = self.clean(str(error)), True
        try:
            if seen.error is None and seen.skipped is None:
                stage.conclude()
        except StagingError as error:
            self.mishap(str(error))
        if seen.skipped is None or stage.expect.checks or seen.error:
            evidence.collect(stage, self._assignment.out / self.cell.evidence)

    def close(self) -> None:
        if self.stage:
            self.stage.undo.close()

    def judge(self) -> Outcome:
        self._seen.checks = self.stage.expect.checks if self.stage else []
        judgement = judge(self.cell.case, self._seen, self._assignment.plan.matrix.known_bugs)
        return Outcome(seen=self._seen, judgement=judgement)

    def run(self, scenario: Scenario, after: "Attempt | None" = None) -> Outcome:
        """All the steps, for a scenario that is a plain function. pytest's protocol takes them one by one.

        If the scenario of the attempt `after` left a sequel, that runs in place of `scenario`.
        """

        def play() -> None:
            if after and after._sequel and after.stage:
                self.stage, after.stage = after.stage, None
                self.stage.expect.checks = []
                self._sequel = after._sequel(self.stage)
            else:
                self._sequel = scenario(self.open())

        def close_unless_continued() -> None:
            if not self._sequel or self.judge().judgement.observed != "right":
                self._sequel = None
                self.close()

        for step in (self.wait_for_cluster, play, self.conclude, close_unless_continued):
            try:
                step()
            except Unsupported as reason:
                self.skip(str(reason))
            except Exception as error:
                if self.stage and isinstance(error, InitlabError):
                    self._seen.error = self._seen.error or self.stage.recorder.clean_error(error)
                self.mishap(explain(error))
        return self.judge()
