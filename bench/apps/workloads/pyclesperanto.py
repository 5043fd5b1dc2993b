"""pyclesperanto: operations on volumes that stay on the device. NumPy and SciPy are the reference."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyclesperanto as cle
from operation import Array, Job, Operation, Shape, noise, repeat, sized
from scipy import ndimage

RADIUS = 2
RADII = {"radius_x": RADIUS, "radius_y": RADIUS, "radius_z": RADIUS}
WIDTH = 2 * RADIUS + 1
BALL = (np.square(np.indices((WIDTH,) * 3) - RADIUS).sum(0) <= RADIUS**2).astype(
    np.float32
)
WEIGHTS = noise((3, 3, 3))


@dataclass(frozen=True)
class Call:
    name: str
    # Takes two volumes, and a third that it may write into.
    on_device: Callable[[Any, Any, Any], Any]
    on_host: Callable[[Array, Array], Any]
    tolerance: float = 1e-6


def count_objects(labels: Any) -> Any:
    """Two labellings number their objects differently, so the sizes are compared."""
    return np.sort(np.bincount(np.ravel(labels)))


CALLS = (
    Call("add", lambda a, b, _: cle.add_images_weighted(a, b, None, 1, 1), np.add),
    Call(
        "add-into", lambda a, b, out: cle.add_images_weighted(a, b, out, 1, 1), np.add
    ),
    Call(
        "exponential", lambda a, _, out: cle.exponential(a, out), lambda a, _: np.exp(a)
    ),
    Call("greater", lambda a, b, _: cle.greater(a, b), np.greater, 0),
    Call("transpose-xz", lambda a, *_: cle.transpose_xz(a), lambda a, _: a.T, 0),
    Call(
        "maximum-z-projection",
        lambda a, *_: cle.maximum_z_projection(a),
        lambda a, _: a.max(0),
        0,
    ),
    Call(
        "mean-y-projection",
        lambda a, *_: cle.mean_y_projection(a),
        lambda a, _: a.mean(1, dtype=float),
    ),
    Call(
        "sum",
        lambda a, *_: cle.sum_of_all_pixels(a),
        lambda a, _: a.sum(dtype=float),
        1e-5,
    ),
    Call(
        "gaussian-blur",
        lambda a, *_: cle.gaussian_blur(a, None, 2, 2, 2),
        lambda a, _: ndimage.gaussian_filter(a, 2, mode="nearest"),
        1e-5,
    ),
    Call(
        "mean-box",
        lambda a, *_: cle.mean_filter(a, connectivity="box", **RADII),
        lambda a, _: ndimage.uniform_filter(a, WIDTH, mode="nearest"),
    ),
    Call(
        "mean-sphere",
        lambda a, _, out: cle.mean_filter(a, out, connectivity="sphere", **RADII),
        lambda a, _: ndimage.correlate(a, BALL / BALL.sum(), mode="nearest"),
    ),
    Call(
        "maximum-sphere",
        lambda a, _, out: cle.maximum_filter(a, out, connectivity="sphere", **RADII),
        lambda a, _: ndimage.maximum_filter(a, footprint=BALL, mode="nearest"),
        0,
    ),
    Call(
        "median-box",
        lambda a, *_: cle.median(a, None, 1, 1, 1, "box"),
        lambda a, _: ndimage.median_filter(a, 3, mode="nearest"),
        0,
    ),
    Call(
        "convolve",
        lambda a, *_: cle.convolve(a, WEIGHTS),
        lambda a, _: ndimage.correlate(a, WEIGHTS, mode="nearest"),
    ),
    Call(
        "label-objects",
        lambda a, *_: cle.connected_component_labeling(
            cle.greater_constant(a, None, 0.95)
        ),
        lambda a, _: count_objects(
            ndimage.label(a > np.float32(0.95), np.ones((3,) * 3))[0]
        ),
        0,
    ),
)


def start(call: Call, volumes: list[Array]) -> Job:
    first, second = map(cle.push, volumes)
    output, flag = cle.create_like(first), cle.push(np.ones(1, np.float32))

    def read(answer: Any) -> Array:
        result = np.asarray(answer).squeeze()
        return np.asarray(
            count_objects(result) if call.name == "label-objects" else result
        )

    # pyclesperanto has no call that only waits, but reading one number follows all earlier work.
    return repeat(lambda: call.on_device(first, second, output), flag.get, read)


def make_volumes(shape: Shape) -> list[Array]:
    return [noise(shape), noise(shape, 1)]


def reference(call: Call, volumes: list[Array]) -> Array:
    return np.asarray(call.on_host(*volumes))


def operations(small: bool) -> list[Operation]:
    shapes = [(11, 29, 37)] if small else [(64, 256, 256), (61, 251, 257)]
    return [
        Operation(
            sized(call.name, shape),
            partial(make_volumes, shape),
            partial(reference, call),
            partial(start, call),
            call.tolerance,
        )
        for shape in shapes
        for call in CALLS
    ]
