"""Runs jobs several at a time, each in a process of its own."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from probe import Device
from suites import Job, UsageError
from verdict import Result, judge

POLL_SECONDS = 0.01
DEVICE_LINE = re.compile(r"Compute Device Name = (.*), Compute Device Vendor = (.*)")


@dataclass(frozen=True)
class Limits:
    processes: int
    seconds_each: float
    # On time.monotonic()'s clock.
    deadline: float


class Process:
    """A running job. Its log stays in the folder unless the test passes in full."""

    def __init__(self, job: Job, device: Device, logs: Path) -> None:
        self.job = job
        self.device = device
        stem = re.sub(r"\W+", "-", job.name).strip("-")
        self.log = logs / f"{stem}.log"
        self.report = (logs / f"{stem}.json").resolve()
        self.report.unlink(missing_ok=True)
        variables = {"CL_CONFORMANCE_RESULTS_FILENAME": str(self.report)}
        with self.log.open("wb") as output:
            self.child = subprocess.Popen(
                job.command,
                cwd=job.program.parent,
                env={**os.environ, **device.selection, **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self.start = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.start

    def kill(self) -> None:
        """Ends the test, and any compiler that it has started."""
        if self.child.poll() is None:
            os.killpg(self.child.pid, signal.SIGKILL)
            self.child.wait()

    def poll(self, time_limit: float) -> Result | None:
        if self.child.poll() is not None:
            return self.conclude()
        if self.seconds < time_limit:
            return None
        self.kill()
        return Result("timeout", f"after {time_limit:g} s")

    def reported(self) -> str | None:
        try:
            return str(json.loads(self.report.read_bytes())["results"][self.job.test])
        except (OSError, ValueError, KeyError):
            return None
        finally:
            self.report.unlink(missing_ok=True)

    def conclude(self) -> Result:
        output = self.log.read_text(encoding="utf-8", errors="replace")
        result = judge(self.job.test, self.child.returncode, self.reported(), output)
        used = DEVICE_LINE.search(output)
        if used is None and not result.is_good:
            return result
        if used is None or used[1] != self.device.name or "Clutch" not in used[2]:
            raise UsageError(
                f"{self.job.name} did not run on Clutch's {self.device.name}:"
                f" see {self.log}"
            )
        if result == Result("pass"):
            self.log.unlink()
        return result


def run_jobs(
    jobs: Iterable[Job], device: Device, limits: Limits, logs: Path
) -> Iterator[tuple[Job, Result, float]]:
    """Yields each job as it ends, with its seconds. At the deadline, those that are
    running are killed, and have no result."""
    logs.mkdir(parents=True, exist_ok=True)
    waiting = deque(jobs)
    running: list[Process] = []
    try:
        while (waiting or running) and time.monotonic() < limits.deadline:
            while waiting and len(running) < limits.processes:
                running.append(Process(waiting.popleft(), device, logs))
            time.sleep(POLL_SECONDS)
            for process in list(running):
                if result := process.poll(limits.seconds_each):
                    running.remove(process)
                    yield process.job, result, process.seconds
    finally:
        for process in running:
            process.kill()
