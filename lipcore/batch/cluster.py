"""Jobs on a Dask cluster. Needs the ``cluster`` extra."""

import pkgutil
from collections import defaultdict
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from functools import partial
from importlib.metadata import version

from distributed import Client

from lipcore.batch.attempt import Attempt
from lipcore.batch.work import Job, Work
from lipcore.batch.workers import Worker
from lipcore.errors import InputError

_JOBS_PER_THREAD = 4  # some are queued, so that no thread waits for the client
_VERSION = "lipcore:__version__"

_idle: dict[str, list[Worker]] = defaultdict(list)
"""On a Dask worker: the processes of each run that have no job now."""


class Cluster:
    """A connection to a scheduler that, like all of its workers, has this version of lipcore."""

    def __init__(self, address: str, say: Callable[[str], object]) -> None:
        self._client = client = Client(address, set_as_default=False)
        self._tags: set[str] = set()
        try:
            # The question uses only the standard library, so anyone can answer it.
            ask = partial(client.run_on_scheduler, pkgutil.resolve_name, _VERSION)
            _check(f"the Dask scheduler at {address}", ask)
            if not client.nthreads():
                say(f"waiting for a worker to join {address}")
                client.wait_for_workers(1)
            answers = client.run(pkgutil.resolve_name, _VERSION, on_error="return")
            for worker, answer in answers.items():
                _check(f"the Dask worker at {worker}", partial(_returned, answer))
        except BaseException:
            client.close()
            raise
        self._executor = client.get_executor(pure=False)

    def capacity(self) -> int:
        """How many jobs to have under way."""
        return _JOBS_PER_THREAD * sum(self._client.nthreads().values())

    def submit(self, work: Work, job: Job, tag: str) -> futures.Future[Attempt]:
        """Start a job."""
        self._tags.add(tag)
        return self._executor.submit(_attempt_apart, work, job, tag)

    def close(self) -> None:
        """End this run's processes on the workers, and disconnect."""
        with self._client, suppress(OSError):  # the scheduler may be gone
            self._executor.shutdown(wait=False)
            if self._client.status == "running":
                self._client.run(_close_idle, self._tags, on_error="ignore")


def _returned(answer: object) -> object:
    if isinstance(answer, Exception):
        raise answer
    return answer


def _check(who: str, ask: Callable[[], object]) -> None:
    needed = f"install lipcore {version('lipcore')} there"
    try:
        theirs = ask()
    except AttributeError:
        raise InputError(f"{who} has an older lipcore: {needed}") from None
    except ImportError as error:
        raise InputError(f"{who} cannot import lipcore ({error}): {needed}") from None
    if theirs != version("lipcore"):
        raise InputError(f"{who} has lipcore {theirs}: {needed}")


def _attempt_apart(work: Work, job: Job, tag: str) -> Attempt:
    """Do a job in a child process, where a crash cannot take the Dask worker's other jobs along."""
    try:
        worker = _idle[tag].pop()
    except IndexError:
        worker = Worker()
    try:
        return worker.submit(work, job, tag).result()
    finally:
        _idle[tag].append(worker)


def _close_idle(tags: set[str]) -> None:
    for tag in tags:
        for worker in _idle.pop(tag, []):
            worker.close()
