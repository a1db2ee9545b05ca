"""Run jobs on local processes or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import ExitStack

import cv2

from lipcore import errors, files
from lipcore.batch.jobs import Job, Work
from lipcore.batch.record import Outcome, Record

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def run(
    work: Work, jobs: list[Job], record: Record, workers: int, scheduler: str | None
) -> Iterator[tuple[Job, Outcome]]:
    """Do the jobs, yielding each as it ends. A job that fails or kills its worker fails alone."""
    files.remove_leftovers(path for job in jobs for path in job.outputs.values())
    with ExitStack() as stack:
        lanes = (
            _cluster(stack, scheduler) if scheduler else _processes(stack, min(workers, len(jobs)))
        )
        waiting = iter(jobs)
        running: dict[futures.Future[Outcome], tuple[Job, str, _Lane]] = {}

        def start(lane: _Lane) -> None:
            if job := next(waiting, None):
                fingerprint = record.fingerprint(job)
                record.note(
                    job, fingerprint, Outcome("pending")
                )  # its old outputs are no longer vouched for
                running[lane(work, job)] = job, fingerprint, lane

        for lane in lanes:
            start(lane)
        while running:
            for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                job, fingerprint, lane = running.pop(future)
                start(lane)
                died = future.cancelled() or future.exception()
                outcome = (
                    Outcome("failed", None, f"{job.source}: its worker died")
                    if died
                    else future.result()
                )
                record.note(job, fingerprint, outcome)
                yield job, outcome


def attempt(work: Work, job: Job) -> Outcome:
    """Do one job."""
    try:
        return Outcome("ok", round(work(job.source, job.outputs, lambda done: None), 4))
    except Exception as error:
        status = "broken" if isinstance(error, errors.BrokenVideoError) else "failed"
        return Outcome(status, None, errors.one_line(error))


_Lane = Callable[[Work, Job], futures.Future[Outcome]]
"""Takes one job at a time."""


def _processes(stack: ExitStack, count: int) -> Iterable[_Lane]:
    """A pool of one for each lane: a shared pool that loses a worker fails every job in it."""
    for name in set(_THREAD_LIMITS) - set(os.environ):  # workers read these as they start
        os.environ[name] = "1"
        stack.callback(os.environ.pop, name)

    def lane() -> _Lane:
        def new_pool() -> futures.ProcessPoolExecutor:
            pool = futures.ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), _start_worker
            )
            stack.callback(pool.shutdown, cancel_futures=True)
            return pool

        pool = new_pool()

        def submit(work: Work, job: Job) -> futures.Future[Outcome]:
            nonlocal pool
            try:
                return pool.submit(_attempt_interruptibly, work, job)
            except futures.BrokenExecutor:
                pool = new_pool()
                return pool.submit(_attempt_interruptibly, work, job)

        return submit

    return [lane() for _ in range(count)]


def _start_worker() -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _attempt_interruptibly(work: Work, job: Job) -> Outcome:
    """Ctrl-C ends a job cleanly, and leaves an idle worker to its pool."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return attempt(work, job)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _cluster(stack: ExitStack, address: str) -> Iterable[_Lane]:
    from distributed import Client

    client = stack.enter_context(Client(address, set_as_default=False))
    client.wait_for_workers(1)
    executor = client.get_executor(pure=False)
    threads = sum(client.nthreads().values())
    return [lambda work, job: executor.submit(attempt, work, job)] * (4 * threads)
