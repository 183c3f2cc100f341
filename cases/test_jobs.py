"""Jobs and CronJobs whose init container fails under `restartPolicy: Never`."""

import pytest

pytestmark = pytest.mark.core

# The Job controller waits 10 s after the first failed pod, 20 s after the second and 40 s after the third.
BEYOND_JOB_BACK_OFF = 120
# A tick comes each minute, and old CronJob controllers look every 10 s.
BEYOND_NEXT_TICK = 100


@pytest.mark.takes(60)
def test_cronjob_failed_init_fails_job(apply, expect):
    """A CronJob's failing init container fails its pods and then its Job, and the app never runs.

    Stack Overflow question 53314770: the asker saw PodInitializing for ever. In fact the pod had failed.
    Only its app container, which will never start, keeps that reason for waiting.
    """
    job = apply("cronjob-failing-init.yaml").first_job()
    job.wait_pod().wait_state("init", "terminated")

    expect.eventually("job-ends", lambda: job.outcome, job, within=BEYOND_JOB_BACK_OFF)
    job.settle()

    # A controller that gives up may delete a pod that it has just made.
    pods = [pod for pod in job.pods if not pod.deleted]
    expect("backoff-limit-exceeded", job.outcome == "BackoffLimitExceeded", job)
    expect("pods-failed", {pod.phase for pod in pods} == {"Failed"}, job)
    expect("status-names-the-init", {pod.status for pod in pods} == {"Init:Error"}, job)
    expect("app-never-ran", not any(pod.ever_started("app") for pod in job.pods), job)


@pytest.mark.takes(80)
def test_failed_job_does_not_block_cronjob(apply, expect):
    """Under `concurrencyPolicy: Forbid`, a Job that its init container failed does not block the next.

    The fear behind Stack Overflow question 53314770: a pod stuck in PodInitializing would count as
    running, and the CronJob would never run again.
    """
    cronjob = apply("cronjob-fails-at-once.yaml")
    first = cronjob.first_job().wait_finished()
    expect.staged(first.outcome == "BackoffLimitExceeded", f"a failed Job ({first})")

    expect.eventually("next-job-starts", lambda: len(cronjob.jobs) > 1, cronjob, within=BEYOND_NEXT_TICK)


@pytest.mark.takes(55)
def test_job_deadline_ends_stuck_init(apply, expect):
    """A Job's activeDeadlineSeconds ends it while its init container still hangs.

    The asker of Stack Overflow question 53314770 set a deadline as a safety net, and doubted that it
    covers init containers.
    """
    job = apply("job-stuck-init.yaml")
    pod = job.wait_pod().wait_state("init", "running")

    expect.eventually("job-ends", lambda: job.outcome, job, within=60)
    job.settle()

    expect("deadline-exceeded", job.outcome == "DeadlineExceeded", job)
    expect("app-never-ran", not pod.ever_started("app"), pod)


def test_unstarted_app_stays_waiting(apply, expect):
    """In a pod that its init container failed, the app that never ran stays `waiting`.

    The PodInitializing of Stack Overflow question 53314770 is the truth about that container. Some
    kubelets later called it terminated with exit code 137, as if it had run (Kubernetes issue 108733).
    """
    pod = apply("failing-init-never.yaml").wait_finished()

    pod.settle()

    expect("pod-failed", pod.phase == "Failed" and not pod.initialized, pod)
    expect("app-stays-waiting", pod.container("app").state == "waiting", pod)


@pytest.mark.takes(30)
def test_status_file_lets_app_decide(apply, expect):
    """An init container that always exits with 0 and leaves a status file lets the app decide.

    The workaround from Stack Overflow question 53314770: the failure then shows on the app container,
    where people look for it.
    """
    cronjobs = [apply("status-file-good.yaml"), apply("status-file-bad.yaml")]
    good, bad = [cronjob.first_job() for cronjob in cronjobs]

    worked, refused = good.wait_finished().wait_pod(), bad.wait_finished().wait_pod()

    expect("good-status-completes", good.outcome == "Complete" and worked.logs("app") == "work done\n", good)
    expect("bad-status-fails", bad.outcome == "BackoffLimitExceeded", bad)
    expect("app-tells-why", refused.logs("app") == "setup failed\n" and refused.status == "Error", refused)
