#!/usr/bin/env python3
"""Draws the speeds in the benchmarks' Markdown tables as SVG, with the applications first."""

from __future__ import annotations

import argparse
import html
import re
import sys
from pathlib import Path

from report import LONGEST, SHORTEST, place

Speeds = dict[str, float]

# The rows of compare.py that the picture shows.
HEADLINE = (
    *("launch", "launch-event", "launch-profiled-kept", "launch-finish", "allocate"),
    *("write-4KiB", "write-pageable", "read-pageable", "write-pinned", "copy-in"),
    *("fill-word", "map-classic", "map-use", "build-new"),
    *("build-cached", "nbody", "reduction", "image-convolution", "image-resize"),
    *("sgemm", "hashcat-sha256"),
)
LINE_HEIGHT = 18


def read_speeds(markdown: str, first_heading: str, column: str) -> Speeds:
    """One column of the tables that start with this heading, by the name of each row."""
    speeds = {}
    for table in re.findall(r"(?:^\|.*\n?)+", markdown, re.MULTILINE):
        heading, *rows = (
            [cell.strip(" `") for cell in line.split("|")[1:]]
            for line in table.splitlines()
        )
        if heading[0] != first_heading or column not in heading:
            continue
        for row in rows:
            cell = dict(zip(heading, row, strict=False)).get(column, "")
            if re.fullmatch(r"\d+\.\d+×", cell):
                speeds[row[0]] = max(float(cell[:-1]), 0.01)
    return speeds


def read_groups(markdown: str) -> dict[str, Speeds]:
    rows = read_speeds(markdown, "Row", "Clutch's speed")
    groups = {
        "Applications": read_speeds(markdown, "Speed over NVIDIA", "Geometric mean"),
        "Calls and kernels": {row: rows[row] for row in rows if row in HEADLINE},
    }
    return {title: speeds for title, speeds in groups.items() if speeds}


def x(speed: float) -> int:
    return 190 + place(speed, 70)


def label(text: str, y: int, weight: str = "normal") -> str:
    style = f'text-anchor="end" font-weight="{weight}"'
    return f'<text x="180" y="{y}" {style}>{html.escape(text)}</text>'


def as_picture(groups: dict[str, Speeds]) -> str:
    bars, y = [], 24
    for title, speeds in groups.items():
        y += LINE_HEIGHT
        bars.append(label(title, y, "bold"))
        for row, speed in speeds.items():
            y += LINE_HEIGHT
            colour = "#2a7ab0" if speed >= 1 else "#c8553d"
            bars += (
                label(row, y),
                f'<path d="M{x(1)} {y - 4}H{x(speed)}" stroke="{colour}" stroke-width="12"/>',
                f'<text x="{x(max(speed, 1)) + 5}" y="{y}">{speed:.2f}×</text>',
            )
        y += LINE_HEIGHT // 2
    scale = ['<rect width="100%" height="100%" fill="white"/>']
    for speed in (2.0**power for power in range(SHORTEST, LONGEST + 1)):
        colour = "#333" if speed == 1 else "#ddd"
        scale += (
            f'<path d="M{x(speed)} 24V{y}" stroke="{colour}"/>',
            f'<text x="{x(speed)}" y="16" text-anchor="middle">{speed:g}×</text>',
        )
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="740" height="{y}" '
        'font-family="sans-serif" font-size="12">'
    )
    return "\n".join((opening, *scale, *bars, "</svg>\n"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="holds tables that bench/apps or compare.py printed, as docs/performance.md does",
    )
    try:
        texts = [path.read_text("utf-8") for path in parser.parse_args().tables]
    except (OSError, UnicodeError) as error:
        parser.error(str(error))
    groups = read_groups("\n\n".join(texts))
    if not groups:
        parser.error("the files hold no table of speeds over NVIDIA's")
    sys.stdout.buffer.write(as_picture(groups).encode())


if __name__ == "__main__":
    main()
