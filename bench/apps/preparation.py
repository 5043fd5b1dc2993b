"""Makes the inputs and the references, on every core, before anything is timed."""

from __future__ import annotations

import os
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import session
from process import Failed, Process


@dataclass
class Prepared:
    application: str
    small: bool
    # Holds each operation's inputs and reference.
    folder: Path
    operations: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def prepare_share(prepared: Prepared, share: int, shares: int, limit: float) -> None:
    home = prepared.folder / f"preparation-{share}"
    with Process(home, None, time.monotonic() + limit) as process:
        name = "import"
        try:
            # Some applications warn that there is no platform.
            process.call(warnings.simplefilter, "ignore")
            names = process.call(
                session.list_operations, prepared.application, prepared.small
            )
            prepared.operations = names
            for name in names[share::shares]:
                process.call(session.prepare, name, prepared.folder)
        except Failed as failure:
            prepared.failures.append(f"preparing {name}: {failure}")


def prepare(
    applications: list[str], small: bool, folder: Path, limit: float
) -> list[Prepared]:
    cores = len(os.sched_getaffinity(0))
    shares = max(cores // 4, 1)
    everything = [Prepared(name, small, folder / name) for name in applications]
    with ThreadPoolExecutor(cores) as threads:
        tasks = [
            threads.submit(prepare_share, prepared, share, shares, limit)
            for prepared in everything
            for share in range(shares)
        ]
    for task in tasks:
        task.result()
    return everything
