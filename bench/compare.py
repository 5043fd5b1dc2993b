#!/usr/bin/env python3
"""Runs the benchmarks on Clutch, NVIDIA's OpenCL and CUDA, and prints a table and a chart.

Run it with Clutch as the only OpenCL platform. It exits with 1 if a row failed.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from picture import as_picture, read_groups
from report import Results, as_chart, as_table, write_csv

HERE = Path(__file__).parent
SUBJECTS = ("Clutch", "NVIDIA", "CUDA")
PAGEABLE = ("write-pageable", "read-pageable")
ROW = re.compile(r"(\S+) +(none|FAILED|[\d.]+) (.{5}) (.*)")


@dataclass(frozen=True)
class Part:
    """A command that prints rows."""

    group: str
    command: tuple[str, ...]
    # The floor's program, if it has one. It takes the same arguments.
    on_cuda: str = ""
    # Added to the names of its rows.
    suffix: str = ""
    cores: int | None = None
    # The subjects take turns this often, as a host's speed drifts from minute to minute.
    rounds: int = 1


PARTS = (
    Part("runtime", ("bench-opencl",), "bench-cuda", rounds=3),
    Part("runtime", ("bench-opencl", "-s4", *PAGEABLE), "bench-cuda", "-4MiB"),
    Part("runtime", ("bench-opencl", *PAGEABLE), "bench-cuda", "-2-cores", cores=2),
    Part("queues", ("bench-queues",)),
    Part("startup", (str(HERE / "startup.py"), "{library}"), str(HERE / "startup.py")),
    Part("kernels", ("bench-kernels",)),
    Part("applications", (str(HERE / "hashcat.py"),)),
)


def turns(parts: Iterable[Part]) -> Iterator[tuple[Part, str]]:
    """Each part with each subject, in an order that favours none.

    Another subject goes first in each round. A row's time can depend on the rows before it, so
    each round but a part's first shuffles the rows, in the same way for all subjects.
    """
    subjects = deque(SUBJECTS)
    for part in parts:
        for number in range(part.rounds):
            shuffle = ("--shuffle", str(number)) if number else ()
            this_round = replace(part, command=(*part.command, *shuffle))
            yield from ((this_round, subject) for subject in tuple(subjects))
            subjects.rotate(-1)


def run_part(part: Part, subject: str, vendors: Path, results: Results) -> bool:
    """Adds its rows, and returns whether all were right."""
    program = part.on_cuda if subject == "CUDA" else part.command[0]
    if not program:
        return True
    driver = next(vendors.glob("*.icd")).read_text().strip()
    library = "libcuda.so.1" if subject == "CUDA" else driver
    cores = sorted(os.sched_getaffinity(0))[: part.cores]
    done = subprocess.run(
        (program, *(word.format(library=library) for word in part.command[1:])),
        env=os.environ | {"OCL_ICD_VENDORS": f"{vendors}/"},
        stdout=subprocess.PIPE,
        text=True,
        check=False,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    for line in done.stdout.splitlines():
        row = ROW.fullmatch(line)
        if not row:
            if line.startswith(("platform:", "device:")) and not part.suffix:
                print(line, file=sys.stderr)
        elif row[2] == "FAILED":
            print(f"{subject}: {line}", file=sys.stderr)
        elif row[2] != "none":
            results.add(row[1] + part.suffix, row[3].strip(), subject, float(row[2]))
    return done.returncode == 0


def main() -> int:
    groups = sorted({part.group for part in PARTS})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=groups)
    parser.add_argument("--picture", type=Path, help="also draw the main rows, as SVG")
    parser.add_argument("--data", type=Path, help="also write every row, as CSV")
    options = parser.parse_args()
    if "OCL_ICD_VENDORS" not in os.environ or not shutil.which("bench-opencl"):
        parser.error("run it through scripts/run")

    results = Results(SUBJECTS)
    with tempfile.TemporaryDirectory() as peer:
        Path(peer, "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
        ours = os.environ["OCL_ICD_VENDORS"]
        vendors = dict(zip(SUBJECTS, (ours, peer, peer), strict=True))
        passed = [
            run_part(part, subject, Path(vendors[subject]), results)
            for part, subject in turns(p for p in PARTS if p.group in options.only)
        ]
    print(as_table(results), as_chart(results), sep="\n\n")
    if options.data:
        write_csv(results, options.data)
    if options.picture:
        options.picture.write_text(as_picture(read_groups(as_table(results))))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
