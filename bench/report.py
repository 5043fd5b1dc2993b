"""Benchmark figures as a Markdown table, as CSV and as a chart of text."""

from __future__ import annotations

import csv
import math
import statistics
from dataclasses import dataclass, field
from pathlib import Path

# Bars are on a scale of powers of two, and end at these.
SHORTEST, LONGEST = -1, 6
# Where the second subject lacks a feature, the row that does the same work without it.
RIVAL_ROWS = {
    "launch-replayed": "launch",
    "launch-finish-replayed": "launch-finish",
    "update-replayed": "update-plain",
    "priority-high": "priority-usual",
}
# The starts of the names of each mean's rows. clFFT's are left out, as one of them is 17 times
# slower on NVIDIA's driver for no known reason.
MEANS = {
    "our own kernels": ("nbody", "stencil", "reduction", "histogram", "transcendental"),
    "others' kernels": ("sgemm", "dgemm", "hashcat-"),
}


@dataclass
class Results:
    """Each row's figures by subject. The first subject is compared with the second."""

    subjects: tuple[str, ...]
    units: dict[str, str] = field(default_factory=dict)
    figures: dict[str, dict[str, float]] = field(default_factory=dict)
    rounds: dict[tuple[str, str], list[float]] = field(default_factory=dict)

    def add(self, row: str, unit: str, subject: str, figure: float) -> None:
        """A row that is added several times has the median."""
        rounds = self.rounds.setdefault((row, subject), [])
        rounds.append(figure)
        self.units[row] = unit
        self.figures.setdefault(row, {})[subject] = statistics.median(rounds)

    def cells(self, row: str) -> list[str]:
        """The row's unit, and each subject's figure."""
        figures = self.figures[row]
        each = (f"{figures[s]:.5g}" if s in figures else "" for s in self.subjects)
        return [self.units[row], *each]

    def speeds(self) -> dict[str, float]:
        """Above 1 where the first subject is better. More is better only in a rate."""
        speeds = {}
        for row, figures in self.figures.items():
            ours, theirs = (figures.get(subject) for subject in self.subjects[:2])
            if row in RIVAL_ROWS:
                theirs = self.figures.get(RIVAL_ROWS[row], {}).get(self.subjects[1])
            if ours and theirs:
                is_rate = self.units[row].endswith("/s")
                speeds[row] = ours / theirs if is_rate else theirs / ours
        return speeds


def as_table(results: Results) -> str:
    speeds = results.speeds()
    heading = ["Row", "Unit", *results.subjects, f"{results.subjects[0]}'s speed"]
    lines = [heading, ["---"] * len(heading)]
    for row in results.figures:
        speed = f"{speeds[row]:.2f}×" if row in speeds else ""
        lines.append([f"`{row}`", *results.cells(row), speed])
    for name, starts in MEANS.items():
        if some := [speed for row, speed in speeds.items() if row.startswith(starts)]:
            mean, median = statistics.geometric_mean(some), statistics.median(some)
            blanks = [""] * (len(heading) - 2)
            title = f"Geometric mean and median of {name}"
            lines.append([title, *blanks, f"{mean:.2f}× and {median:.2f}×"])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def write_csv(results: Results, path: Path) -> None:
    speeds = results.speeds()
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(("row", "unit", *results.subjects, "speed"))
        for row in results.figures:
            speed = f"{speeds[row]:.2f}" if row in speeds else ""
            writer.writerow((row, *results.cells(row), speed))


def place(speed: float, per_doubling: int) -> int:
    """How far a bar's end is from the scale's start."""
    doublings = min(max(math.log2(speed), SHORTEST), LONGEST)
    return round((doublings - SHORTEST) * per_doubling)


def as_chart(results: Results) -> str:
    lines = []
    even = place(1, 8)
    for row, speed in results.speeds().items():
        end = place(speed, 8)
        bar = f"{'#' * (even - end):>{even}}|{'#' * (end - even)}"
        lines.append(f"{row:26}{speed:6.2f}× {bar}")
    return "\n".join(lines)
