"""Explicit SIMD arithmetic, for loops that numba does not vectorise.

These functions emit LLVM's portable vector types, which compile to the widest instructions that the
CPU has, or else to scalar code.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from learndyn.numerics.arrays import Array

LANES = 8


def aligned(*shape: int) -> Array:
    """Return an array of zeros aligned to 64 bytes, so that each 8 floats fill one cache line."""
    size = int(np.prod(shape))
    padded = np.zeros(size + LANES)
    skip = -padded.ctypes.data % 64 // 8
    return padded[skip : skip + size].reshape(shape)


def _rows(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(data, ir.VectorType(ir.DoubleType(), LANES).as_pointer())


def _add_rows(_: Any, totals: Any, row: Any, tables: Any, bits: Any) -> Any:
    """``totals[row] += sum(tables[b, byte b of bits] for b in range(8))``, on rows of 8 floats."""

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


def _each_row(context: Any, builder: Any, signature: Any, arguments: Any, visit: Any) -> None:
    """Emit a loop that calls ``visit`` on each 8 floats of a vector, with 8 bits as their mask."""
    whole, rows = ir.IntType(64), _rows(context, builder, signature.args[0], arguments[0])
    bits = context.make_array(signature.args[1])(context, builder, arguments[1])
    octets = builder.bitcast(bits.data, ir.IntType(8).as_pointer())
    with cgutils.for_range(builder, bits.nitems) as loop:
        for place in range(8):
            index = builder.add(builder.mul(loop.index, whole(8)), whole(place))
            byte = builder.load(builder.gep(octets, [index]))
            mask = builder.bitcast(byte, ir.VectorType(ir.IntType(1), LANES))
            visit(place, builder.gep(rows, [index]), mask)


def _chosen_sum(_: Any, vector: Any, bits: Any) -> Any:
    """Sum ``vector`` at the set bits. Twice this, less the whole sum, is ``vector . xi``."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = ir.VectorType(ir.DoubleType(), LANES)([0.0] * LANES)
        sums = [cgutils.alloca_once_value(builder, zeros) for _ in range(8)]

        def visit(place: int, row: Any, mask: Any) -> None:
            before = builder.load(sums[place])
            after = builder.fadd(before, builder.load(row, align=8))
            builder.store(builder.select(mask, after, before), sums[place])

        _each_row(context, builder, signature, arguments, visit)
        total = _add_up(builder, [builder.load(each) for each in sums])
        lanes = [builder.extract_element(total, ir.IntType(32)(lane)) for lane in range(LANES)]
        return _add_up(builder, lanes)

    return types.float64(vector, bits), emit


def _add_up(builder: Any, values: list[Any]) -> Any:
    half = len(values) // 2
    if not half:
        return values[0]
    return builder.fadd(_add_up(builder, values[:half]), _add_up(builder, values[half:]))


def _add_signs(_: Any, vector: Any, bits: Any, amount: Any) -> Any:
    """``vector += amount * xi``, where xi is +1 at the set bits and -1 at the others."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        plus = ir.VectorType(ir.DoubleType(), LANES)(None)
        for lane in range(LANES):
            plus = builder.insert_element(plus, arguments[2], ir.IntType(32)(lane))

        def visit(place: int, row: Any, mask: Any) -> None:
            step = builder.select(mask, plus, builder.fneg(plus))
            builder.store(builder.fadd(builder.load(row, align=8), step), row, align=8)

        _each_row(context, builder, signature, arguments, visit)

    return types.void(vector, bits, types.float64), emit


add_rows = intrinsic(_add_rows)
chosen_sum = intrinsic(_chosen_sum)
add_signs = intrinsic(_add_signs)
