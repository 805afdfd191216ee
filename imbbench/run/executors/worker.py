"""One worker process, replaced whenever a task crashes it or runs too long.

The parent sends a list of tasks down one pipe, and the worker sends each outcome up another as soon
as it has it. So when a worker dies, the parent knows which task it had in hand.
"""

import ctypes
import gc
import multiprocessing
import os
import pickle
import platform
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import cloudpickle
import psutil
from threadpoolctl import threadpool_limits

from imbbench.errors import InputError, explain
from imbbench.registry.import_walk import Sources
from imbbench.run.executors import watcher
from imbbench.run.job import Evaluator, Job, Outcome, Task
from imbbench.store.predictions import Fold

_PR_SET_CHILD_SUBREAPER = 36
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_REUSED_BYTES = 2**26
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_SIGNAL_HINTS = {"SIGSEGV": ", a segmentation fault", "SIGKILL": ", as when memory runs out"}
# A fresh interpreter first sets its pipes aside, so that nothing that is printed gets into them.
_FRESH_WORKER = f"""
import os, sys
pipes = os.dup(0), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[1:]
from {__name__} import serve
serve(None, *pipes)
"""
# A fork must not inherit the far ends of another worker's pipes, or that one's death goes unseen.
STARTING = threading.Lock()


@dataclass(frozen=True)
class PackedJob:
    """A job for a process that has not inherited it, with the user's modules by relative path."""

    job: bytes
    modules: dict[str, bytes]

    @classmethod
    def of(cls, job: Job, sources: Sources) -> "PackedJob":
        modules = {}
        for name, file in sources.users_files.items():
            path = Path(*name.split("."))
            if file.stem == "__init__":
                path /= file.name
            else:  # a plugin file is imported under another name than its own
                path = path.with_name(f"{path.name}.py" if file.suffix == ".py" else file.name)
            modules[path.as_posix()] = file.read_bytes()
        try:
            return cls(cloudpickle.dumps(job), modules)
        except Exception as error:
            raise InputError(
                f"A method cannot be sent to a worker ({explain(error)}). Have it open files and "
                "connections in fit, or run with --jobs 0."
            ) from error


class Worker:
    """Runs tasks in turn: a Job in a fork of this process, and a PackedJob in a fresh one.

    ``hung`` has each dataset and method that timed out. Workers share it, to wait only once.
    """

    def __init__(self, job: Job | PackedJob, timeout: float, hung: set[tuple[int, int]]) -> None:
        self._job, self._timeout, self._hung = job, timeout, hung
        self._process: _Process | None = None
        self._closed = False

    def run(self, batch: Sequence[Task]) -> Iterator[Outcome]:
        """Yield each task's outcome. A crash or timeout is that task's failure alone."""
        pending = list(batch)
        while pending:
            hung = self._hung.copy()
            skipped = [task for task in pending if (task.dataset, task.method) in hung]
            pending = [task for task in pending if task not in skipped]
            yield from map(self._timed_out, skipped)
            for outcome in self._run_until_fault(tuple(pending)) if pending else ():
                pending.remove(outcome.task)
                yield outcome

    def close(self) -> None:
        """Stop for good. It may be called from any thread."""
        self._closed = True
        if process := self._process:
            watcher.kill_tree(process.pid)

    def stop_process(self) -> str:
        """End the process, and say how it ended. The next task starts another."""
        process, self._process = self._process, None
        return process.stop() if process else ""

    def _run_until_fault(self, tasks: Sequence[Task]) -> Iterator[Outcome]:
        process = self._ready_process()
        process.send(tasks)
        for task in tasks:
            outcome = process.receive(self._timeout)
            if self._closed:
                raise CancelledError
            if outcome is not None:
                yield outcome
            elif process.timed_out:
                self._hung.add((task.dataset, task.method))
                yield self._timed_out(task)
            else:
                yield Outcome(task, Fold(failure=self.stop_process()))
            if outcome is None or process.timed_out:
                self.stop_process()
                return

    def _ready_process(self) -> "_Process":
        if self._process and self._process.is_alive():
            return self._process
        self.stop_process()
        process = self._process = _Process(self._job)
        # Loading the job is outside any task's time limit.
        answer = None if self._closed else process.receive(threading.TIMEOUT_MAX)
        if self._closed:
            raise CancelledError
        if answer != "":
            raise InputError(
                f"A worker could not load the methods ({answer or self.stop_process()}). Install "
                "the same packages wherever workers run, or run with --jobs 0."
            )
        return process

    def _timed_out(self, task: Task) -> Outcome:
        cause = f"it ran past the timeout of {self._timeout:g} s on a fold"
        return Outcome(task, Fold(failure=f"{cause}; raise --timeout if it is only slow"))


class _Process:
    """The parent's end of a worker process: its pipes, its watcher and its files."""

    def __init__(self, job: Job | PackedJob) -> None:
        self.timed_out = False
        self._folder: TemporaryDirectory[str] | None = None
        with STARTING:
            self._child = self._fork(job) if isinstance(job, Job) else self._spawn(job)
            self.pid = self._child.pid or 0
            self._handle = psutil.Process(self.pid)
            self._watcher = subprocess.Popen(
                [sys.executable, "-P", watcher.__file__, str(os.getpid()), str(self.pid)],
                stdout=subprocess.DEVNULL,
                # A signal to the command's whole process group must not reach it.
                start_new_session=True,
            )
        if isinstance(job, PackedJob):
            self.send(job.job)

    def _fork(self, job: Job) -> BaseProcess:
        (tasks_out, tasks_in), (outcomes_out, outcomes_in) = os.pipe(), os.pipe()

        def run() -> None:
            # With this end open, the worker would not see that its parent has gone.
            os.close(tasks_in)
            serve(job, tasks_out, outcomes_in)

        child = multiprocessing.get_context("fork").Process(target=run)
        child.start()
        os.close(tasks_out)
        os.close(outcomes_in)
        self._tasks: IO[bytes] = os.fdopen(tasks_in, "wb")
        self._outcomes: IO[bytes] = os.fdopen(outcomes_out, "rb")
        return child

    def _spawn(self, job: PackedJob) -> subprocess.Popen[bytes]:
        """Start a program. Unlike multiprocessing, this does not run the user's script again."""
        self._folder = TemporaryDirectory()
        for name, source in job.modules.items():
            file = Path(self._folder.name, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(source)
        command = [sys.executable, "-c", _FRESH_WORKER, self._folder.name, *sys.path]
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert child.stdin is not None
        assert child.stdout is not None
        self._tasks, self._outcomes = child.stdin, child.stdout
        return child

    def is_alive(self) -> bool:
        return watcher.is_alive(self._handle)

    def send(self, message: object) -> None:
        # If the worker has died, the next receive finds that out.
        with suppress(OSError):
            _send(self._tasks, message)

    def receive(self, timeout: float) -> Any:
        """Return the next message, or None if the worker died or was killed for taking too long."""
        timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), self._time_out)
        timer.daemon = True
        timer.start()
        try:
            return pickle.load(self._outcomes)
        except (EOFError, pickle.UnpicklingError):
            return None
        finally:
            timer.cancel()
            timer.join()

    def _time_out(self) -> None:
        self.timed_out = True
        watcher.kill_tree(self.pid)

    def stop(self) -> str:
        """Kill the worker and all that it started, and say how it ended."""
        watcher.kill_tree(self.pid)
        self._watcher.kill()
        self._watcher.wait()
        with STARTING:  # starting a process collects the statuses of those that have ended
            if isinstance(self._child, BaseProcess):
                self._child.join()
                status = self._child.exitcode or 0
            else:
                status = self._child.wait()
        self._outcomes.close()
        with suppress(OSError):
            self._tasks.close()
        if self._folder:
            self._folder.cleanup()
        if status >= 0:
            return f"it ended its process, with exit status {status}"
        name = next((one.name for one in signal.Signals if one == -status), f"signal {-status}")
        return f"it crashed its process with {name}{_SIGNAL_HINTS.get(name, '')}"


def serve(job: Job | None, tasks_pipe: int, outcomes_pipe: int) -> None:
    """Be a worker until the parent closes the pipe. Without a job, that is the first message."""
    tasks, outcomes = os.fdopen(tasks_pipe, "rb"), os.fdopen(outcomes_pipe, "wb")
    _isolate(outcomes)
    try:
        evaluate = Evaluator(job or pickle.loads(pickle.load(tasks)))
    except Exception as error:
        _send(outcomes, explain(error))
        return
    threadpool_limits(1)
    _reuse_memory()
    with suppress(EOFError, BrokenPipeError):
        _send(outcomes, "")
        while True:
            for task in pickle.load(tasks):
                try:
                    _send(outcomes, evaluate(task))
                except BaseException as error:
                    _send(outcomes, Outcome(task, Fold(failure=f"it raised {explain(error)}")))


def _isolate(outcomes: IO[bytes]) -> None:
    """Give the worker a process group of its own, and keep it to one thread and off stdout."""
    if sys.platform != "win32":
        os.setpgid(0, 0)
        # A pool that a plugin forks would otherwise hold the pipe open after a crash.
        os.register_at_fork(after_in_child=outcomes.close)
    if sys.platform == "linux":
        # A process that a plugin detaches then stays among this one's descendants.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # Cached bytecode is matched by size and whole seconds, so it could hide a quick edit.
    sys.dont_write_bytecode = True
    os.dup2(2, 1)
    sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, errors="replace", closefd=False)
    os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))


def _reuse_memory() -> None:
    """Let each fold have the memory of the last, since fresh pages take long to get."""
    # Only what tasks make is searched for cycles, and soon, since cycles may hold large arrays.
    gc.freeze()
    gc.set_threshold(2000)
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        # Arrays up to this size then come from the heap, which keeps room for two of them.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _REUSED_BYTES)
        mallopt(_M_TRIM_THRESHOLD, 2 * _REUSED_BYTES)


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
