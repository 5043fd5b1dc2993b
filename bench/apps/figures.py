"""The benchmark's figures, as a data file and as Markdown tables. Times are in seconds."""

from __future__ import annotations

import dataclasses
import json
import statistics
from dataclasses import dataclass, field


@dataclass
class Measurement:
    """One operation on one driver."""

    # From the inputs on the host to the end of the first step, with its builds.
    first: float | None = None
    # The time of a step in each turn, and their median.
    turns: list[float] = field(default_factory=list)
    steady: float | None = None
    error: float | None = None
    launches: dict[str, int] = field(default_factory=dict)
    failure: str = ""


@dataclass(frozen=True)
class Comparison:
    """The first driver's speed over a rival's, in the operations that passed on both."""

    operations: int
    cold_start: float
    geometric_mean: float
    median: float
    lowest: float
    lowest_operation: str


@dataclass
class Application:
    version: str = ""
    imports: dict[str, float] = field(default_factory=dict)
    # By operation, and then by driver.
    operations: dict[str, dict[str, Measurement]] = field(default_factory=dict)
    # Those that belong to no one operation.
    failures: list[str] = field(default_factory=list)

    def all_failures(self) -> list[str]:
        return self.failures + [
            f"{name} on {driver}: {measurement.failure}"
            for name, by_driver in self.operations.items()
            for driver, measurement in by_driver.items()
            if measurement.failure
        ]

    def passed(self, *drivers: str) -> list[str]:
        return [
            name
            for name, by_driver in self.operations.items()
            if not any(by_driver[driver].failure for driver in drivers)
        ]

    def cold_start(self, driver: str, names: list[str]) -> float:
        """The import and the first step of each of these operations, with empty caches."""
        firsts = (self.operations[name][driver].first or 0 for name in names)
        return self.imports.get(driver, 0) + sum(firsts)

    def speed(self, name: str, ours: str, rival: str) -> float | None:
        mine, theirs = (self.operations[name][each].steady for each in (ours, rival))
        return theirs / mine if mine and theirs else None

    def compare(self, ours: str, rival: str) -> Comparison | None:
        names = self.passed(ours, rival)
        speeds = {n: speed for n in names if (speed := self.speed(n, ours, rival))}
        if not speeds:
            return None
        lowest = min(speeds, key=speeds.__getitem__)
        return Comparison(
            len(speeds),
            self.cold_start(rival, names) / self.cold_start(ours, names),
            statistics.geometric_mean(speeds.values()),
            statistics.median(speeds.values()),
            speeds[lowest],
            lowest,
        )


def markdown(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def times(speed: float | None) -> str:
    return f"{speed:.2f}×" if speed else ""


@dataclass
class Figures:
    small: bool
    # Each driver's platform, device and version. The first is compared with the others.
    drivers: dict[str, dict[str, str]] = field(default_factory=dict)
    applications: dict[str, Application] = field(default_factory=dict)

    def comparisons(self) -> dict[str, dict[str, Comparison]]:
        """By rival, and then by application."""
        ours, *rivals = self.drivers
        return {
            rival: {
                name: comparison
                for name, application in self.applications.items()
                if (comparison := application.compare(ours, rival))
            }
            for rival in rivals
        }

    def as_json(self) -> str:
        whole = {"comparisons": self.comparisons()} | dataclasses.asdict(self)
        return json.dumps(whole, indent=1, default=dataclasses.asdict) + "\n"

    def operations_table(self, name: str) -> str:
        ours, *rivals = self.drivers
        application = self.applications[name]
        rows = []
        for operation, by_driver in application.operations.items():
            row = [f"`{operation}`"]
            for measurement in (by_driver[driver] for driver in self.drivers):
                steady = f"{1e3 * measurement.steady:.4g}" if measurement.steady else ""
                row.append(f"{steady} FAILED" if measurement.failure else steady)
            row += (times(application.speed(operation, ours, each)) for each in rivals)
            rows.append(row)
        units = (f"{driver}, ms" for driver in self.drivers)
        return markdown([name, *units, *(f"Over {each}" for each in rivals)], rows)

    def cold_starts_table(self) -> str:
        rows = []
        for name, application in self.applications.items():
            passed = application.passed(*self.drivers)
            seconds = (application.cold_start(each, passed) for each in self.drivers)
            share = f"{len(passed)} of {len(application.operations)}"
            rows.append(
                [name, application.version, share, *(f"{each:.2f}" for each in seconds)]
            )
        units = (f"Cold start on {driver}, s" for driver in self.drivers)
        return markdown(
            ["Application", "Version", "Operations that passed", *units], rows
        )

    def speed_tables(self) -> list[str]:
        columns = ["Cold start", "Geometric mean", "Median", "Lowest"]
        return [
            markdown(
                [f"Speed over {rival}", *columns],
                [
                    [
                        name,
                        *map(
                            times, (each.cold_start, each.geometric_mean, each.median)
                        ),
                        f"{times(each.lowest)} (`{each.lowest_operation}`)",
                    ]
                    for name, each in comparisons.items()
                ],
            )
            for rival, comparisons in self.comparisons().items()
        ]
