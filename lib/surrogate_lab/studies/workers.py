"""Runs in other processes, where a hang or a crash costs one run and leaves nothing running.

loky starts the processes and notices their deaths. Each has an executor of its own, since an
executor that loses one process gives up the runs in all of its others.
"""

import faulthandler
import gc
import multiprocessing
import os
import pickle
import random
import re
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import joblib
import numpy as np
import psutil
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from .fingerprint import Fingerprint
from .outputs import Row, read_stderr, reason, run

TAG = "SURROGATE_LAB_WORKER"  # an environment variable, which a worker's programs inherit
THREADS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"
POLL = 0.05  # seconds between looks at a run
_HERE: dict[str, Callable[..., Any]] = {}  # simulators that threads of this process may share


def run_all(
    f: Callable[..., Any],
    points: dict[int, Row],
    n_jobs: int,
    timeout: float | None,
) -> Iterator[tuple[int, Row]]:
    """Each position in `points` with its result, as they finish, by joblib's active back end."""
    backend, _ = joblib.parallel.get_active_backend()
    token = uuid.uuid4().hex
    try:
        if timeout is None:
            _HERE[token] = f
        if isinstance(backend, joblib.parallel.LokyBackend):
            yield from in_processes(pack(f), points, joblib.effective_n_jobs(n_jobs), timeout)
        elif hasattr(backend, "client"):
            yield from _on_dask(backend.client, token, pack(f), points, timeout)
        else:
            code = b"" if timeout is None and getattr(backend, "uses_threads", False) else pack(f)
            tasks = (joblib.delayed(_task)(token, code, timeout, *job) for job in points.items())
            yield from joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(tasks)
    finally:
        _HERE.pop(token, None)


def is_serial(n_jobs: int) -> bool:
    backend, _ = joblib.parallel.get_active_backend()
    return not hasattr(backend, "client") and joblib.effective_n_jobs(n_jobs) == 1


def pack(f: Callable[..., Any]) -> bytes:
    """The simulator, and the present values of its modules' variables, which an import resets."""
    known = Fingerprint(f)
    try:
        return cloudpickle.dumps((f, known.variables, known.imported))
    except Exception as error:
        raise ValueError(
            f"The simulator cannot be sent to another process, as n_jobs and timeout need: "
            f"{error}. Make that object inside the simulator, or at the top of a module that "
            "holds the simulator too, or use n_jobs=1 with no timeout."
        ) from error


def in_processes(
    code: bytes, points: dict[int, Row], n: int, timeout: float | None
) -> Iterator[tuple[int, Row]]:
    """`n` workers on this machine, each watched by a thread."""
    threads = str(max(joblib.cpu_count() // n, 1))
    env = {name: os.environ.get(name, threads) for name in THREADS}
    workers = [Worker(code, env) for _ in range(min(n, len(points)))]
    idle = workers.copy()

    def task(i: int) -> tuple[int, Row]:
        worker = idle.pop()
        result = worker.run(points[i], timeout)
        idle.append(worker)
        return i, result

    try:
        pool = joblib.Parallel(len(workers), "threading", "generator_unordered", batch_size=1)
        yield from pool(map(joblib.delayed(task), points))
    finally:
        for worker in workers:
            worker.close()


def _on_dask(
    client: Any, token: str, code: bytes, points: dict[int, Row], timeout: float | None
) -> Iterator[tuple[int, Row]]:
    """Dask queues the runs until workers come. joblib would count them once, at the start."""
    from distributed import as_completed

    if not client.nthreads():
        print("Waiting for the cluster's workers to start.", file=sys.stderr)
    shared = client.submit(bytes, code, pure=False)  # sent once, not with every run
    futures = [
        client.submit(_task, token, shared, timeout, *job, pure=False) for job in points.items()
    ]
    try:
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
    finally:
        client.cancel(futures)


def _task(token: str, code: bytes, timeout: float | None, i: int, point: Row) -> tuple[int, Row]:
    """One run for joblib or Dask: here if this is the caller's process, or else in a new worker."""
    if token in _HERE:
        return i, run(_HERE[token], point)
    multiprocessing.current_process().daemon = False  # a daemon, as in Dask, may start no process
    with closing(Worker(code, {})) as worker:
        return i, worker.run(point, timeout)


class Worker:
    """A process that does one run at a time, and is replaced after a hang or a crash."""

    def __init__(self, code: bytes, env: dict[str, str]) -> None:
        self.scratch = TemporaryDirectory(prefix="surrogate-lab-", ignore_cleanup_errors=True)
        self.folder = Path(self.scratch.name)
        (self.folder / "simulator").write_bytes(code)
        self.env = env | {TAG: self.scratch.name}
        self.executor: Any = None
        self.pid: int | None = None
        self.lock, self.is_closed = threading.RLock(), False

    def run(self, point: Row, timeout: float | None) -> Row:
        started, deadline = self.folder / "started", None
        with self.lock:
            if self.is_closed:
                raise InterruptedError
            started.unlink(missing_ok=True)
            self.executor = self.executor or ProcessPoolExecutor(1, env=self.env)
            future = self.executor.submit(_serve, self.folder, cloudpickle.dumps(point))
        while not wait([future], POLL).done:
            if deadline is None and started.exists():  # loading the simulator is not timed
                self.pid = int(started.read_text())
                deadline = time.monotonic() + (timeout or np.inf)
            if deadline is not None and time.monotonic() > deadline:
                return self._fail(f"TimeoutError: the run timed out after {timeout:g} s")
            if deadline is not None and _is_dead(self.pid):
                # loky learns of a death when a pipe closes, which the run's programs may hold open.
                _kill_family(self.scratch.name, self.pid)
        try:
            return dict(future.result())
        except BrokenProcessPool as error:
            cause = "".join(re.findall(r"exit codes of the workers are \{(.*?)\}", str(error)))
            if not started.exists():
                raise RuntimeError(f"A process died as it loaded the simulator: {cause}") from error
            return self._fail(f"the run crashed its process: {cause or 'unknown exit code'}")

    def close(self) -> None:
        with self.lock:
            self.is_closed = True
            self._stop()
            self.scratch.cleanup()

    def _fail(self, message: str) -> Row:
        self._stop()
        return {"error": reason(message, read_stderr(self.folder / "stderr"))}

    def _stop(self) -> None:
        with self.lock:
            if self.executor is not None:
                with suppress(OSError):
                    self.pid = int((self.folder / "started").read_text())
                self.executor.shutdown(kill_workers=True)  # with the children that it still has
                _kill_family(self.scratch.name, self.pid)
                self.executor = self.pid = None


def _is_dead(pid: int | None) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
    return True


def _kill_family(tag: str, worker: int | None) -> None:
    """Kill the programs that a worker left: those in its session, and those that carry its tag."""
    killed = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            in_session = os.name == "posix" and os.getsid(process.pid) == worker
            if process.pid != worker and (in_session or process.environ().get(TAG) == tag):
                process.kill()
                killed.append(process.pid)
    deadline = time.monotonic() + 1  # a kill takes a moment, but one stuck on a disk may never end
    while not all(map(_is_dead, killed)) and time.monotonic() < deadline:
        time.sleep(POLL / 10)


# The rest runs in the worker.


def _serve(folder: Path, point: bytes) -> Row:
    """One run. The file "started" gives the caller this process's id, and starts the clock."""
    f = _load(folder)
    (folder / "starting").write_text(str(os.getpid()))
    os.replace(folder / "starting", folder / "started")
    try:
        return run(f, pickle.loads(point), folder / "stderr")
    finally:
        print(end="", flush=True)


@cache
def _load(folder: Path) -> Any:
    if os.name == "posix":
        os.setsid()  # Ctrl-C then reaches the caller alone, and is not logged as a failed run
    faulthandler.disable()  # its traceback would bury the last words of a crash
    threading.Thread(target=_die_with, args=(psutil.Process().parent(),), daemon=True).start()
    try:
        f, variables, imported = pickle.loads((folder / "simulator").read_bytes())
        for (module, name), value in variables.items():
            if module in sys.modules:
                setattr(sys.modules[module], name, value)
    except Exception as error:
        raise ValueError(
            f"Another process could not load the simulator: {error!r}. Its modules must be "
            "importable there. Otherwise use n_jobs=1 with no timeout."
        ) from error
    for name, hashes in Fingerprint(f).imported.items():
        if hashes.isdisjoint(imported.get(name, hashes)):
            raise ValueError(
                f"{name} was edited after it was imported, so other processes would run other "
                "code than this one. Restart Python, or reload that module."
            )
    _reseed()
    return f


def _die_with(parent: psutil.Process) -> None:
    while parent.is_running() and not _is_dead(parent.pid):
        time.sleep(10 * POLL)
    _kill_family(os.environ[TAG], os.getpid())
    os._exit(1)


def _reseed() -> None:
    """Every worker gets a copy of the same generators, which would all draw the same numbers."""
    torch = sys.modules.get("torch")
    kinds = np.random.BitGenerator, np.random.RandomState, random.Random
    tracked = gc.get_objects()
    for value in tracked:
        if issubclass(type(value), kinds):
            value.__init__()  # with no seed, it takes one from the operating system
    # The collector does not track PyTorch's generators, nor a dict or tuple that holds only them.
    waiting = tracked if torch is not None else []
    while waiting:
        waiting = [value for value in gc.get_referents(*waiting) if not gc.is_tracked(value)]
        for value in waiting:
            if type(value) is torch.Generator:  # type: ignore[union-attr]
                value.seed()
