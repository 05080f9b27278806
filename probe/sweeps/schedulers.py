"""Where a study's runs are done: in processes here, on a GPU, or on a Dask cluster."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from probe.errors import ProbeError
from probe.runs.manifest import MANIFEST
from probe.runs.staging import staging
from probe.sweeps.job import (
    RunRows,
    analysed,
    failed,
    parcels,
    trained,
    work,
    work_on,
    work_remotely,
)
from probe.sweeps.own import StudyAnalysis
from probe.training.plan import Plan
from probe.writing import write_whole

CONNECT_SECONDS = 10
MOST_GPU_JOBS = 32
"""Each needs a CUDA stream of its own, and PyTorch has no more."""


def locally(
    plans: Sequence[Plan], analyses: Sequence[StudyAnalysis], runs: Path, jobs: int
) -> Iterator[RunRows]:
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed, parallel_config

    if jobs == 1:
        yield from (work(plan, analyses, runs) for plan in plans)
        return
    with parallel_config(
        "loky", inner_max_num_threads=1, initializer=_watch, initargs=(os.getpid(),)
    ):
        parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1)
        try:
            yield from parallel(delayed(work_on)(each, runs) for each in parcels(plans, analyses))
        except BrokenExecutor as error:
            raise ProbeError(
                "A worker process was killed, perhaps for lack of memory. Finished runs are "
                "saved; repeat the command to go on, with fewer --jobs if need be."
            ) from error


def _watch(parent: int) -> None:
    """End this worker when the sweep is killed, so that it holds no run against the next one."""
    import psutil

    def wait() -> None:
        # Not `os.getppid`, which on Windows goes on naming a parent that has died.
        with suppress(psutil.NoSuchProcess):
            sweep = psutil.Process(parent)
            while sweep.is_running() and sweep.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def in_threads(
    plans: Sequence[Plan], analyses: Sequence[StudyAnalysis], runs: Path, jobs: int
) -> Iterator[RunRows]:
    """For a GPU, which runs the kernels of several threads at once, but processes only in turn.

    The threads only train. Analyses are done one at a time, as some seed a global generator.
    """
    from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed

    from probe.models.compute import computing, find_device

    if jobs > MOST_GPU_JOBS:
        raise ProbeError(f"At most {MOST_GPU_JOBS} runs can share a GPU, not {jobs}. Lower --jobs.")
    for device in {plan.procedure.device for plan in plans}:
        find_device(device)
    over = threading.Event()

    def stop_if_over(_: object) -> None:
        if over.is_set():
            raise CancelledError

    with computing(), ThreadPoolExecutor(jobs) as pool:
        try:
            futures = {pool.submit(trained, plan, runs, [stop_if_over]): plan for plan in plans}
            for future in as_completed(futures):
                yield future.result() or analysed(futures[future], analyses, runs)
        finally:
            over.set()
            pool.shutdown(cancel_futures=True)


def on_cluster(
    plans: Sequence[Plan], analyses: Sequence[StudyAnalysis], runs: Path, address: str
) -> Iterator[RunRows]:
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise ProbeError(
            "--scheduler needs Dask. Install probe with its `cluster` extra."
        ) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ProbeError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        running: dict[object, Plan] = {}
        waiting = zip(plans, parcels(plans, analyses), strict=True)
        finishing = as_completed(loop=client.loop)
        while True:
            # Only a few are sent ahead, so that finished runs do not pile up on the workers.
            room = 2 * sum(client.nthreads().values()) + 2 - len(running)
            for plan, parcel in islice(waiting, max(room, 0)):
                future = client.submit(work_remotely, parcel, pure=False)
                running[future] = plan
                finishing.add(future)
            if not running:
                return
            plan = running.pop(future := next(finishing))
            try:
                rows = future.result()
            except Exception as error:  # Dask has already tried it on other workers
                rows = failed(plan, error)
            _keep(rows, runs / plan.key)
            yield rows


def _keep(rows: RunRows, folder: Path) -> None:
    if rows.files and not (folder / MANIFEST).exists():
        splits = [Path(name).stem for name in rows.files if name.startswith("data/")]
        with staging(folder, force=False, splits=splits) as partial:
            for name, content in rows.files.items():
                write_whole(partial / name, content)
