"""Runs jobs in parallel, one worker process and one thread of arithmetic each."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from course_runner.errors import BuildError, explained
from course_runner.jobs import Job
from course_runner.publish import publish
from surrogate_lab.course.layout import STAGING_VARIABLE
from surrogate_lab.course.outputs import TABLE, write_atomically

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
BAR = "{percentage:3.0f}%|{bar}| {elapsed} {desc}"


@dataclass(frozen=True)
class Result:
    """How one lesson ended. A skipped lesson has no time."""

    seconds: float | None = None
    error: str | None = None


def run_jobs(jobs: list[Job], n_workers: int, scratch: Path) -> dict[str, Result]:
    """Run every job to its end, whatever becomes of the others. An interrupt stops them all."""
    shutil.rmtree(scratch, ignore_errors=True)  # what a killed run left
    scratch.mkdir(parents=True, exist_ok=True)
    # The slowest first, so that no core waits for it at the end. Without a record of their
    # times, the last first: later lessons tend to do more.
    jobs = sorted(jobs, key=lambda job: (job.stamp.last_seconds(), job.stem), reverse=True)
    interval = 0.1 if sys.stderr.isatty() else 10
    with (
        tqdm(total=len(jobs), bar_format=BAR, mininterval=interval, miniters=0) as bar,
        ThreadPoolExecutor(n_workers) as pool,
    ):
        crew = Crew(scratch, bar)
        try:
            futures = {job.stem: pool.submit(crew.run, job) for job in jobs}
            return {stem: future.result() for stem, future in futures.items()}
        finally:
            crew.stop()


class Crew:
    """The live workers, and what their threads share."""

    def __init__(self, scratch: Path, bar: tqdm) -> None:
        self._scratch, self._bar = scratch, bar
        self._lock = threading.Lock()
        self._workers: dict[str, subprocess.Popen[bytes]] = {}
        self._progress: dict[str, float] = {}
        self._stopped = False

    def run(self, job: Job) -> Result:
        start = time.perf_counter()
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            staging = Path(folder)
            copy = staging / job.notebook.name
            where = ""
            try:
                if job.table:
                    (staging / TABLE).write_bytes(job.table)
                if error := self._execute(job, staging, copy):
                    if copy.exists():
                        write_atomically(job.executed, copy.read_bytes())
                        where = f"\n  Open {job.executed}"
                    raise BuildError(error)
                with self._lock:
                    files = publish(job, staging)
                job.stamp.save(files, time.perf_counter() - start)
            except (BuildError, OSError) as failure:
                error = f"{job.notebook.name} failed: {explained(failure)}{where}"
        self._advance(job.stem, 1.0)
        return Result(time.perf_counter() - start, error)

    def stop(self) -> None:
        """Start nothing more, and have each worker end its kernel."""
        with self._lock:
            self._stopped = True
            for worker in self._workers.values():
                assert worker.stdin is not None
                worker.stdin.close()

    def _execute(self, job: Job, staging: Path, copy: Path) -> str | None:
        order = {
            "notebook": str(job.notebook),
            "executed": str(copy),
            "parameters": job.parameters,
            "timeout": job.timeout,
        }
        log = staging / "worker.log"
        with self._lock, log.open("wb") as stderr:
            if self._stopped:
                return "interrupted"
            worker = self._workers[job.stem] = subprocess.Popen(
                [sys.executable, "-P", "-m", "course_runner.worker", json.dumps(order)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=os.environ | ONE_THREAD | {STAGING_VARIABLE: str(staging)},
                start_new_session=True,  # Ctrl-C reaches the runner alone, which stops the rest
            )
        with worker:
            assert worker.stdout is not None
            for event in map(json.loads, worker.stdout):
                if "error" in event:
                    return event["error"]
                self._advance(job.stem, event["progress"])
        return f"its worker process died. {log.read_text(errors='replace')[-500:]}"

    def _advance(self, stem: str, share: float) -> None:
        with self._lock:
            if self._stopped:
                return
            self._progress[stem] = share
            running = [name.split("_")[0] for name, done in self._progress.items() if done < 1]
            self._bar.set_description_str(" ".join(sorted(running)), refresh=False)
            self._bar.update(sum(self._progress.values()) - self._bar.n)
