"""Where a sweep's jobs run. An engine yields each job with its result, in any order."""

import logging
import multiprocessing
import signal
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from importlib.util import find_spec
from typing import Any

from marl_ros.errors import InputError
from marl_ros.training.sweep.jobs import Finished, Job, run_job

RETRIES = 3
Results = Generator[tuple[Job, Finished], None, None]


def on_cores(jobs: Sequence[Job], workers: int) -> Results:
    """A lost worker takes its pool with it, so what is unfinished starts again in a new one."""
    left, failures = list(jobs), 0
    while left:
        others = set(multiprocessing.active_children())
        pool = ProcessPoolExecutor(
            min(workers, len(left)),
            multiprocessing.get_context("spawn"),
            initializer=signal.signal,
            initargs=(signal.SIGINT, signal.SIG_IGN),
        )
        try:
            futures = {pool.submit(run_job, job): job for job in left}
            for future in as_completed(futures):
                yield futures[future], future.result()
                left.remove(futures[future])
                failures = 0
        except BrokenProcessPool as error:
            failures += 1
            if failures > RETRIES:
                raise InputError("workers keep dying, perhaps for memory; try fewer") from error
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            pool.shutdown(cancel_futures=True)


def on_ray(jobs: Sequence[Job], address: str) -> Results:
    """On a cluster that is running already, and has this package on every node."""
    if find_spec("ray") is None:
        raise InputError("--ray needs Ray: install this package's 'ray' extra")
    import ray

    if address == "local":
        raise InputError("--ray takes a running cluster's address; leave it out to use local cores")
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"--ray {address}: no cluster answers there: {error}") from error
    try:
        remote: Any = ray.remote(max_retries=RETRIES)(run_job)
        pending = {remote.remote(job): job for job in jobs}
        while pending:
            (done,), _ = ray.wait(list(pending))
            yield pending.pop(done), ray.get(done)
    finally:
        ray.shutdown()
