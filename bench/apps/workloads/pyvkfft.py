"""pyvkfft: Fourier transforms of arrays that stay on the device.

The reference is NumPy's transform in double precision.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyopencl
import pyopencl.array
from operation import Array, Job, Operation, Shape, noise, repeat, sized
from pyvkfft.opencl import VkFFTApp


@dataclass(frozen=True)
class Transform:
    # The last `axes` axes are transformed, and any others make a batch.
    shape: Shape
    axes: int
    numbers: str = "complex64"

    @property
    def is_real(self) -> bool:
        return self.numbers.startswith("float")


TRANSFORMS = (
    Transform((4096, 1024), 1),
    Transform((256, 16384), 1),
    Transform((4000, 1009), 1),
    Transform((2048, 2048), 2),
    Transform((1875, 2205), 2),
    Transform((2048, 2048), 2, "float32"),
    Transform((1024, 1024), 2, "complex128"),
    Transform((128, 128, 128), 3),
    Transform((135, 154, 165), 3),
)
SMALL_TRANSFORMS = (
    Transform((8, 256), 1, "complex128"),
    Transform((5, 101), 1),
    Transform((45, 42), 2, "float32"),
)


@functools.cache
def queue() -> Any:
    device = pyopencl.get_platforms()[0].get_devices()[0]
    return pyopencl.CommandQueue(pyopencl.Context([device]))


def make_signal(transform: Transform) -> Array:
    real, imaginary = (noise(transform.shape, seed) - 0.5 for seed in range(2))
    signal = real if transform.is_real else real + 1j * imaginary
    return signal.astype(transform.numbers)


def reference(transform: Transform, signal: Array) -> Array:
    axes = range(-transform.axes, 0)
    if transform.is_real:
        return np.fft.rfftn(signal.astype(float), axes=axes)
    return np.fft.fftn(signal.astype(complex), axes=axes)


def start(transform: Transform, signal: Array) -> Job:
    *others, width = signal.shape
    shape = (*others, width // 2 + 1 if transform.is_real else width)
    source = pyopencl.array.to_device(queue(), signal)
    spectrum = pyopencl.array.empty(
        queue(), shape, np.result_type(signal, np.complex64)
    )
    plan = VkFFTApp(
        signal.shape,
        signal.dtype,
        queue(),
        transform.axes,
        inplace=False,
        r2c=transform.is_real,
    )
    return repeat(
        lambda: plan.fft(source, spectrum), queue().finish, pyopencl.array.Array.get
    )


def operations(small: bool) -> list[Operation]:
    return [
        Operation(
            sized(f"{transform.axes}d-{transform.numbers}", transform.shape),
            partial(make_signal, transform),
            partial(reference, transform),
            partial(start, transform),
            1e-14 if transform.numbers == "complex128" else 5e-6,
        )
        for transform in (SMALL_TRANSFORMS if small else TRANSFORMS)
    ]
