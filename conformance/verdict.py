"""Decides what became of a test, from how its process ended and what it wrote."""

from __future__ import annotations

import fnmatch
import re
import signal
from dataclasses import dataclass

STATUSES = ("pass", "skip", "fail", "crash", "timeout")
MAX_REASON = 160

# Many tests report success after saying that they did not run.
SKIP_REMARK = re.compile(
    r"\bskipp(ing|ed)\b|\bnot supported\b|\bunsupported\b|\bdoes(n't| not) support\b"
    r"|\bnot testing\b|\btest not run\b",
    re.IGNORECASE,
)
WHOLE_TEST = re.compile(r"skipping (the |this )?test\b(?! for)", re.IGNORECASE)
ONLY_A_PART = re.compile(r"skipping (\w+ )+tests\b|\bnot testing\b", re.IGNORECASE)
FAILED_TOTAL = re.compile(r"^FAILED.* sub-test", re.MULTILINE)
COMPLAINT = re.compile(r"error|fail", re.IGNORECASE)

# What the tests need that skip without a word, from their source.
SILENT_SKIPS = {
    "*image*_from_*buffer_*tive": "needs cl_ext_image_requirements_info",
    "cl_image_requirements_*": "needs cl_ext_image_requirements_info",
    "test_image_*_queue": "needs a driver that assumes linear tiling",
    "test_consistency_external_*image": "needs a driver that assumes linear tiling",
    "pipe_*": "needs pipes",
    "sub_group_dispatch": "needs sub-groups",
    "negative_invalid_arg_queue": "needs device-side enqueue",
    "set_default_device_command_queue": "needs device-side enqueue",
    "*_command_queue_with_properties_khr": "needs cl_khr_create_command_queue",
    "*set_command_queue_property": "applies only to OpenCL 1.0 devices",
}


@dataclass(frozen=True)
class Result:
    status: str
    # On a pass, it names a part that the test left out.
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}" if self.reason else self.status

    @staticmethod
    def parse(text: str) -> Result:
        status, _, reason = text.partition(": ")
        if status not in STATUSES:
            raise ValueError(f"'{status}' is not a status")
        return Result(status, reason)

    @property
    def is_good(self) -> bool:
        return self.status in ("pass", "skip")

    @property
    def rank(self) -> int:
        """Any move to a lower rank is a step back."""
        if self.status == "pass":
            return 3 if self.reason else 4
        return {"skip": 2, "fail": 1}.get(self.status, 0)


def brief(line: str) -> str:
    """Without the place in the CTS's source, which names the folder it was built in."""
    line = re.sub(r"\(?(from |at )?/\S+\.(cpp|h|c)(:\d+)?\)?", "", line)
    return " ".join(line.split())[:MAX_REASON]


def own_lines(test: str, output: str) -> list[str]:
    """What the test wrote itself, between the harness's lines."""
    _, started, text = output.partition(f"{test}...\n")
    if not started:
        # The whole suite declined, and said why after the harness's last line.
        text = output.partition("(device)\n")[2]
    end = rf"{re.escape(test)} (passed|FAILED|test not supported)\n|Saving results to"
    lines = re.split(end, text, maxsplit=1)[0].splitlines()
    # CLUTCH_LOG's lines are not the test's.
    return [line for line in lines if re.match(r"(?!clutch: ).*\w", line)]


def skip_reason(test: str, lines: list[str]) -> str:
    if remarks := [line for line in lines if SKIP_REMARK.search(line)]:
        return brief(remarks[-1])
    for pattern, reason in SILENT_SKIPS.items():
        if fnmatch.fnmatchcase(test, pattern):
            return reason
    return brief(lines[-1]) if lines else "the test says that it does not apply"


def judge_pass(lines: list[str]) -> Result:
    remarks = [line for line in lines if SKIP_REMARK.search(line)]
    if not remarks:
        return Result("pass")
    # A test that skips over an error of its own has not said that it does not apply.
    if "ERROR" in remarks[0]:
        return Result("fail", brief(remarks[0]))
    if WHOLE_TEST.search(lines[-1]):
        return Result("skip", brief(lines[-1]))
    ran_the_rest = len(remarks) < len(lines) or ONLY_A_PART.search(remarks[0])
    return Result("pass" if ran_the_rest else "skip", brief(remarks[0]))


def judge(test: str, exit_code: int, reported: str | None, output: str) -> Result:
    """`reported` is the test's entry in the suite's own results file, if any."""
    if exit_code < 0:
        return Result("crash", signal.strsignal(-exit_code) or f"signal {-exit_code}")
    lines = own_lines(test, output)
    if exit_code == 0 and not FAILED_TOTAL.search(output):
        if reported == "pass":
            return judge_pass(lines)
        if reported == "skip":
            return Result("skip", skip_reason(test, lines))
    complaints = [
        line for line in lines or output.splitlines() if COMPLAINT.search(line)
    ]
    if complaints:
        # A test may speak of errors while all is well, as in "Max allowed error".
        loud = (line for line in complaints if re.search("ERROR|FAIL", line))
        return Result("fail", brief(next(loud, complaints[0])))
    return Result("fail", f"exit status {exit_code}, and its result is {reported}")


def judge_batch(
    tests: list[str], exit_code: int, reported: dict[str, str], output: str
) -> dict[str, Result]:
    """The results of tests that shared a process. A bad ending counts against those
    that the suite reports as failed, or else against the last to start. If that cut the
    process short, the others get no result."""
    starts = rf"^({'|'.join(map(re.escape, tests))})\.\.\.\n"
    head, *pieces = re.split(starts, output, flags=re.MULTILINE)
    own = {t: f"{t}...\n{text}" for t, text in zip(pieces[::2], pieces[1::2])}
    failed = [test for test in tests if reported.get(test) == "fail"]
    blamed = failed or pieces[-2:-1] or tests[:1]
    results = {}
    for test in tests:
        text = head + own.get(test, "")
        if test in blamed:
            results[test] = judge(test, exit_code, reported.get(test), text)
        elif test in reported:
            results[test] = judge(test, 0, reported[test], FAILED_TOTAL.sub("", text))
    return results
