"""Running tasks on this machine."""

import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from imbbench.fit.guard import keeping_generators
from imbbench.registry.user_files import running_plugins
from imbbench.run.executors.worker import PackedJob, Worker
from imbbench.run.job import Evaluator, Outcome, Task
from imbbench.run.plan import Plan

# A forked worker starts at once and shares the data's memory. Elsewhere forking is unsafe.
_CAN_FORK = sys.platform == "linux"


def run_here(plan: Plan, tasks: Sequence[Task]) -> Generator[Outcome, None, None]:
    """Run in this process, with no protection, so that a debugger works."""
    evaluate = Evaluator(plan.job)
    with threadpool_limits(1), keeping_generators(), running_plugins():
        for batch in plan.job.batches(tasks, workers=1):
            yield from map(evaluate, batch)


def run_in_workers(plan: Plan, tasks: Sequence[Task]) -> Generator[Outcome, None, None]:
    """Yield outcomes as they come. However the loop over them ends, no worker is left."""
    most = plan.settings.jobs or cpu_count()
    batches: SimpleQueue[Sequence[Task]] = SimpleQueue()
    for batch in plan.job.batches(tasks, most):
        batches.put(batch)
    outcomes: SimpleQueue[Outcome | BaseException] = SimpleQueue()

    def drive(worker: Worker) -> None:
        try:
            with suppress(Empty):
                while True:
                    for outcome in worker.run(batches.get_nowait()):
                        outcomes.put(outcome)
        except BaseException as error:
            outcomes.put(error)
        finally:
            worker.stop_process()

    job = plan.job if _CAN_FORK else PackedJob.of(plan.job, plan.fingerprints.sources)
    hung: set[tuple[int, int]] = set()
    workers = [Worker(job, plan.settings.timeout, hung) for _ in range(min(most, batches.qsize()))]
    threads = [threading.Thread(target=drive, args=(worker,), daemon=True) for worker in workers]
    try:
        for thread in threads:
            thread.start()
        for _ in range(len(tasks)):
            if isinstance(outcome := outcomes.get(), BaseException):
                raise outcome
            yield outcome
    finally:
        for worker in workers:
            worker.close()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
