"""The runner, against a small fake suite that speaks as the CTS's harness does."""

from __future__ import annotations

import contextlib
import dataclasses
import io
import json
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import cts
from probe import Device
from results import Results
from suites import numbered_ranges
from verdict import Result, judge

DEVICE = Device(
    name="Test GPU 9000",
    kind="gpu",
    index=1,
    driver_version="1.0 Clutch 0.1.0 c0de",
    library=Path(),
    platform_devices=2,
    extensions=["cl_khr_fp16", "cl_khr_fp64"],
    capabilities={"single_fp_config": 0b111},
    memory={"global_mem_size": 4 << 30},
)

FAKE_SUITE = r"""#!/bin/sh
if [ "$1" = --list ]; then printf '\t%s\n' $FAKE_TESTS; exit; fi
echo "$* $CLUTCH_MEMORY_LIMIT $CL_DEVICE_TYPE:$CL_DEVICE_INDEX" \
  $CLUTCH_CPU_DEVICES >> "$0.calls"
echo "Compute Device Name = Test GPU 9000, Compute Device Vendor = Test," \
  "Compute Device Version = OpenCL 3.0 ${FAKE_DRIVER:-Clutch}"
for test; do
  case " $FAKE_TESTS " in *" $test "*) ;; *) continue;; esac
  echo "$test..."
  result=pass ending=passed
  case $test in
    declines) echo "cl_khr_foo is not supported"
      result=skip ending="test not supported";;
    declines_silently|pipe_copy) result=skip ending="test not supported";;
    pretends) echo "Note: device does not support images. Skipping test...";;
    leaves_a_part) echo "cl_khr_fp16 not supported; skipping half tests.";;
    fails|"$FAKE_BROKEN") echo "ERROR: wrong sum (from /cts/sum.cpp:12)"
      result=fail ending=FAILED failed=1;;
    crashes) kill -SEGV $$;;
    crashes_after_another) [ -z "$results" ] || kill -SEGV $$;;
    hangs) sleep 60;;
    quits) exit 0;;
    rebuilds) echo more >> "$FAKE_REBUILT";;
  esac
  echo "$test $ending"
  results="${results:+$results, }\"$test\": \"$result\""
done
[ -z "$failed" ] || echo "FAILED 1 of 9 sub-tests."
echo "{\"results\": {$results}}" > "$CL_CONFORMANCE_RESULTS_FILENAME"
[ -z "$failed" ]
"""


class RunnerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(" é")))
        self.results = self.root / "out/results.json"
        self.stored = self.root / "stored/test-gpu-9000.json"
        self.library = self.root / "lib/libclutch.so"
        self.compiler = self.root / "bin/clutch-cc"
        for path in (self.library, self.compiler):
            path.parent.mkdir()
            path.write_text("first")
        self.device = dataclasses.replace(DEVICE, library=self.library)
        self.enterContext(mock.patch("cts.find_device", lambda _: self.device))
        for name in ("test_api", "test_allocations"):
            program = self.root / "cts/deep/down" / name
            program.parent.mkdir(parents=True, exist_ok=True)
            program.write_text(FAKE_SUITE)
            program.chmod(0o755)

    def main(self, *arguments: str | Path) -> int:
        self.printed = io.StringIO()
        with (
            contextlib.redirect_stdout(self.printed),
            contextlib.redirect_stderr(self.printed),
        ):
            return cts.main([*map(str, arguments), f"--stored={self.stored.parent}"])

    def run_tests(self, tests: str, *options: str, **variables: str) -> int:
        with mock.patch.dict(os.environ, FAKE_TESTS=tests, **variables):
            os.environ.pop("CLUTCH_CPU_DEVICES", None)
            output = f"--output={self.results.parent}"
            return self.main("run", self.root / "cts", *(options or ["api"]), output)

    def outcomes(self, path: Path | None = None) -> dict[str, str]:
        tests = Results.load(path or self.results).tests
        return {name: str(result) for name, result in tests.items()}

    def build_of_run(self, tests: str, *options: str) -> str:
        self.assertEqual(self.run_tests(tests, *options), 0)
        return Results.load(self.results).build

    def calls(self, suite: str = "api") -> list[str]:
        path = self.root / f"cts/deep/down/test_{suite}.calls"
        return sorted(path.read_text().splitlines())

    def test_tells_every_kind_of_ending_apart(self) -> None:
        expected = {
            "works": "pass",
            "declines": "skip: cl_khr_foo is not supported",
            "declines_silently": "skip: the test says that it does not apply",
            "pipe_copy": "skip: needs pipes",
            "pretends": "skip: Note: device does not support images. Skipping test...",
            "leaves_a_part": "pass: cl_khr_fp16 not supported; skipping half tests.",
            "fails": "fail: ERROR: wrong sum",
            "crashes": "crash: Segmentation fault",
            "hangs": "timeout: after 2 s",
            "quits": "fail: exit status 0, and its result is None",
        }
        for batch in ("--batch=1", "--batch=10"):
            status = self.run_tests(" ".join(expected), "api", "--timeout=2", batch)
            self.assertEqual(status, cts.STEP_BACK)
            named = {f"api/{test}": result for test, result in expected.items()}
            self.assertEqual(self.outcomes(), named)
            logs = {path.name for path in (self.results.parent / "logs").iterdir()}
            self.assertEqual(logs, {f"api-{t}.log" for t in expected if t != "works"})

    def test_a_batch_hides_no_crash_that_needs_an_earlier_test(self) -> None:
        self.run_tests("a b crashes_after_another c d", "api", "--batch=3")
        bad = {k: v for k, v in self.outcomes().items() if v != "pass"}
        self.assertEqual(
            bad, {"api/crashes_after_another": "crash: Segmentation fault"}
        )
        tests = [call.partition(" 4G")[0] for call in self.calls()]
        self.assertEqual(tests, ["a crashes_after_another d", "a d", "b c"])

    def test_selects_the_device_and_caps_its_memory(self) -> None:
        self.assertEqual(self.run_tests("one two", "api/t*"), 0)
        self.assertEqual(self.calls(), ["two 4G gpu:1"])
        self.assertEqual(Results.load(self.results).memory, {"4G": DEVICE.memory})

    def test_a_cpu_is_one_of_two_whether_it_is_named_or_first(self) -> None:
        self.device = dataclasses.replace(self.device, kind="cpu", index=0)
        self.assertEqual(self.run_tests("first"), 0)
        self.assertEqual(self.run_tests("named", "api", "--device=cpu"), 0)
        self.assertEqual(self.calls(), ["first 4G cpu:0 2", "named 4G cpu:0 2"])

    def test_split_and_uncapped_tests_have_results_of_their_own(self) -> None:
        self.run_tests("buffer", "allocations", "--memory-limit=none")
        self.assertEqual(
            self.calls("allocations"),
            ["multiple buffer  gpu:1", "single buffer  gpu:1"],
        )
        self.assertIn("allocations/buffer single (memory limit none)", self.outcomes())

    def test_a_failure_is_explained_by_its_error_and_not_by_a_tolerance(self) -> None:
        output = "one...\nMax allowed error: 2.25\nERROR: wrong sum\none FAILED\n"
        self.assertEqual(str(judge("one", 1, "fail", output)), "fail: ERROR: wrong sum")

    def test_an_error_that_a_test_skips_over_is_a_failure(self) -> None:
        output = (
            "one...\n**** ERROR: Unable to parse a name. Skipping....\none passed\n"
        )
        self.assertEqual(judge("one", 0, "pass", output).status, "fail")

    def test_numbered_ranges_leave_no_gap(self) -> None:
        self.assertEqual(numbered_ranges(25, 10), (("0", "10"), ("10", "10"), ("20",)))

    def test_refuses_results_from_another_driver(self) -> None:
        self.assertEqual(self.run_tests("works", FAKE_DRIVER="CUDA"), cts.CANNOT_RUN)
        self.assertEqual(self.outcomes(), {})

    def test_names_what_it_cannot_find(self) -> None:
        for selection, missing in (("api/typo", "api/typo"), ("basic", "test_basic")):
            self.assertEqual(self.run_tests("works", selection), cts.CANNOT_RUN)
            self.assertIn(missing, self.printed.getvalue())

    def test_stops_at_the_deadline_and_resumes(self) -> None:
        status = self.run_tests("first hangs last", "api", "-j1", "--deadline=2")
        self.assertEqual(status, cts.UNFINISHED)
        self.assertEqual(self.outcomes(), {"api/first": "pass"})
        self.run_tests("first last", "api", f"--resume={self.results}")
        self.assertEqual(self.outcomes(), {"api/first": "pass", "api/last": "pass"})
        self.assertEqual(self.calls().count("first 4G gpu:1"), 1)

    def test_retries_failures_only_when_asked(self) -> None:
        self.run_tests("flaky", FAKE_BROKEN="flaky")
        resume = ("api", f"--resume={self.results}")
        self.assertEqual(self.run_tests("flaky", *resume), cts.STEP_BACK)
        self.assertEqual(self.run_tests("flaky", *resume, "--retry"), 0)

    def test_a_stored_failure_is_no_step_back_but_a_new_one_is(self) -> None:
        self.run_tests("works fails")
        self.assertEqual(self.main("merge", self.results), cts.STEP_BACK)
        self.assertFalse(self.stored.exists())
        self.assertEqual(self.main("merge", self.results, "--accept"), 0)
        self.assertEqual(self.run_tests("works fails"), 0)
        self.assertEqual(self.run_tests("works", FAKE_BROKEN="works"), cts.STEP_BACK)
        self.assertIn("step back: api/works: pass -> fail", self.printed.getvalue())

    def test_a_new_skip_or_a_lost_feature_is_a_step_back(self) -> None:
        baseline = Results.empty(DEVICE, "older", "4G")
        baseline.add("api/pretends", Result("pass"))
        baseline.save(self.stored)
        self.assertEqual(self.run_tests("pretends"), cts.STEP_BACK)
        for lesser in (
            dataclasses.replace(self.device, extensions=["cl_khr_fp64"]),
            dataclasses.replace(self.device, capabilities={"single_fp_config": 0b101}),
        ):
            self.device = lesser
            self.assertEqual(self.run_tests("works"), cts.STEP_BACK)

    def test_merges_runs_with_the_newest_winning(self) -> None:
        self.run_tests("one two", FAKE_BROKEN="two")
        older = self.results.rename(self.root / "older.json")
        self.run_tests("two three")
        self.assertEqual(self.main("merge", older, self.results), 0)
        expected = {"api/one": "pass", "api/two": "pass", "api/three": "pass"}
        self.assertEqual(self.outcomes(self.stored), expected)

    def test_does_not_mix_devices(self) -> None:
        self.run_tests("works")
        self.device = dataclasses.replace(self.device, kind="cpu")
        status = self.run_tests("works", "api", f"--resume={self.results}")
        self.assertEqual(status, cts.CANNOT_RUN)

    def test_a_build_is_the_bytes_of_the_library_and_of_the_compiler(self) -> None:
        first = self.build_of_run("works")
        self.assertRegex(first, r"^c0de\+[0-9a-f]{12}$")
        for path in (self.library, self.compiler):
            path.write_text("other")
            self.assertNotEqual(self.build_of_run("works"), first)
            path.write_text("first")
            self.assertEqual(self.build_of_run("works"), first)

    def test_a_resumed_result_keeps_its_build(self) -> None:
        old = self.build_of_run("one")
        self.library.write_text("second")
        new = self.build_of_run("one two", "api", f"--resume={self.results}")
        builds = Results.load(self.results).builds
        self.assertEqual(builds, {"api/one": old, "api/two": new})
        self.assertIn("1 of 2 results are from the current", self.printed.getvalue())

    def test_a_merged_result_keeps_its_build(self) -> None:
        old = self.build_of_run("one two three four")
        self.main("merge", self.results)
        before = self.stored.read_text().splitlines()
        self.compiler.write_text("second")
        new = self.build_of_run("two")
        self.assertIn("Of the 4 stored, 0 are from this", self.printed.getvalue())

        self.assertEqual(self.main("merge", self.results), 0)
        printed = self.printed.getvalue()
        self.assertIn(f"1 of 4 results are from the current build, {new}.", printed)
        self.assertRegex(printed, r"\napi +4 +0 +0 +0 +0 +1\n")
        stored = self.stored.read_text()
        self.assertEqual(json.loads(stored)["builds"], {"api": old, "api/two": new})
        self.assertEqual(stored.splitlines()[-7:], before[-7:])
        builds = Results.load(self.stored).builds
        self.assertEqual((builds["api/one"], builds["api/two"]), (old, new))
        self.run_tests("one")
        self.assertIn("Of the 4 stored, 1 are from this", self.printed.getvalue())

    def test_a_rebuild_ends_the_run_with_no_result_for_the_running_test(self) -> None:
        for path in (self.library, self.compiler):
            status = self.run_tests(
                "first rebuilds last", "api", "-j1", FAKE_REBUILT=str(path)
            )
            self.assertEqual(status, cts.CANNOT_RUN)
            self.assertIn(f"{path.name} changed", self.printed.getvalue())
            self.assertEqual(self.outcomes(), {"api/first": "pass"})

    def test_a_file_of_version_0_1_0_merges_with_its_builds_unknown(self) -> None:
        known = self.build_of_run("one two")
        self.main("merge", self.results)
        old = {
            "slug": "test-gpu-9000",
            "name": "Test GPU 9000",
            "driver_version": DEVICE.driver_version,
            "platform_devices": 2,
            "memory": {"4G": DEVICE.memory},
            "capabilities": DEVICE.capabilities,
            "extensions": DEVICE.extensions,
            "tests": {"api/two": "pass", "basic/three": "skip: needs pipes"},
        }
        self.results.write_text(json.dumps(old))
        self.assertEqual(self.main("merge", self.results), 0)
        self.assertEqual(
            Results.load(self.stored).builds,
            {"api/one": known, "api/two": "unknown", "basic/three": "unknown"},
        )
        self.assertIn("0 of 3 results are from the current", self.printed.getvalue())
