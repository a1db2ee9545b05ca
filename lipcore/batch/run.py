"""Run jobs on local processes or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import ExitStack, closing
from typing import Protocol

from lipcore import errors
from lipcore.batch.attempt import Attempt, failure
from lipcore.batch.work import Job, Work
from lipcore.batch.workers import Worker


class Lane(Protocol):
    """Is given one job at a time."""

    def submit(self, work: Work, job: Job, tag: str) -> futures.Future[Attempt]: ...


def lanes(
    stack: ExitStack, workers: int, scheduler: str | None, say: Callable[[str], object]
) -> Sequence[Lane]:
    """The places where jobs run, until ``stack`` closes."""
    if scheduler is None:
        return [stack.enter_context(closing(Worker())) for _ in range(workers)]
    from lipcore.batch.cluster import Cluster

    cluster = stack.enter_context(closing(Cluster(scheduler, say)))
    return [cluster] * cluster.capacity()


def run(
    work: Work, jobs: Sequence[Job], lanes: Sequence[Lane], tag: str
) -> Iterator[tuple[Job, Attempt]]:
    """Do the jobs, yielding each as it ends. A job that fails or kills its worker fails alone."""
    waiting = iter(jobs)
    running: dict[futures.Future[Attempt], tuple[Job, Lane]] = {}

    def start(lane: Lane) -> None:
        if job := next(waiting, None):
            running[lane.submit(work, job, tag)] = job, lane

    for lane in lanes:
        start(lane)
    while running:
        for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
            job, lane = running.pop(future)
            start(lane)
            yield job, _attempt_of(job, future)


def _attempt_of(job: Job, future: futures.Future[Attempt]) -> Attempt:
    try:
        return future.result()
    except futures.BrokenExecutor:
        return failure(job, "its worker died, from a crash or for lack of memory")
    except Exception as error:
        return failure(job, f"the cluster could not run it ({errors.one_line(error)})")
