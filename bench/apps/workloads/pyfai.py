"""pyFAI and silx, its OpenCL library: reductions of X-ray images, from the host to the host.

The references are pyFAI's Cython code, SciPy, and the exact projections of Gaussian spots.
silx is imported late, as it does not load in the references' process, which has no platform.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from operation import Array, Job, Operation, Shape, noise, relative_error, repeat, sized
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator
from scipy import ndimage

PIXEL = 172e-6
FIRST_DEVICE = {"platformid": 0, "deviceid": 0}
# The offsets from the centre and the width of each spot, in widths of the image.
SPOTS = ((0.1, -0.15, 0.04), (-0.2, 0.05, 0.03), (0.0, 0.1, 0.06))


@dataclass(frozen=True)
class Reduction:
    name: str
    function: str
    splitting: str
    algorithm: str
    tolerance: float
    error: Callable[[Array, Array], float] = relative_error


def histogram_error(result: Array, reference: Array) -> float:
    """Rounding moves a few pixels to the next bin, so a fifth of the bins may be less exact."""
    most_bins = float(np.quantile(abs(result - reference) / reference, 0.8))
    return max(most_bins, relative_error(result, reference) / 1000)


REDUCTIONS = (
    Reduction("integrate-csr", "integrate1d", "bbox", "csr", 1e-6),
    # This passes only with 64-bit atomics. Without them pyFAI sums in single precision.
    Reduction(
        "integrate-histogram", "integrate1d", "no", "histogram", 1.3e-7, histogram_error
    ),
    Reduction("integrate-2d", "integrate2d", "bbox", "csr", 1e-6),
    Reduction("sigma-clip", "sigma_clip", "no", "csr", 1e-4),
    Reduction("azimuthal-median", "medfilt1d_ng", "no", "csr", 1e-3),
)


@functools.cache
def integrator(shape: Shape) -> Any:
    detector = Detector(PIXEL, PIXEL, max_shape=shape)
    row, column = 0.4 * PIXEL * shape[0], 0.55 * PIXEL * shape[1]
    return AzimuthalIntegrator(0.2, row, column, detector=detector, wavelength=1e-10)


def counts(shape: Shape) -> Array:
    return np.random.default_rng(0).poisson(1000, shape).astype(np.int32)


def reduce(reduction: Reduction, image: Array, *implementation: object) -> Array:
    method = (reduction.splitting, reduction.algorithm, *implementation)
    options = {"error_model": "poisson"} if reduction.function == "sigma_clip" else {}
    function = getattr(integrator(image.shape), reduction.function)
    result = function(
        image, min(image.shape) // 2, unit="2th_deg", method=method, **options
    )
    return np.asarray(np.nan_to_num(result.intensity))


def reduce_on_host(reduction: Reduction, image: Array) -> Array:
    return reduce(reduction, image, "cython")


def start_reduction(reduction: Reduction, image: Array) -> Job:
    return repeat(lambda: reduce(reduction, image, "opencl"))


def start_median(image: Array) -> Job:
    from silx.opencl.medfilt import MedianFilter2D

    median = MedianFilter2D(image.shape, (5, 5), **FIRST_DEVICE)
    return repeat(lambda: median.medfilt2d(image))


def spots(width: int) -> Array:
    y, x = (np.indices((width, width)) - (width - 1) / 2) / width
    shapes = (np.exp(-((x - a) ** 2 + (y - b) ** 2) / (2 * s**2)) for a, b, s in SPOTS)
    return np.asarray(sum(shapes), np.float32)


def angles_for(width: int) -> Array:
    return np.linspace(0, np.pi, width // 4, endpoint=False, dtype=np.float32)


def exact_projections(width: int) -> Array:
    angle = angles_for(width)[:, None]
    place = (np.arange(width) - (width - 1) / 2) / width
    total = np.zeros((len(angle), width))
    for a, b, s in SPOTS:
        centre = a * np.cos(angle) - b * np.sin(angle)
        total += (
            width
            * s
            * np.sqrt(2 * np.pi)
            * np.exp(-((place - centre) ** 2) / (2 * s**2))
        )
    return total.astype(np.float32)


def start_projection(image: Array) -> Job:
    """silx reads the slice through an OpenCL image that is two pixels wider."""
    from silx.opencl.projection import Projection

    projector = Projection(image.shape, angles_for(len(image)), **FIRST_DEVICE)
    return repeat(lambda: projector.projection(image))


def start_reconstruction(projections: Array) -> Job:
    from silx.opencl.backprojection import Backprojection

    angles = angles_for(projections.shape[1])
    projector = Backprojection(projections.shape, angles=angles, **FIRST_DEVICE)
    return repeat(lambda: projector.backprojection(projections))


def backproject_on_host(projections: Array) -> Array:
    width = projections.shape[1]
    place = np.arange(width) - (width - 1) / 2
    total = np.zeros((width, width))
    for angle, row in zip(angles_for(width), projections, strict=True):
        at = place * np.cos(angle) - place[:, None] * np.sin(angle)
        total += np.interp(at, place, row)
    return total


def operations(small: bool) -> list[Operation]:
    shapes = [(195, 187)] if small else [(1024, 1024), (1043, 981)]
    found = [
        Operation(
            sized(reduction.name, shape),
            partial(counts, shape),
            partial(reduce_on_host, reduction),
            partial(start_reduction, reduction),
            reduction.tolerance,
            reduction.error,
        )
        for shape in shapes
        for reduction in REDUCTIONS
    ]
    median_on_host = partial(ndimage.median_filter, size=5, mode="nearest")
    found += (
        Operation(
            sized("median-filter", s),
            partial(noise, s),
            median_on_host,
            start_median,
            0,
        )
        for s in shapes
    )
    for width in [128] if small else [1022, 1024]:
        found += (
            Operation(
                f"project-{width + 2}-wide",
                partial(spots, width),
                lambda image: exact_projections(len(image)),
                start_projection,
                5e-3,
            ),
            Operation(
                f"backproject-{width}-wide",
                partial(exact_projections, width),
                backproject_on_host,
                start_reconstruction,
                5e-3,
            ),
        )
    return found
