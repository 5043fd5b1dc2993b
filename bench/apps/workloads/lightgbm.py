"""LightGBM: rounds of boosting, whose histograms OpenCL builds.

The reference is the model that LightGBM's CPU code learns from the same table.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import lightgbm
import numpy as np
from operation import Array, Job, Operation, noise

CHECKED_ROUNDS = 3
CHECKED_ROWS = 10_000
OPTIONS = {"objective": "regression", "num_leaves": 63, "verbosity": -1}
ON_OPENCL = {"device_type": "gpu", "gpu_platform_id": 0, "gpu_device_id": 0}


def make_table(rows: int, columns: int) -> tuple[Array, Array]:
    table = noise((rows, columns))
    weights = 0.8 ** np.arange(columns, dtype=np.float32)
    return table, np.sin(6 * table) @ weights + table[:, 0] * table[:, -1]


def new_booster(inputs: tuple[Array, Array], options: dict[str, Any]) -> Any:
    return lightgbm.Booster(options, lightgbm.Dataset(*inputs, params=options))


def first_predictions(booster: Any, table: Array) -> Array:
    """Takes back every round so far, and predicts from a few new ones."""
    for _ in range(booster.current_iteration()):
        booster.rollback_one_iter()
    for _ in range(CHECKED_ROUNDS):
        booster.update()
    predictions = booster.predict(table[:CHECKED_ROWS])
    return np.asarray(predictions - predictions.mean())


def reference(bins: int, inputs: tuple[Array, Array]) -> Array:
    booster = new_booster(inputs, OPTIONS | {"max_bin": bins, "num_threads": 1})
    return first_predictions(booster, inputs[0])


def start(bins: int, inputs: tuple[Array, Array]) -> Job:
    booster = new_booster(inputs, OPTIONS | ON_OPENCL | {"max_bin": bins})
    return Job(
        booster.update, lambda: None, lambda: first_predictions(booster, inputs[0])
    )


def operations(small: bool) -> list[Operation]:
    tables = [(5003, 7, 63)] if small else [(1 << 19, 32, 63), (300_007, 51, 255)]
    return [
        Operation(
            f"boost-{rows}x{columns}-{bins}-bins",
            partial(make_table, rows, columns),
            partial(reference, bins),
            partial(start, bins),
            # The device sums in single precision, so a near tie may give a tree another split.
            0.03,
        )
        for rows, columns, bins in tables
    ]
