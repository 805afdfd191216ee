"""One worker process, replaced whenever a task crashes it or runs too long."""

import math
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Future, wait
from pathlib import Path
from typing import Any

import cloudpickle
import psutil
from pebble import ProcessExpired, ProcessPool

from imbbench.errors import InputError, explain
from imbbench.registry.user_files import Sources, is_users
from imbbench.run.executors import worker_process
from imbbench.run.executors.batching import TaskTimes
from imbbench.run.executors.reaper import Reaper, kill_tree
from imbbench.run.executors.worker_process import PackedJob
from imbbench.run.job import Job, Outcome, Task
from imbbench.store.records import Fold

_POLL_SECONDS = 0.25
# The most work that goes to the process in one message, and so the most that a kill can undo.
_GROUP_SECONDS = 0.25
# Polls in which pebble may still report how a process ended.
_GRACE_POLLS = 4
_FORKING = threading.Lock()


def pack(job: Job, sources: Sources) -> PackedJob:
    """Make a job ready to travel, with the source of the user's own modules."""
    try:
        pickled = cloudpickle.dumps(job)
    except Exception as error:
        raise InputError(
            f"A method cannot be sent to a worker ({explain(error)}). Have it open files and "
            "connections in fit, or run with --jobs 0."
        ) from error
    modules = [
        (_relative_path(name, file), file.read_bytes())
        for name, file in sources.files.items()
        if is_users(name, file)
    ]
    return PackedJob(pickled, modules)


def _relative_path(module: str, file: Path) -> str:
    *packages, last = module.split(".")
    if file.stem == "__init__":
        return "/".join([*packages, last, file.name])
    return "/".join([*packages, f"{last}.py" if file.suffix == ".py" else file.name])


class Worker:
    """Runs tasks in turn. Workers share ``times``, so that a hang is waited out only once."""

    def __init__(
        self, work: Job | PackedJob, context: Any, timeout: float, times: TaskTimes
    ) -> None:
        self._work, self._context, self._timeout, self._times = work, context, timeout, times
        self._pool: ProcessPool | None = None
        self._process: psutil.Process | None = None
        self._reaper: Reaper | None = None
        self._closed = False

    def run(self, batch: Sequence[Task]) -> Iterator[Outcome]:
        """Yield each task's outcome. A crash or timeout is that task's failure alone."""
        for tasks in self._times.group(batch, min(_GROUP_SECONDS, self._timeout / 10)):
            outcomes = self._outcomes(tasks)
            if self._closed:
                raise CancelledError
            self._times.note(outcomes)
            yield from outcomes

    def _outcomes(self, tasks: Sequence[Task]) -> list[Outcome]:
        timed_out = (
            f"it ran past the timeout of {self._timeout:g} s on a fold; raise --timeout if it is "
            "only slow"
        )
        if len(tasks) == 1 and self._times.has_hung(tasks[0]):
            return [Outcome(tasks[0], Fold(failure=timed_out))]
        try:
            future = self._attempt(tasks)
            if (error := future.exception()) is None:
                return list(future.result())
            cause = _cause_of(error)
        except TimeoutError:
            cause = timed_out
        except (ProcessExpired, BrokenExecutor) as death:
            cause = _cause_of(death)
        self.stop_process()
        if len(tasks) > 1:
            return [outcome for task in tasks for outcome in self._outcomes([task])]
        if cause == timed_out:
            self._times.note_hang(tasks[0])
        return [Outcome(tasks[0], Fold(failure=cause))]

    def close(self) -> None:
        """Stop for good. It may be called from any thread."""
        self._closed = True
        self._kill()

    def stop_process(self) -> None:
        """End the process. The next task starts another."""
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.stop()
            self._kill()
            pool.join()
        if self._reaper is not None:
            self._reaper.dismiss()
        self._process = self._reaper = None

    def _kill(self) -> None:
        if process := self._process:
            kill_tree(process.pid)

    def _attempt(self, tasks: Sequence[Task]) -> Future[Any]:
        if self._closed:
            raise CancelledError
        if self._pool is not None and not self._is_alive():
            self.stop_process()
        pool = self._pool or self._start()
        return self._wait(pool.schedule(worker_process.evaluate, [tasks]), self._timeout)

    def _start(self) -> ProcessPool:
        with _FORKING:
            self._pool = ProcessPool(
                1, 0, worker_process.start, [self._work, os.getpid()], self._context
            )
            started = self._pool.schedule(os.getpid)
        self._process = psutil.Process(self._wait(started).result())
        with _FORKING:
            self._reaper = Reaper(self._process.pid)
        if error := self._wait(self._pool.schedule(worker_process.load_job)).exception():
            raise InputError(
                f"A worker could not load the methods ({explain(error)}). Install the same "
                "packages wherever workers run, or run with --jobs 0."
            )
        return self._pool

    def _wait(self, future: Future[Any], timeout: float = math.inf) -> Future[Any]:
        # pebble's own timeout would end the worker and orphan any process that a plugin started.
        deadline, polls_since_death = time.monotonic() + timeout, 0
        while not wait([future], min(_POLL_SECONDS, timeout)).done:
            if self._closed:
                raise CancelledError
            if time.monotonic() > deadline:
                raise TimeoutError
            polls_since_death += self._process is not None and not self._is_alive()
            if polls_since_death > _GRACE_POLLS:
                # pebble takes an exit with status 0 for a worker's planned retirement.
                raise ProcessExpired("exit", code=0)
        return future

    def _is_alive(self) -> bool:
        try:
            return self._process is not None and self._process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False


def _cause_of(error: BaseException) -> str:
    if not isinstance(error, ProcessExpired | BrokenExecutor):
        return f"it raised {explain(error)}"
    code = getattr(error, "exitcode", None)
    if code is None:
        return "its worker process died"
    if code >= 0:
        return f"it ended its process, with exit status {code}"
    name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
    hints = {"SIGSEGV": ", a segmentation fault", "SIGKILL": ", as happens when memory runs out"}
    return f"it crashed its process with {name}{hints.get(name, '')}"
