"""Vector arithmetic that numba does not find by itself.

These emit LLVM's portable vector types, which compile to the widest instructions that the CPU has
and to scalar code where it has none.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from learndyn.core.arrays import Array

LANES = 8


def aligned(*shape: int) -> Array:
    """Return zeros that start on a cache line, so that a row of `LANES` fills exactly one."""
    size = int(np.prod(shape))
    padded = np.zeros(size + LANES)
    skip = -padded.ctypes.data % 64 // 8
    return padded[skip : skip + size].reshape(shape)


def _rows(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(data, ir.VectorType(ir.DoubleType(), LANES).as_pointer())


def _add_rows(_: Any, totals: Any, row: Any, tables: Any, bits: Any) -> Any:
    """``totals[row] += sum(tables[b, byte b of bits] for b in range(8))``, on rows of `LANES`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        whole = ir.IntType(64)
        target = builder.gep(_rows(context, builder, totals, arguments[0]), [arguments[1]])
        source = _rows(context, builder, tables, arguments[2])
        total = builder.load(target, align=8)
        for place in range(8):
            byte = builder.and_(builder.lshr(arguments[3], whole(8 * place)), whole(255))
            entry = builder.gep(source, [builder.add(byte, whole(256 * place))])
            total = builder.fadd(total, builder.load(entry, align=8))
        builder.store(total, target, align=8)

    return types.void(totals, types.int64, tables, types.uint64), emit


add_rows = intrinsic(_add_rows)
