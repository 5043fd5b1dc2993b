#!/usr/bin/env python3
"""Times the start of an OpenCL driver's library, and prints rows as bench-opencl does.

Each figure is the median over new processes.
"""

from __future__ import annotations

import argparse
import ctypes
import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path

ALL_DEVICES = ctypes.c_uint64(0xFFFFFFFF)
PROCESSES = 5


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - start)


def check(code: int) -> None:
    if code != 0:
        raise RuntimeError(f"a call gave {code}")


def load_time(library: str) -> float:
    return milliseconds(lambda: ctypes.CDLL(library))


def load_memory(library: str) -> float:
    def resident() -> int:
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return pages * resource.getpagesize()

    before = resident()
    ctypes.CDLL(library)
    return (resident() - before) / 1e6


def count_time(_library: str) -> float:
    def count() -> None:
        loader = ctypes.CDLL("libOpenCL.so.1")
        platform, number = ctypes.c_void_p(), ctypes.c_uint()
        check(loader.clGetPlatformIDs(1, ctypes.byref(platform), None))
        check(
            loader.clGetDeviceIDs(platform, ALL_DEVICES, 0, None, ctypes.byref(number))
        )

    return milliseconds(count)


def cuda_time(_library: str) -> float:
    return milliseconds(lambda: check(ctypes.CDLL("libcuda.so.1").cuInit(0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the loader's only driver, or libcuda.so.1")
    library = parser.parse_args().library
    is_cuda = library.startswith("libcuda")
    for name, unit, description, measure in (
        ("load-time", "ms", "open the library", load_time),
        ("load-memory", "MB", "the resident memory that this adds", load_memory),
        ("count-devices", "ms", "count devices", cuda_time if is_cuda else count_time),
    ):
        with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
            try:
                figures = pool.map(measure, [library] * PROCESSES, chunksize=1)
            except OSError as error:
                raise SystemExit(error) from error
        print(f"{name:24}{statistics.median(figures):10.3f} {unit:5} {description}")


if __name__ == "__main__":
    main()
