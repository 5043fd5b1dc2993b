"""Runs a PyOpenCL kernel on a CuPy array, in place and on CuPy's own stream.

It checks the result, and that Clutch neither allocated nor copied anything. It needs an NVIDIA GPU.
The same calls take PyTorch's `tensor.data_ptr()` and `stream.cuda_stream`.
"""

import ctypes
import sys
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

import cupy  # type: ignore[import-not-found,unused-ignore]
import pyopencl as cl  # type: ignore[import-not-found,unused-ignore]

# From CL/cl_clutch_native.h.
NATIVE_API_CUDA = 1
DEVICE_MEMORY_ACCOUNT = 0xC1C03
ACCOUNT_FIELDS = (
    "bytes peak_bytes allocations frees live pooled_bytes bytes_in bytes_out"
)

SOURCE = """
kernel void square_plus_one(global long* x) {
  const size_t i = get_global_id(0);
  x[i] = x[i] * x[i] + 1;
}"""


class Native:
    """cl_clutch_native for PyOpenCL's objects, on the device that CUDA knows by `ordinal`."""

    def __init__(self, ordinal: int) -> None:
        self.loader = ctypes.CDLL("libOpenCL.so.1")
        self.platform = next(
            p for p in cl.get_platforms() if "cl_clutch_native" in p.extensions
        )
        device = self.create(
            "clGetDeviceFromNativeCLUTCH",
            c_void_p(self.platform.int_ptr),
            c_uint(NATIVE_API_CUDA),
            c_int(ordinal),
        )
        self.context = cl.Context([cl.Device.from_int_ptr(device)])
        self.device = c_void_p(device)

    def create(self, name: str, *arguments: Any) -> int:
        """Calls one of the functions that return a handle."""
        look_up = self.loader.clGetExtensionFunctionAddressForPlatform
        look_up.restype, look_up.argtypes = c_void_p, (c_void_p, c_char_p)
        signature = ctypes.CFUNCTYPE(c_void_p, *map(type, arguments), POINTER(c_int))
        code = c_int()
        handle = signature(look_up(self.platform.int_ptr, name.encode()))(
            *arguments, byref(code)
        )
        if code.value != 0:
            raise RuntimeError(
                f"{name} failed with {code.value} (CLUTCH_LOG=error says why)"
            )
        return int(handle)

    def buffer(self, pointer: int, size: int) -> Any:
        """The memory stays its owner's, who must keep it for as long as the buffer is used."""
        handle = self.create(
            "clCreateBufferFromNativeCLUTCH",
            c_void_p(self.context.int_ptr),
            self.device,
            c_uint64(cl.mem_flags.READ_WRITE),
            c_size_t(size),
            c_void_p(pointer),
        )
        return cl.Buffer.from_int_ptr(handle, retain=False)

    def queue(self, stream: int) -> Any:
        handle = self.create(
            "clCreateCommandQueueFromNativeCLUTCH",
            c_void_p(self.context.int_ptr),
            self.device,
            c_uint64(0),
            c_void_p(stream),
        )
        return cl.CommandQueue.from_int_ptr(handle, retain=False)

    def account(self) -> dict[str, int]:
        names = ACCOUNT_FIELDS.split()
        values = (c_uint64 * len(names))()
        size = c_size_t(ctypes.sizeof(values))
        if self.loader.clGetDeviceInfo(
            self.device, DEVICE_MEMORY_ACCOUNT, size, values, None
        ):
            raise RuntimeError("the device has no account")
        return dict(zip(names, values, strict=True))


def main() -> int:
    native = Native(cupy.cuda.Device().id)
    kernel = cl.Program(native.context, SOURCE).build().square_plus_one
    count = 1 << 24
    right = True
    for stream in (cupy.cuda.Stream.null, cupy.cuda.Stream(non_blocking=True)):
        queue = native.queue(stream.ptr)
        with stream:
            # One stream orders CuPy's work and OpenCL's, so neither side waits for the other.
            array = cupy.arange(count, dtype=cupy.int64)
            kernel(queue, (count,), None, native.buffer(array.data.ptr, array.nbytes))
            array *= 2
            expected = 2 * (cupy.arange(count, dtype=cupy.int64) ** 2 + 1)
            right &= bool((array == expected).all())
        queue.finish()

    account = native.account()
    right &= not any(account.values())
    print(
        native.context.devices[0].name, account, "right" if right else "WRONG", sep="\n"
    )
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
