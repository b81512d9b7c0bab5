"""What kernels are written with: numba's options, and vectors of LANES floats that stay in registers.

numba vectorises an inner loop over memory, but cannot keep a sum in registers across the loop around it. LLVM splits
these vectors to fit any processor. After editing this file, delete the `__pycache__` folders: numba misses it.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from csbench import Array

LANES = 64
FAST = {"reassoc", "contract", "nsz", "arcp", "nnan", "ninf"}


def compiled[F: Callable[..., Any]](*signatures: str) -> Callable[[F], F]:
    """With signatures, a kernel compiles on import, so that no solver's time or time limit includes it."""
    jit = partial(numba.njit, list(signatures) or None, nogil=True, fastmath=FAST, error_model="numpy")

    def compile_kernel(function: F) -> F:
        try:
            return cast("F", jit(cache=True)(function))
        except RuntimeError:  # neither the install nor the home folder can be written
            return cast("F", jit()(function))

    return compile_kernel


@compiled("u1[::1](i8)")
def _aligned_bytes(size: int) -> Array:
    # Not from NumPy, whose huge pages would commit all of a work array that is mostly never touched.
    raw = np.empty(size + 64, np.uint8)
    start = -np.int64(raw.ctypes.data) % 64
    return raw[start : start + size]


def aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    """An empty array that starts on a cache line, so that no load straddles two."""
    return np.ndarray(shape, dtype, _aligned_bytes(math.prod(shape) * np.dtype(dtype).itemsize))


def tiled(matrix: Array, dtype: Any) -> Array:
    """(rows, columns) as (rows, tiles, LANES), padded with zeros."""
    padded = aligned((len(matrix), -(-matrix.shape[1] // LANES) * LANES), dtype)
    padded[:, : matrix.shape[1]], padded[:, matrix.shape[1] :] = matrix, 0
    return padded.reshape(len(matrix), -1, LANES)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


class VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), LANES))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, index = signature.args[:2]
    places = [
        context.cast(builder, builder.extract_value(values[1], i), index[i], types.intp) for i in range(len(index))
    ]
    array = context.make_array(kind)(context, builder, values[0])
    start = cgutils.get_item_pointer(context, builder, kind, array, [*places, context.get_constant(types.intp, 0)])
    return builder.bitcast(start, context.get_value_type(Vector(kind.dtype)).as_pointer())


def _load(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return Vector(array.dtype)(array, index), emit


def _store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.none(array, index, vector), emit


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        start, word = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [start.type], kind)
        for line in range(0, LANES * array.dtype.bitwidth // 8, 64):
            builder.call(function, [builder.gep(start, [word(line)]), word(0), word(2), word(1)])

    return types.none(array, index), emit


def _spread(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        blank = context.get_value_type(signature.return_type)(ir.Undefined)
        first = builder.insert_element(blank, values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), LANES)(None))

    return Vector(number)(number), emit


def _define(instruction: str, *operators: Any) -> None:
    def apply(typing: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*values, flags=["contract"])

        return a(a, b), emit

    operation = intrinsic(apply)
    for each in operators:
        overload(each)(lambda a, b: (lambda a, b: operation(a, b)) if isinstance(a, Vector) and a == b else None)


register_model(Vector)(VectorModel)
_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
load = intrinsic(_load)
"""`load(array, (i, j))` is `array[i, j]`, where the last axis has LANES entries."""
store = intrinsic(_store)
prefetch = intrinsic(_prefetch)
spread = intrinsic(_spread)
"""A number in every lane."""
