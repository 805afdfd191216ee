"""What runs inside a worker process."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
from numpy import ndarray
from threadpoolctl import threadpool_limits

from imbbench.run.executors.reaper import kill_tree
from imbbench.run.job import Evaluator, Job, Outcome, Task

_PR_SET_CHILD_SUBREAPER = 36
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_WATCH_SECONDS = 0.5
_NEW_OBJECTS = 2000


@dataclass(frozen=True)
class PackedJob:
    """A job for a process that has not inherited it, with the user's modules by relative path."""

    job: bytes
    modules: Sequence[tuple[str, bytes]]
    folder: str = ""

    def unpack(self, folder: Path) -> "PackedJob":
        """Write the modules into a folder that the worker will import from."""
        for name, source in self.modules:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(source)
        return PackedJob(self.job, (), str(folder))


_received: list[Job | PackedJob] = []
_evaluators: list[Evaluator] = []


def start(work: Job | PackedJob, parent: int) -> None:
    """Tie the process to its parent's life, and keep it to one thread and off stdout."""
    _received[:], _evaluators[:] = [work], []
    if sys.platform != "win32":
        os.setpgid(0, 0)
    if sys.platform == "linux":
        # A process that a plugin detaches then stays among this one's descendants.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()
    # Cached bytecode is matched by size and whole seconds, so it could hide a quick edit.
    sys.dont_write_bytecode = True
    # pebble's own handler would wait for native code to return.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.dup2(2, 1)
    sys.stdout = sys.stderr = open(2, "w", buffering=1, errors="replace", closefd=False)  # noqa: SIM115
    os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))


def _watch(parent: int) -> None:
    """End with the parent, in case that died before it could start a reaper."""
    while psutil.Process().ppid() == parent and psutil.pid_exists(parent):
        time.sleep(_WATCH_SECONDS)
    kill_tree(os.getpid())


def load_job() -> None:
    """Open the job, outside any task's time limit."""
    job, folder = _received.pop(), ""
    if isinstance(job, PackedJob):
        sys.path.insert(0, folder := job.folder)
        job = pickle.loads(job.job)
        assert isinstance(job, Job)
    threadpool_limits(1)
    spare_arrays_the_table_test()
    # Only what tasks make is searched for cycles, and soon, since cycles may hold large arrays.
    gc.freeze()
    gc.set_threshold(_NEW_OBJECTS)
    _evaluators.append(Evaluator(job, folder))


def spare_arrays_the_table_test() -> None:
    """Skip scikit-learn's test for a data frame on plain arrays: a tenth of a small fit's time."""
    tests = sys.modules.get("narwhals.stable.v2.dependencies")
    for name in ("is_into_dataframe", "is_into_series"):
        if test := getattr(tests, name, None):
            setattr(tests, name, lambda X, test=test: type(X) is not ndarray and test(X))


def evaluate(tasks: Sequence[Task]) -> list[Outcome]:
    return list(map(_evaluators[0], tasks))
