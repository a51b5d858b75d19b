"""Implements a fully connected layer.

NumPy's matrix product sums in an order that depends on the number of rows and of threads, so a move could depend
on how the games were shared out. This kernel's answer for a row is independent of the batch size.
"""

from typing import Any

import numpy as np

from taran_rl._common.compiling import inlined, kernel, lanes

UNITS = 16  # the units that one vector instruction computes


def padded(array: np.ndarray) -> np.ndarray:
    """Return the array as float32, with rows of zeros up to a multiple of `UNITS`."""
    result = np.zeros((len(array) + -len(array) % UNITS, *array.shape[1:]), np.float32)
    result[: len(array)] = array
    return result


def _aligned(array: np.ndarray) -> np.ndarray:
    """Return a copy that starts at a cache line. A vector that lies across two lines takes twice as long to load."""
    room = np.empty(array.size + UNITS, np.float32)
    start = -room.ctypes.data // room.itemsize % UNITS
    result = room[start : start + array.size].reshape(array.shape)
    result[...] = array
    return result


class Dense:
    def __init__(self, weight: np.ndarray, bias: np.ndarray, relu: bool) -> None:
        """Take the arrays as torch stores them: [outputs, inputs] and [outputs]."""
        blocks = padded(weight).reshape(-1, UNITS, weight.shape[1])
        self._blocks = _aligned(blocks.transpose(0, 2, 1))  # [block, input, unit]: in the order that they are read
        self._bias = padded(bias)
        self._floor = np.float32(0 if relu else -np.inf)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Return the outputs, padded with columns of zeros that the next layer does not read."""
        outputs = np.empty((len(inputs), len(self._bias)), np.float32)
        _apply(inputs, self._blocks, self._bias, self._floor, outputs)
        return outputs


@kernel
def _apply(inputs: np.ndarray, blocks: np.ndarray, bias: np.ndarray, floor: Any, outputs: np.ndarray) -> None:
    """Compute the outputs six rows at a time, whose sums just fit AVX2's registers. The last row pads the last six."""
    last = len(inputs) - 1
    for a in range(0, len(inputs), 6):
        b, c, d, e, f = min(a + 1, last), min(a + 2, last), min(a + 3, last), min(a + 4, last), min(a + 5, last)
        for block in range(len(blocks)):
            sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = lanes.load(bias, UNITS * block, UNITS)
            for index in range(blocks.shape[1]):
                weights = lanes.load(blocks[block, index], 0, UNITS)
                sum_a = lanes.multiply_add(weights, inputs[a, index], sum_a)
                sum_b = lanes.multiply_add(weights, inputs[b, index], sum_b)
                sum_c = lanes.multiply_add(weights, inputs[c, index], sum_c)
                sum_d = lanes.multiply_add(weights, inputs[d, index], sum_d)
                sum_e = lanes.multiply_add(weights, inputs[e, index], sum_e)
                sum_f = lanes.multiply_add(weights, inputs[f, index], sum_f)
            _store(outputs[a], block, sum_a, floor)
            _store(outputs[b], block, sum_b, floor)
            _store(outputs[c], block, sum_c, floor)
            _store(outputs[d], block, sum_d, floor)
            _store(outputs[e], block, sum_e, floor)
            _store(outputs[f], block, sum_f, floor)


@inlined
def _store(row: np.ndarray, block: int, sums: Any, floor: Any) -> None:
    lanes.store(row, UNITS * block, max(floor, sums))  # with the arguments in this order, NaN passes through
