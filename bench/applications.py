#!/usr/bin/env python3
"""Runs clpeak and hashcat on the first OpenCL platform, and prints rows as bench-opencl does.

A program that is not on the PATH gives `none`. In every row, more is better.
"""

from __future__ import annotations

import argparse
import functools
import os
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass


class RowFailed(Exception):
    """The program failed, or did not print its figure."""


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    description: str
    measure: Callable[[], float]

    @property
    def program(self) -> str:
        return self.name.partition("-")[0]


def output_of(*command: str, **environment: str) -> str:
    done = subprocess.run(
        command,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        complaint = " ".join((done.stderr or done.stdout).split())
        raise RowFailed(f"exit status {done.returncode}: {complaint[:200]}")
    return done.stdout


def clpeak(test: str) -> float:
    """The geometric mean over the five vector widths. clpeak does not check its results."""
    output = output_of("clpeak", "--platform", "0", "--device", "0", f"--{test}")
    # --compute-dp also runs the test of halves.
    figures = re.findall(r"^ +(?!half)[a-z]+\d* +: ([\d.]+)$", output, re.MULTILINE)
    if len(figures) != 5:
        raise RowFailed(f"clpeak gave {len(figures)} of 5 figures")
    return statistics.geometric_mean(map(float, figures))


def hashcat(mode: int, per_unit: float) -> float:
    """hashcat first tests the kernels on a known password, and fails if they miss it."""
    output = output_of(
        *("hashcat", "--benchmark", f"--hash-type={mode}", "--machine-readable"),
        *("--backend-ignore-cuda", "--backend-ignore-hip", "--backend-devices=1"),
        # It uses a vendor's instructions only if the platform bears that vendor's name.
        CLUTCH_IDENTITY="vendor",
    )
    found = re.search(rf"^1:{mode}:.*:(\d+)$", output, re.MULTILINE)
    if not found:
        raise RowFailed("hashcat gave no speed")
    return int(found[1]) / per_unit


ROWS = (
    *(
        Row(f"clpeak-{name}", unit, f"clpeak --{test}", functools.partial(clpeak, test))
        for name, unit, test in (
            ("bandwidth", "GB/s", "global-bandwidth"),
            ("float", "GF/s", "compute-sp"),
            ("double", "GF/s", "compute-dp"),
            ("int", "GI/s", "compute-integer"),
        )
    ),
    Row("hashcat-md5", "GH/s", "hashcat -b -m 0", lambda: hashcat(0, 1e9)),
    Row("hashcat-sha256", "GH/s", "hashcat -b -m 1400", lambda: hashcat(1400, 1e9)),
    Row("hashcat-bcrypt", "kH/s", "hashcat -b -m 3200", lambda: hashcat(3200, 1e3)),
)


def report(row: Row) -> bool:
    """Prints one line, and returns false if the row failed."""
    figure, unit, note = "none", "", row.description
    try:
        if shutil.which(row.program):
            figure, unit = f"{row.measure():.3f}", row.unit
    except RowFailed as error:
        figure, note = "FAILED", str(error)
    print(f"{row.name:24}{figure:>10} {unit:5} {note}", flush=True)
    return figure != "FAILED"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "rows", nargs="*", help="run only the rows whose names start so"
    )
    prefixes = tuple(parser.parse_args().rows or [""])
    for prefix in prefixes:
        if not any(row.name.startswith(prefix) for row in ROWS):
            parser.error(f"no row starts with {prefix}")
    passed = [report(row) for row in ROWS if row.name.startswith(prefixes)]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
