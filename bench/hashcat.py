#!/usr/bin/env python3
"""Runs hashcat on the first OpenCL platform, and prints rows as bench-opencl does.

Each row gives `none` if hashcat is not on the PATH. In every row, more is better.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass


class RowFailed(Exception):
    """hashcat failed, or did not print its figure."""


@dataclass(frozen=True)
class Row:
    name: str
    mode: int
    unit: str
    hashes_per_unit: float


ROWS = (
    Row("hashcat-md5", 0, "GH/s", 1e9),
    Row("hashcat-sha256", 1400, "GH/s", 1e9),
    Row("hashcat-bcrypt", 3200, "kH/s", 1e3),
)


def hashes_per_second(mode: int) -> int:
    """hashcat first tests the kernels on a known password, and fails if they miss it."""
    done = subprocess.run(
        (
            *("hashcat", "--benchmark", f"--hash-type={mode}", "--machine-readable"),
            *("--backend-ignore-cuda", "--backend-ignore-hip", "--backend-devices=1"),
        ),
        # It uses a vendor's instructions only if the platform bears that vendor's name.
        env=os.environ | {"CLUTCH_IDENTITY": "vendor"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        complaint = " ".join((done.stderr or done.stdout).split())
        raise RowFailed(f"exit status {done.returncode}: {complaint[:200]}")
    found = re.search(rf"^1:{mode}:.*:(\d+)$", done.stdout, re.MULTILINE)
    if not found:
        raise RowFailed("hashcat gave no speed")
    return int(found[1])


def report(row: Row) -> bool:
    """Prints one line, and returns false if the row failed."""
    figure, unit, note = "none", "", f"hashcat -b -m {row.mode}"
    try:
        if shutil.which("hashcat"):
            speed = hashes_per_second(row.mode) / row.hashes_per_unit
            figure, unit = f"{speed:.3f}", row.unit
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
