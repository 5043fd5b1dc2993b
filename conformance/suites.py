"""The CTS suites that the runner knows, how it splits them, and the named subsets."""

from __future__ import annotations

import fnmatch
import os
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

Arguments = tuple[str, ...]


class UsageError(Exception):
    """The run cannot start or go on, for a reason that the user can mend."""


@dataclass(frozen=True)
class Suite:
    name: str
    program: str = ""
    options: Arguments = ()
    # Added by --shortest.
    shortest: Arguments = ()
    # Each test runs once with each of these.
    parts: tuple[Arguments, ...] = ((),)
    # A pattern for the tests that belong to the mode that we run.
    tests: str = "*"
    # Whether the program takes the name of the test to run, as the harness lists it.
    takes_name: bool = True
    # Whether it looks for its options only after that name.
    name_first: bool = False

    @property
    def file_name(self) -> str:
        return f"test_{self.program or self.name}"


@dataclass(frozen=True)
class Job:
    """A test, or a part of one."""

    suite: str
    program: Path
    test: str
    arguments: Arguments
    takes_name: bool = True
    name_first: bool = False

    def command(self, tests: Arguments) -> Arguments:
        """Runs those tests of the same suite, with this one's arguments."""
        names = tests if self.takes_name else ()
        words = names + self.arguments if self.name_first else self.arguments + names
        return (str(self.program), *words)

    @property
    def name(self) -> str:
        """Its name in results. Other arguments make another result."""
        return " ".join((f"{self.suite}/{self.test}", *self.arguments))


def numbered_ranges(total: int, size: int) -> tuple[Arguments, ...]:
    """A start and a count each. The last has no count, in case a newer CTS has more."""
    *starts, last = range(0, total, size)
    return (*((str(start), str(size)) for start in starts), (str(last),))


WIMPY = ("-w",)
FEW_ATOMICS = (
    *("-internalIterations", "100"),
    *("-noGlobalVariables", "-noGenericAddressSpace"),
)
CHANNEL_TYPES = tuple(
    (f"CL_{name}",)
    for name in (
        *(f"{kind}_INT{bits}" for kind in ("SNORM", "UNORM") for bits in (8, 16)),
        *(f"{s}SIGNED_INT{bits}" for s in ("", "UN") for bits in (8, 16, 32)),
        *("HALF_FLOAT", "FLOAT"),
    )
)
# Checking the reads of one channel type in 3D would take longer than a test may.
VOLUME_PARTS = (
    *(
        ("read", *channel_type, f"CL_ADDRESS_{mode}")
        for channel_type in CHANNEL_TYPES
        for mode in ("CLAMP", "CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT")
    ),
    ("write",),
    ("read_write",),
)
# What the suite leaves out unless asked, in one format.
RARE_READS = tuple(
    ("read", option, "CL_RGBA", "CL_UNORM_INT8")
    for option in ("local_samplers", "use_pitches")
)

# In each group the quick suites come first, so a deadline costs the fewest results.
RUNTIME = (
    Suite("computeinfo"),
    Suite("device_timer"),
    Suite("multiple_device_context", program="multiples"),
    Suite("mem_host_flags"),
    Suite("events"),
    Suite("profiling"),
    Suite("api"),
    Suite("buffers"),
    Suite("basic"),
    Suite("allocations", parts=(("single",), ("multiple",))),
    Suite("thread_dimensions", shortest=WIMPY, tests="quick_*"),
)
LANGUAGE = (
    Suite("compiler"),
    Suite("spirv_new"),
    Suite("printf"),
    Suite("atomics"),
    Suite("commonfns"),
    Suite("geometrics"),
    Suite("generic_address_space"),
    Suite("non_uniform_work_group"),
    Suite("workgroups"),
    Suite("vectors", options=WIMPY),
    Suite("contractions"),
    Suite("relationals"),
    Suite("select", options=WIMPY),
    Suite("half", options=WIMPY, shortest=("-[4096]",)),
    Suite("subgroups"),
    Suite("c11_atomics", shortest=FEW_ATOMICS, name_first=True),
    Suite("integer_ops", options=WIMPY),
    Suite("math_brute_force", "bruteforce", options=WIMPY, shortest=("-[1024]",)),
    Suite(
        "conversions",
        options=WIMPY,
        shortest=("-[4096]",),
        parts=numbered_ranges(1045, 19),
        takes_name=False,
    ),
)
EXTENSIONS = (
    Suite("cl_khr_command_buffer"),
    Suite("cl_khr_mutable_dispatch"),
    Suite("cl_khr_semaphore"),
    Suite("svm"),
    Suite("cl_ext_buffer_device_address"),
)
# It needs a display, so it is in no subset.
OPENGL = (Suite("gl"),)
# Nor are these, which need a Vulkan driver and a CTS that was built for it.
VULKAN = (Suite("vulkan"), Suite("cl_khr_external_semaphore"))
WITH_PITCHES = ((), ("use_pitches",))
IMAGES = (
    Suite("cl_get_info"),
    Suite("kernel_image_methods"),
    Suite("cl_fill_images", parts=WITH_PITCHES),
    Suite("cl_copy_images", parts=WITH_PITCHES),
    Suite("cl_read_write_images", parts=WITH_PITCHES),
    Suite("samplerless_reads", parts=((), ("read_write",))),
    Suite("image_streams", tests="[!123]*"),
    Suite("image_streams", tests="[12]D*", parts=CHANNEL_TYPES + RARE_READS),
    Suite("image_streams", tests="3D", parts=VOLUME_PARTS + RARE_READS),
)
SUITES = RUNTIME + LANGUAGE + EXTENSIONS + OPENGL + VULKAN + IMAGES

# Each is a list of patterns for SUITE or SUITE/TEST.
SUBSETS = {
    "quick": (
        *("computeinfo", "multiple_device_context", "mem_host_flags", "events"),
        *("profiling", "api", "printf", "atomics/atomic_add*", "commonfns/clamp"),
        *("buffers/sub_buffers_*", "buffers/buffer_map_*_int", "basic/barrier"),
        *("basic/hostptr", "basic/local_*", "basic/global_work_offsets"),
        *("compiler/options_*", "compiler/simple_*"),
    ),
    "runtime": tuple(suite.name for suite in RUNTIME),
    "language": tuple(suite.name for suite in LANGUAGE),
    "extensions": tuple(suite.name for suite in EXTENSIONS),
    "images": tuple(suite.name for suite in IMAGES),
}


def find_programs(folder: Path) -> dict[str, Path]:
    """The test programs anywhere under a folder, by file name."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    return {
        path.name: path.resolve()
        for path in sorted(folder.rglob("test_*"), reverse=True)
        if path.is_file() and os.access(path, os.X_OK)
    }


def list_tests(program: Path) -> list[str]:
    listing = subprocess.run(
        [program, "--list"], capture_output=True, text=True, timeout=60, check=False
    )
    lines = listing.stdout.splitlines()
    tests = [line.strip() for line in lines if line.startswith("\t")]
    if listing.returncode != 0 or not tests:
        raise UsageError(f"{program} --list gave no tests: {listing.stderr.strip()}")
    return tests


def matches(pattern: str, suite: str, test: str | None = None) -> bool:
    """Without a test: whether the pattern can match any of the suite's."""
    suite_pattern, _, test_pattern = pattern.partition("/")
    return fnmatch.fnmatchcase(suite, suite_pattern) and (
        test is None or fnmatch.fnmatchcase(test, test_pattern or "*")
    )


def jobs_of(suite: Suite, program: Path, shortest: bool) -> Iterator[Job]:
    options = suite.options + (suite.shortest if shortest else ())
    for test in fnmatch.filter(list_tests(program), suite.tests):
        for part in suite.parts:
            arguments = options + part
            yield Job(
                suite.name, program, test, arguments, suite.takes_name, suite.name_first
            )


def select_jobs(folder: Path, selection: Iterable[str], shortest: bool) -> list[Job]:
    """The jobs that subsets and patterns name. Each pattern must name at least one."""
    patterns = [p for name in selection for p in SUBSETS.get(name, (name,))]
    programs = find_programs(folder)
    jobs: list[Job] = []
    for suite in SUITES:
        if not any(matches(pattern, suite.name) for pattern in patterns):
            continue
        if suite.file_name not in programs:
            raise UsageError(f"there is no program {suite.file_name} under {folder}")
        jobs += (
            job
            for job in jobs_of(suite, programs[suite.file_name], shortest)
            if any(matches(pattern, job.suite, job.test) for pattern in patterns)
        )
    for pattern in patterns:
        if not any(matches(pattern, job.suite, job.test) for job in jobs):
            raise UsageError(f"'{pattern}' names no subset, suite or test")
    return jobs
