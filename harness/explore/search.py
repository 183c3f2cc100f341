"""Carry out a search: keep the machine busy with batches and confirmations until the time is up."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from ..clusters.allowance import cores
from ..engine.attempt import Attempt, Outcome
from ..engine.evidence import as_yaml
from ..engine.open_run import OpenRun
from ..engine.plan import Cell, Matrix, Needs
from ..engine.run import Finished
from ..errors import InitlabError, StagingError, Unsupported
from ..target import Target
from ..verdicts.results import CaseEntry
from ..verdicts.rules import RULES
from ..waiting import cancelling, scaled
from . import case_files
from .agenda import Agenda
from .batch import Broken, run_alone, run_together
from .findings import CASES, FILE_NAME, Finding, Findings, Shows, Unconfirmed, finding_id, known_as
from .generator import Offer, schedules
from .pods import manifest_of
from .schedules import Schedule
from .shrinking import contains

_LOG = "schedules.txt"
_PODS_PER_NODE, _PODS_PER_CORE = 24, 40
# Before the end, in seconds and as a share of the whole: no new schedules, no more shrinking, and stop.
_SEARCH_ENDS, _SHRINKING_ENDS, _CLOSING = (200, 0.4), (110, 0.3), (12, 0.2)


@dataclass(frozen=True)
class Limits:
    seed: int
    seconds: float
    began: float  # by the monotonic clock
    most_faults: int
    schedules: int | None
    at_once: int | None


@dataclass(frozen=True)
class _Job:
    """The same work on every target."""

    cells: Sequence[Cell]
    futures: Sequence[Future[Any]]
    pods: int
    then: Callable[["_Job"], None]


def _run_batch(attempt: Attempt, batch: Sequence[Schedule]) -> list[Broken] | InitlabError:
    try:
        attempt.wait_for_cluster()
        try:
            return run_together(attempt.open(), batch)
        finally:
            attempt.close()
    except (StagingError, Unsupported) as error:
        return error


def _log_line(target: Target, schedule: Schedule, result: Broken) -> str:
    outcome = f"missed: {' '.join(result.split())}" if isinstance(result, str) else ", ".join(sorted(result)) or "ok"
    return f"{target.id}\t{schedule}\t{outcome}\n"


def _offer(targets: Sequence[Target], most_faults: int) -> Offer:
    def available(feature: str) -> bool:
        return not any(Cell(case="", target=each, needs=Needs(features=[feature])).skip for each in targets)

    return Offer(available("sidecars"), available("cri-proxy"), most_faults)


class _Search:
    def __init__(self, run: OpenRun, threads: ThreadPoolExecutor, limits: Limits, say: Callable[[str], None]) -> None:
        self._run, self._threads, self._limits, self._say = run, threads, limits, say
        self._targets = run.matrix.targets
        stream = islice(schedules(limits.seed, _offer(self._targets, limits.most_faults)), limits.schedules)
        self._agenda = Agenda(stream, [each.id for each in self._targets])
        self._jobs: list[_Job] = []
        self._confirming: dict[tuple[str, Schedule], str] = {}
        self._batches = 0
        self._log: list[str] = []
        self._doubts: dict[tuple[str, Schedule], Unconfirmed] = {}  # suspects that were run alone, and did not show
        self._shown: list[tuple[str, Schedule]] = []
        self.found = Findings(seed=limits.seed)

    def _before(self, end: tuple[float, float]) -> bool:
        seconds, share = end
        limits = self._limits
        return time.monotonic() < limits.began + limits.seconds - min(scaled(seconds), share * limits.seconds)

    def _start(
        self, case: str, pods: Sequence[Schedule], work: Callable[[Attempt], object], then: Callable[[_Job], None]
    ) -> None:
        needs = case_files.needs_of(pods).model_copy(update={"exclusive": True})
        cells = [Cell(case=case, target=target, needs=needs) for target in self._targets]
        futures = [self._threads.submit(work, self._run.begin(cell)) for cell in cells]
        self._jobs.append(_Job(cells, futures, len(pods), then))

    def _start_next(self) -> bool:
        count = len(self._targets)
        if self._jobs and (len(self._jobs) + 1) * count > self._run.most_clusters:
            return False
        alone = max(_PODS_PER_NODE, _PODS_PER_CORE * cores() // count)
        most_pods = self._limits.at_once or math.ceil(alone * self._run.share())
        room, shrinking = most_pods - sum(job.pods for job in self._jobs), self._before(_SHRINKING_ENDS)
        suspects = dict(self._agenda.suspects)
        if pair := self._agenda.to_confirm(hurry=not shrinking):
            self._confirming[pair], name = suspects[pair], finding_id(*pair)
            scenario = partial(run_alone, pair[1], pair[0], name)
            self._start(
                name.replace("-", "_"), [pair[1]], lambda each: each.run(scenario), partial(self._confirmed, *pair)
            )
            return True
        if room < min(most_pods, _PODS_PER_NODE) / 2:
            return False
        simpler, new = self._agenda.batch(
            min(room, _PODS_PER_NODE), searching=self._before(_SEARCH_ENDS), shrinking=shrinking
        )
        if batch := [*simpler, *new]:
            self._batches += 1
            self._start(
                f"batch-{self._batches}",
                batch,
                partial(_run_batch, batch=batch),
                partial(self._judged, batch, len(new)),
            )
        return bool(batch)

    def _judged(self, batch: Sequence[Schedule], new: int, job: _Job) -> None:
        judged = [True] * len(batch)
        for cell, future in zip(job.cells, job.futures, strict=True):
            results = future.result()
            if isinstance(results, Unsupported):
                self._say(
                    f"Leaving out pods that need {', '.join(cell.needs.feature_gates)}: {cell.target.id} lacks that."
                )
                self._agenda.lack(cell.needs.feature_gates)
            elif isinstance(results, InitlabError):
                self._say(f"A batch on {cell.target.id} does not count. {results}")
            missed = [str(results)] * len(batch) if isinstance(results, InitlabError) else results
            self._agenda.learn(cell.target.id, dict(zip(batch, missed, strict=True)))
            judged = [was and not isinstance(each, str) for was, each in zip(judged, missed, strict=True)]
            self.found.missed += (
                0 if isinstance(results, Unsupported) else sum(isinstance(each, str) for each in missed)
            )
            self._log += [_log_line(cell.target, *each) for each in zip(batch, missed, strict=True)]
        self.found.schedules += sum(judged[len(batch) - new :])
        if any(judged):
            self._run.output.replace_earlier()
        elapsed, open_count = time.monotonic() - self._limits.began, len(self._agenda.suspects) + len(self._confirming)
        self._say(
            f"[{elapsed // 60:2.0f}:{int(elapsed % 60):02}] schedules: {self.found.schedules}, "
            f"being shrunk or confirmed: {open_count}, findings: {len(self.found.findings)}"
        )

    def _confirmed(self, rule: str, schedule: Schedule, job: _Job) -> None:
        target = self._confirming.pop((rule, schedule))
        outcomes: list[Outcome] = [future.result() for future in job.futures]
        smallest, shows, bugs = self._agenda.is_smallest(schedule), dict[str, Shows](), {}
        for cell, outcome in zip(job.cells, outcomes, strict=True):
            broke = any(check.name == rule and not check.passed for check in outcome.seen.checks)
            shows[cell.target.id] = "unknown" if outcome.judgement.observed == "unknown" else "yes" if broke else "no"
            if shows[cell.target.id] == "yes":
                bugs[cell.target.id] = known_as(
                    rule, schedule, outcome.seen, self._run.matrix.known_bugs, smallest=smallest
                )
            else:
                self._agenda.refute(cell.target.id, rule, schedule)
        if not bugs:
            why = "its run alone gave an error" if "unknown" in shows.values() else "it did not show alone"
            self._doubts[rule, schedule] = Unconfirmed(violates=rule, schedule=str(schedule), target=target, why=why)
            return
        self._shown.append((rule, schedule))
        name, output = finding_id(rule, schedule), self._run.output
        case = f"{CASES}/{case_files.file_name(name)}"
        output.write(f"{CASES}/{name}.yaml", as_yaml([manifest_of(schedule, name)]))
        output.write(case, case_files.case_text(name, rule, schedule))
        entry = CaseEntry(
            story=case_files.story(rule, schedule),
            selector=str(output.directory / case),
            feature_gates=job.cells[0].needs.feature_gates,
        )
        self._run.store(entry, job.cells, outcomes, list(filter(None, bugs.values())), rule, also=list(RULES))
        bug = next(iter(bugs.values())) if all(bugs.values()) else None
        self.found.findings.append(
            Finding(
                id=name,
                violates=rule,
                bug=bug.id if bug else None,
                case=case,
                schedule=str(schedule),
                smallest=smallest,
                shows=shows,
            )
        )
        self._say(f"Found {name}: {f'the known bug {bug.id}' if bug else 'NEW'}")

    def _is_explained(self, rule: str, suspect: Schedule) -> bool:
        return any(rule == own and (contains(suspect, found) or contains(found, suspect)) for own, found in self._shown)

    def save(self) -> None:
        self.found.unconfirmed = [
            *(doubt for pair, doubt in self._doubts.items() if not self._is_explained(*pair)),
            *(
                Unconfirmed(violates=rule, schedule=str(schedule), target=target)
                for (rule, schedule), target in (self._confirming | self._agenda.suspects).items()
            ),
        ]
        self._run.output.write(FILE_NAME, self.found.model_dump_json(indent=1) + "\n")
        self._run.output.write(_LOG, "".join(self._log))

    def carry_out(self) -> None:
        while self._before(_CLOSING):
            while self._before(_CLOSING) and self._start_next():
                pass
            if not self._jobs:
                return
            wait([each for job in self._jobs for each in job.futures if not each.done()], 1, FIRST_COMPLETED)
            for job in [job for job in self._jobs if all(each.done() for each in job.futures)]:
                self._jobs.remove(job)
                for cell in job.cells:
                    self._run.end(cell)
                job.then(job)
                self.save()


def explore(matrix: Matrix, limits: Limits, say: Callable[[str], None]) -> tuple[Findings, Finished]:
    interrupted = False
    with closing(OpenRun(matrix, also_written=(FILE_NAME, _LOG))) as run, ThreadPoolExecutor(64) as threads:
        search = _Search(run, threads, limits, say)
        try:
            search.carry_out()
        except KeyboardInterrupt:
            interrupted = True
        finally:
            search.save()
            if search.found.unconfirmed:
                run.output.mark_incomplete()
            run.stop_clusters()
            with cancelling():
                threads.shutdown()
    return search.found, Finished(run.output.results, run.output.directory, "", interrupted)
