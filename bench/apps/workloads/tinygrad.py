"""tinygrad: layers of neural networks and a training step, replayed by its JIT.

The reference is NumPy in double precision.
"""

from __future__ import annotations

import os

# tinygrad reads this when it is imported.
os.environ["DEV"] = "CL"

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from operation import Array, Job, Operation, Shape, noise, repeat
from tinygrad import Device, Tensor, TinyJit


@dataclass(frozen=True)
class Layer:
    name: str
    # The shapes of its inputs, for a size.
    shapes: Callable[[int], list[Shape]]
    on_device: Callable[..., Any]
    on_host: Callable[..., Any]


def softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))


def attention(query: Array, key: Array, value: Array) -> Array:
    scores = query @ key.swapaxes(-1, -2) / np.sqrt(query.shape[-1])
    return np.asarray(softmax(scores) @ value)


def convolution(images: Array, filters: Array) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(images, (3, 3), (2, 3))
    sums = np.einsum("nchwij,ocij->nohw", windows, filters, optimize=True)
    return np.asarray(np.maximum(sums, 0))


def layer_norm(x: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    return np.asarray(centred / np.sqrt(x.var(-1, keepdims=True) + 1e-5))


def gradient_on_device(x: Any, first: Any, second: Any, target: Any) -> Any:
    """The forward and backward passes of two layers. It gives the first layer's gradient."""
    loss = ((x @ first).tanh() @ second - target).square().sum()
    return loss.gradient(first)[0]


def gradient_on_host(x: Array, first: Array, second: Array, target: Array) -> Array:
    hidden = np.tanh(x @ first)
    back = 2 * (hidden @ second - target) @ second.T
    return np.asarray(x.T @ (back * (1 - hidden**2)))


LAYERS = (
    Layer("matmul", lambda n: [(n, n)] * 2, lambda a, b: a @ b, np.matmul),
    Layer(
        "convolution",
        lambda n: [(8, 32, n // 16 + 2, n // 16 + 2), (64, 32, 3, 3)],
        lambda images, filters: images.conv2d(filters).relu(),
        convolution,
    ),
    Layer("layer-norm", lambda n: [(2 * n, n)], lambda x: x.layernorm(), layer_norm),
    Layer(
        "attention",
        lambda n: [(2, 8, n // 4, 64)] * 3,
        lambda q, k, v: q.scaled_dot_product_attention(k, v),
        attention,
    ),
    Layer(
        "training-step",
        lambda n: [(256, n // 2), (n // 2, n // 2), (n // 2, 10), (256, 10)],
        gradient_on_device,
        gradient_on_host,
    ),
)


def make_inputs(shapes: list[Shape]) -> list[Array]:
    return [noise(shape, seed) - np.float32(0.5) for seed, shape in enumerate(shapes)]


def reference(layer: Layer, inputs: list[Array]) -> Array:
    return np.asarray(layer.on_host(*(each.astype(float) for each in inputs)))


def start(layer: Layer, inputs: list[Array]) -> Job:
    tensors = [Tensor(each).realize() for each in inputs]
    replay = TinyJit(lambda *given: layer.on_device(*given).realize())
    return repeat(lambda: replay(*tensors), Device["CL"].synchronize, Tensor.numpy)


def operations(small: bool) -> list[Operation]:
    return [
        Operation(
            f"{layer.name}-{size}",
            partial(make_inputs, layer.shapes(size)),
            partial(reference, layer),
            partial(start, layer),
            2e-5,
        )
        for size in ([75] if small else [2048, 1500])
        for layer in LAYERS
    ]
