"""Worker processes. Each takes one job at a time, so a file that kills it fails alone."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager

import cv2

from lipcore.batch.attempt import Attempt, attempt
from lipcore.batch.work import Job, Work

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_STARTING = threading.Lock()


class Worker:
    """A process that starts with its first job, and again after it died.

    It is a pool of one: a shared pool that loses a process fails every job in it.
    """

    def __init__(self) -> None:
        self._pool: futures.ProcessPoolExecutor | None = None

    def submit(self, work: Work, job: Job, tag: str) -> futures.Future[Attempt]:
        """Start a job. If the process dies, the future raises ``BrokenExecutor``."""
        if self._pool:
            try:
                return self._pool.submit(_attempt_interruptibly, work, job, tag)
            except futures.BrokenExecutor:
                self.close()
        self._pool = futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _set_up)
        with _starting():
            return self._pool.submit(_attempt_interruptibly, work, job, tag)

    def close(self) -> None:
        """Wait for the present job, and end the process."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None


@contextmanager
def _starting() -> Iterator[None]:
    """The state in which a process is started, restored afterwards."""
    with _STARTING:
        limits = set(_THREAD_LIMITS) - set(os.environ)
        os.environ.update(dict.fromkeys(limits, "1"))
        # A Dask worker is a daemon, which may have no children lest they outlive it. Ours do not.
        this = multiprocessing.current_process()
        was_daemon, this.daemon = this.daemon, False
        try:
            yield
        finally:
            this.daemon = was_daemon
            for name in limits:
                del os.environ[name]


def _set_up() -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _attempt_interruptibly(work: Work, job: Job, tag: str) -> Attempt:
    """Ctrl-C ends a job cleanly, and leaves an idle worker to its pool."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return attempt(work, job, tag)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
