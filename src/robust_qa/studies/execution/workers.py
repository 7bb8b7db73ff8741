"""Dask workers, on this machine or behind a scheduler's address."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from typing import Any

from robust_qa.errors import UserError
from robust_qa.studies.study import Execution

log = logging.getLogger(__name__)

_SETTINGS = {
    # A worker is given its next run only when it is free, so that none waits behind a long one.
    "distributed.scheduler.worker-saturation": 1.0,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.limit": "1h",  # importing torch holds the interpreter for seconds
}


@contextmanager
def dask_executor(execution: Execution) -> Iterator[Executor]:
    # Dask sets its own log level as it is imported, here and in each worker.
    os.environ.setdefault("DASK_LOGGING__DISTRIBUTED", "warning")
    try:
        import dask
        import distributed
    except ImportError as error:
        raise UserError("Workers need Dask; install robust-qa with its `dask` extra.") from error

    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_SETTINGS))
        target = execution.scheduler or stack.enter_context(_local_cluster(execution))
        try:
            client = stack.enter_context(distributed.Client(target, set_as_default=False))
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at {target}; start one or correct execution.scheduler."
            ) from error
        log.info("Training on the Dask scheduler at %s", client.scheduler.address)
        yield client.get_executor(pure=False)
        if not execution.scheduler:  # a worker that is closed in mid-heartbeat logs a traceback
            client.run(logging.disable, on_error="ignore")


def visible_gpus() -> list[str]:
    import torch

    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    count = torch.cuda.device_count()
    return listed.split(",")[:count] if listed else [str(index) for index in range(count)]


def threads_per_run(execution: Execution) -> int:
    import torch  # its count heeds what SLURM or taskset allows, and `os.cpu_count` does not

    return execution.threads or max(1, torch.get_num_threads() // max(execution.workers, 1))


def cores_of_this_worker() -> int:
    """Dask gives a worker that was started elsewhere one thread, however many cores it may use."""
    from dask.system import CPU_COUNT  # which heeds affinity and cgroups
    from distributed import get_client, get_worker

    workers = get_client().scheduler_info(n_workers=-1)["workers"]
    hosts = [worker["host"] for worker in workers.values()]
    neighbours = hosts.count(workers[get_worker().address]["host"])
    return max(1, min(CPU_COUNT, (os.cpu_count() or 1) // neighbours))


def worker_environments(execution: Execution, gpus: list[str]) -> list[dict[str, str]]:
    """The cores are shared out evenly, and the GPUs are dealt in turn."""
    threads = str(threads_per_run(execution))
    return [
        {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads}
        | ({"CUDA_VISIBLE_DEVICES": gpus[index % len(gpus)]} if gpus else {})
        for index in range(execution.workers)
    ]


def _local_cluster(execution: Execution) -> Any:
    """Everything binds to loopback: a scheduler runs whatever it is sent."""
    from distributed import Nanny, Scheduler, SpecCluster

    loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = loopback | {"nthreads": 1, "memory_limit": 0}
    workers = {
        index: {"cls": Nanny, "options": options | {"env": environment}}
        for index, environment in enumerate(worker_environments(execution, visible_gpus()))
    }
    return SpecCluster(workers, {"cls": Scheduler, "options": loopback})
