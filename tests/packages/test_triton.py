"""Kernels that Triton's own compiler makes, against NumPy. Triton takes its devices from PyTorch, which is not needed."""

# mypy: ignore-errors
import ctypes
import sys
import types
import unittest

import numpy as np
import triton
import triton.language as tl
from triton.backends.amd.driver import HIPDriver, HIPLauncher, HIPUtils

HIP = ctypes.CDLL("libamdhip64.so")
RANDOM = np.random.default_rng(1)


class Driver(HIPDriver):
    def __init__(self):
        self.utils, self.launcher_cls = HIPUtils(), HIPLauncher
        self.get_current_device = lambda: 0
        self.get_current_stream = lambda device: 0


triton.runtime.driver.set_active(Driver())
sys.modules["torch"] = types.ModuleType("torch")  # Triton imports it before it asks a tensor for ptr_range()


class Tensor:
    def __init__(self, values):
        self.values, self.dtype, self.pointer = np.ascontiguousarray(values), values.dtype, ctypes.c_void_p()
        assert HIP.hipMalloc(ctypes.byref(self.pointer), ctypes.c_size_t(values.nbytes)) == 0
        self.copy(self.pointer, self.values.ctypes.data_as(ctypes.c_void_p))

    def copy(self, to, source):
        assert HIP.hipMemcpy(to, source, ctypes.c_size_t(self.values.nbytes), 4) == 0

    def ptr_range(self):
        return self.values.nbytes

    def data_ptr(self):
        return self.pointer.value

    def read(self):
        self.copy(self.values.ctypes.data_as(ctypes.c_void_p), self.pointer)
        return self.values


@triton.jit
def softmax(rows, width, BLOCK: tl.constexpr):
    places = rows + tl.program_id(0) * width + tl.arange(0, BLOCK)
    row = tl.load(places, tl.arange(0, BLOCK) < width, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(places, powers / tl.sum(powers), tl.arange(0, BLOCK) < width)


@triton.jit
def product(a, b, c, SIZE: tl.constexpr, TILE: tl.constexpr):
    rows = (tl.program_id(0) * TILE + tl.arange(0, TILE))[:, None]
    columns = (tl.program_id(1) * TILE + tl.arange(0, TILE))[None, :]
    total = tl.zeros((TILE, TILE), c.dtype.element_ty)
    for start in range(0, SIZE, TILE):
        inner = start + tl.arange(0, TILE)
        total += tl.dot(tl.load(a + rows * SIZE + inner[None, :]), tl.load(b + inner[:, None] * SIZE + columns))
    tl.store(c + rows * SIZE + columns, total)


@triton.jit
def sort_scan_and_count(numbers, sums, counts, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    block = tl.load(numbers + places)
    tl.atomic_add(counts + block, 1)
    tl.store(sums + places, tl.cumsum(tl.sort(block), 0))


class Kernels(unittest.TestCase):
    def test_softmax(self):
        rows = RANDOM.normal(size=(7, 781)).astype(np.float32)
        tensor = Tensor(rows.copy())
        softmax[(7,)](tensor, 781, 1024)
        np.testing.assert_allclose(tensor.read(), np.exp(rows) / np.exp(rows).sum(1, keepdims=True), rtol=1e-5)

    def test_matrix_products(self):
        for narrow, wide in [(np.float16, np.float32), (np.float32, np.float32), (np.int8, np.int32)]:
            with self.subTest(narrow):
                a, b = RANDOM.integers(-9, 9, (2, 128, 128)).astype(narrow)
                c = Tensor(np.zeros((128, 128), wide))
                product[(2, 2)](Tensor(a), Tensor(b), c, 128, 64)
                np.testing.assert_array_equal(c.read(), a.astype(wide) @ b.astype(wide))

    def test_sorts_scans_and_atomics(self):
        numbers = RANDOM.integers(0, 50, (3, 512), dtype=np.int32)
        sums, counts = Tensor(np.zeros_like(numbers)), Tensor(np.zeros(50, np.int32))
        sort_scan_and_count[(3,)](Tensor(numbers), sums, counts, 512)
        np.testing.assert_array_equal(sums.read(), np.sort(numbers).cumsum(1))
        np.testing.assert_array_equal(counts.read(), np.bincount(numbers.ravel(), minlength=50))
