"""The order of compare.py's runs, and the speeds, means and data file that it reports."""

from __future__ import annotations

import tempfile
import unittest
from pathlib import Path

from compare import Part, turns
from report import Results, as_table, write_csv


def results_of(*rows: tuple[str, str, float, float | None]) -> Results:
    results = Results(("Ours", "Theirs"))
    for row, unit, ours, theirs in rows:
        results.add(row, unit, "Ours", ours)
        if theirs:
            results.add(row, unit, "Theirs", theirs)
    return results


class OrderTest(unittest.TestCase):
    def test_each_subject_goes_first_once_and_all_share_an_order_of_rows(self) -> None:
        runs = list(turns([Part("runtime", ("program",), rounds=3)]))
        self.assertEqual(
            [subject for _, subject in runs],
            [
                *("Clutch", "NVIDIA", "CUDA"),
                *("NVIDIA", "CUDA", "Clutch"),
                *("CUDA", "Clutch", "NVIDIA"),
            ],
        )
        self.assertEqual(
            [part.command[1:] for part, _ in runs],
            3 * [()] + 3 * [("--shuffle", "1")] + 3 * [("--shuffle", "2")],
        )


class ReportTest(unittest.TestCase):
    def test_the_data_file_has_each_row_with_its_speed(self) -> None:
        results = results_of(
            ("launch", "us", 2, 5),
            ("launch-replayed", "us", 1, None),
            ("copy", "GB/s", 2, 5),
            ("spirv-nbody", "ms", 3, None),
        )
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "rows.csv")
        write_csv(results, path)
        self.assertEqual(
            path.read_text().splitlines(),
            [
                "row,unit,Ours,Theirs,speed",
                "launch,us,2,5,2.50",
                "launch-replayed,us,1,,5.00",
                "copy,GB/s,2,5,0.40",
                "spirv-nbody,ms,3,,",
            ],
        )

    def test_a_mean_comes_with_its_median(self) -> None:
        results = results_of(
            ("nbody", "ms", 1, 1), ("stencil", "ms", 1, 1), ("reduction", "ms", 1, 8)
        )
        self.assertTrue(as_table(results).endswith("| 2.00× and 1.00× |"))
