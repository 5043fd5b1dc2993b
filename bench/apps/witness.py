"""Sees the kernels that reach a driver, so that an application cannot fall back to its CPU code
or to another platform unnoticed.

The applications bring four different loaders, not all of which take layers. Every loader calls
through the driver's table of functions, so the witness stands in that table while it watches.
"""

from __future__ import annotations

import contextlib
import ctypes
import mmap
from collections.abc import Iterator
from ctypes import CFUNCTYPE, POINTER, byref, c_int, c_size_t, c_uint, c_ulong, c_void_p
from dataclasses import dataclass
from typing import Any

# Places in cl_icd_dispatch, and queries, from CL/cl_icd.h and CL/cl.h.
GET_PLATFORM_INFO, GET_DEVICE_IDS, GET_DEVICE_INFO = 1, 2, 3
GET_QUEUE_INFO, GET_KERNEL_INFO, ENQUEUE_KERNEL = 12, 39, 59
PLATFORM_NAME, DEVICE_NAME, DRIVER_VERSION = 0x0902, 0x102B, 0x102D
QUEUE_DEVICE, KERNEL_NAME, ALL_DEVICES = 0x1091, 0x1190, 0xFFFFFFFF

Sizes = POINTER(c_size_t)
GetPlatforms = CFUNCTYPE(c_int, c_uint, c_void_p, c_void_p)
GetDevices = CFUNCTYPE(c_int, c_void_p, c_ulong, c_uint, c_void_p, c_void_p)
GetInfo = CFUNCTYPE(c_int, c_void_p, c_uint, c_size_t, c_void_p, c_void_p)
EnqueueKernel = CFUNCTYPE(
    c_int, c_void_p, c_void_p, c_uint, Sizes, Sizes, Sizes, c_uint, c_void_p, c_void_p
)


@dataclass(frozen=True)
class Launch:
    on_first_device: bool
    # The kernel's name, its range and its local size.
    description: str


def check(code: int) -> None:
    if code != 0:
        raise RuntimeError(f"the driver gave error {code}")


class Witness:
    """Watches one driver's library in this process."""

    def __init__(self, library: str) -> None:
        find = ctypes.CDLL(library).clGetExtensionFunctionAddress
        find.restype = c_void_p
        self.platform, self.device = c_void_p(), c_void_p()
        get_platforms = GetPlatforms(find(b"clIcdGetPlatformIDsKHR"))
        check(get_platforms(1, byref(self.platform), None))
        self.table = ctypes.cast(self.platform, POINTER(POINTER(c_void_p)))[0]
        get_devices = GetDevices(self.table[GET_DEVICE_IDS])
        check(get_devices(self.platform, ALL_DEVICES, 1, byref(self.device), None))

    def text(self, place: int, handle: object, query: int) -> str:
        answer = ctypes.create_string_buffer(4096)
        check(GetInfo(self.table[place])(handle, query, len(answer), answer, None))
        return answer.value.decode()

    def describe(self) -> dict[str, str]:
        return {
            "platform": self.text(GET_PLATFORM_INFO, self.platform, PLATFORM_NAME),
            "device": self.text(GET_DEVICE_INFO, self.device, DEVICE_NAME),
            "version": self.text(GET_DEVICE_INFO, self.device, DRIVER_VERSION),
        }

    def is_on_first_device(self, queue: int) -> bool:
        device, get_info = c_void_p(), GetInfo(self.table[GET_QUEUE_INFO])
        check(get_info(queue, QUEUE_DEVICE, ctypes.sizeof(device), byref(device), None))
        return device.value == self.device.value

    def make_table_writable(self) -> None:
        entry = ctypes.addressof(self.table.contents)
        entry += ENQUEUE_KERNEL * ctypes.sizeof(c_void_p)
        page = c_void_p(entry - entry % mmap.PAGESIZE)
        access = mmap.PROT_READ | mmap.PROT_WRITE
        if ctypes.CDLL(None).mprotect(page, c_size_t(mmap.PAGESIZE), access) != 0:
            raise RuntimeError("the driver's table cannot be watched")

    @contextlib.contextmanager
    def watching(self) -> Iterator[list[Launch]]:
        """Lists the launches that the driver accepts meanwhile. Watching slows them."""
        launches: list[Launch] = []
        original = self.table[ENQUEUE_KERNEL]

        def enqueue(*arguments: Any) -> int:
            code: int = EnqueueKernel(original)(*arguments)
            if code == 0:
                queue, kernel, axes, _offset, whole, local = arguments[:6]
                name = self.text(GET_KERNEL_INFO, kernel, KERNEL_NAME)
                groups = local[:axes] if local else "any size"
                description = f"{name} on {whole[:axes]} in groups of {groups}"
                launches.append(Launch(self.is_on_first_device(queue), description))
            return code

        watcher = EnqueueKernel(enqueue)
        self.make_table_writable()
        self.table[ENQUEUE_KERNEL] = ctypes.cast(watcher, c_void_p)
        try:
            yield launches
        finally:
            self.table[ENQUEUE_KERNEL] = original
