"""A device's results: one JSON file, with a line for each test."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from probe import Device
from suites import UsageError
from verdict import STATUSES, Result


@dataclass
class Results:
    slug: str
    name: str
    driver_version: str
    platform_devices: int
    # What the device reported under each CLUTCH_MEMORY_LIMIT.
    memory: dict[str, dict[str, int]]
    capabilities: dict[str, int]
    extensions: list[str]
    tests: dict[str, Result] = field(default_factory=dict)

    @staticmethod
    def empty(device: Device, memory_limit: str) -> Results:
        return Results(
            slug=device.slug,
            name=device.name,
            driver_version=device.driver_version,
            platform_devices=device.platform_devices,
            memory={memory_limit: device.memory},
            capabilities=device.capabilities,
            extensions=device.extensions,
        )

    @staticmethod
    def load(path: Path) -> Results:
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
            tests = {name: Result.parse(text) for name, text in stored["tests"].items()}
            return Results(**{**stored, "tests": tests})
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise UsageError(f"{path} holds no results: {error}") from error

    def save(self, path: Path) -> None:
        """Whole or not at all, so that a run can be killed at any time."""
        tests = {name: str(result) for name, result in sorted(self.tests.items())}
        text = json.dumps({**vars(self), "tests": tests}, indent=1)
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = path.with_name(path.name + ".new")
        temporary.write_text(text + "\n", encoding="utf-8")
        temporary.replace(path)

    def add_older(self, older: Results) -> None:
        """Takes the results that this lacks."""
        if older.slug != self.slug:
            raise UsageError(f"results of {older.slug} and {self.slug} do not mix")
        self.memory = dict(sorted({**older.memory, **self.memory}.items()))
        self.tests = {**older.tests, **self.tests}

    def summary(self) -> str:
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for name, result in sorted(self.tests.items()):
            counts[name.partition("/")[0]][result.status] += 1
        counts["total"] = sum(counts.values(), Counter())
        rows = [(self.slug, *STATUSES)] + [
            (suite, *(str(count[status]) for status in STATUSES))
            for suite, count in counts.items()
        ]
        return "\n".join(
            f"{title:24}" + "".join(f"{cell:>8}" for cell in cells)
            for title, *cells in rows
        )

    def steps_back(self, baseline: Results | None) -> list[str]:
        """A failure counts unless the baseline has it too. So does a lost feature."""
        known = baseline.tests if baseline else {}
        steps = [
            f"{name}: {known.get(name, 'no result')} -> {result}"
            for name, result in sorted(self.tests.items())
            if (result.rank < known[name].rank if name in known else not result.is_good)
        ]
        if baseline:
            lost = [e for e in baseline.extensions if e not in self.extensions] + [
                name
                for name, bits in baseline.capabilities.items()
                if bits & ~self.capabilities.get(name, 0)
            ]
            steps += [f"the device has lost some or all of {name}" for name in lost]
        return steps
