"""OpenCV: operations on `UMat` images that stay on the device.

The reference is the same call on NumPy arrays, which takes OpenCV's CPU code.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
from operation import Array, Job, Operation, Shape, noise, relative_error, repeat, sized

# OpenCV reads this at its first use of OpenCL, and otherwise takes only a GPU.
os.environ["OPENCV_OPENCL_DEVICE"] = ":GPU|CPU:"

ROTATION = cv2.getRotationMatrix2D((100, 80), 17, 1.1)
DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
SHARPEN = np.float32(noise((5, 5)) / 12)


def scene(shape: Shape, channels: int = 1) -> Array:
    """Bytes with both smooth shapes and fine grain, as a photograph has."""
    height, width = shape
    coarse = noise((height // 12, width // 12, channels))
    smooth = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    image = 220 * smooth + 24 * noise(smooth.shape, 1)
    return np.asarray(image.clip(0, 255), np.uint8)


def grey(shape: Shape) -> list[Array]:
    return [scene(shape)]


def colour(shape: Shape) -> list[Array]:
    return [scene(shape, 3)]


def floats(shape: Shape) -> list[Array]:
    return [scene(shape) / np.float32(255)]


def two_frames(shape: Shape) -> list[Array]:
    image = scene(shape)
    return [image, np.roll(image, (1, 2), (0, 1))]


def patch(shape: Shape) -> list[Array]:
    image = scene(shape)
    return [image, image[20:52, 30:62].copy()]


def with_output(images: Callable[[Shape], list[Array]], shape: Shape) -> list[Array]:
    """Adds an image that the call writes into, so that no step allocates."""
    inputs = images(shape)
    return [*inputs, np.zeros_like(inputs[0])]


@dataclass(frozen=True)
class Call:
    name: str
    images: Callable[[Shape], list[Array]]
    function: Callable[..., Any]
    # OpenCV's two kinds of code may round a byte differently.
    tolerance: float = 5e-3
    error: Callable[[Array, Array], float] = relative_error


def farneback(first: Any, second: Any, flow: Any) -> Any:
    return cv2.calcOpticalFlowFarneback(first, second, flow, 0.5, 3, 15, 3, 5, 1.2, 0)


def inner_error(result: Array, reference: Array) -> float:
    """OpenCV's two kinds of code treat the borders of a flow differently."""
    return relative_error(result[32:-32, 32:-32], reference[32:-32, 32:-32])


def frames_and_flow(shape: Shape) -> list[Array]:
    return [*two_frames(shape), np.zeros((*shape, 2), np.float32)]


CALLS = (
    Call("add", two_frames, cv2.add, 0),
    Call("add-into", partial(with_output, two_frames), cv2.add, 0),
    Call("threshold", grey, lambda a: cv2.threshold(a, 128, 255, 0)[1], 0),
    Call("transpose", floats, cv2.transpose, 0),
    Call("exp", floats, cv2.exp, 1e-6),
    Call("sum", floats, cv2.sumElems, 1e-4),
    Call("to-hsv", colour, lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2HSV)),
    Call("resize", colour, lambda a: cv2.resize(a, None, fx=0.7, fy=0.7)),
    Call("warp-affine", floats, lambda a: cv2.warpAffine(a, ROTATION, None)),
    Call("pyramid-down", grey, cv2.pyrDown),
    Call("blur", grey, lambda a: cv2.blur(a, (5, 5))),
    Call(
        "blur-into",
        partial(with_output, floats),
        lambda a, out: cv2.blur(a, (7, 7), out),
        1e-6,
    ),
    Call("gaussian-blur", floats, lambda a: cv2.GaussianBlur(a, (9, 9), 2), 1e-6),
    Call("filter-2d", floats, lambda a: cv2.filter2D(a, -1, SHARPEN), 1e-6),
    Call("sobel", grey, lambda a: cv2.Sobel(a, cv2.CV_32F, 1, 0), 1e-6),
    Call("median-blur", grey, lambda a: cv2.medianBlur(a, 5), 0),
    Call("bilateral", grey, lambda a: cv2.bilateralFilter(a, 7, 30, 3)),
    Call("dilate", grey, lambda a: cv2.dilate(a, DISC), 0),
    Call("equalize", grey, cv2.equalizeHist),
    Call("integral", grey, cv2.integral, 0),
    Call("harris", grey, lambda a: cv2.cornerHarris(a, 3, 3, 0.04), 1e-4),
    Call(
        "match-template",
        patch,
        lambda a, b: cv2.matchTemplate(a, b, cv2.TM_CCORR),
        1e-4,
    ),
    Call("optical-flow", frames_and_flow, farneback, 1e-3, inner_error),
)


def to_host(answer: Any) -> Array:
    return np.asarray(answer.get() if isinstance(answer, cv2.UMat) else answer)


def start(call: Call, images: list[Array]) -> Job:
    on_device = [cv2.UMat(image) for image in images]
    return repeat(lambda: call.function(*on_device), cv2.ocl.finish, to_host)


def reference(call: Call, images: list[Array]) -> Array:
    return np.asarray(call.function(*images))


def operations(small: bool) -> list[Operation]:
    shapes = [(131, 173)] if small else [(1080, 1920), (2003, 3001)]
    return [
        Operation(
            sized(call.name, shape),
            partial(call.images, shape),
            partial(reference, call),
            partial(start, call),
            call.tolerance,
            call.error,
        )
        for shape in shapes
        for call in CALLS
    ]
