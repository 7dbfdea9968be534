"""Arrays in compiled code: making them, and moving lanes in and out of them.

The first axis of an array is the runs, and is contiguous. Its other axes may have any strides.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from optsweep.core.arrays import ALIGNMENT, LANES, Array
from optsweep.kernels.compiling import inline
from optsweep.kernels.lanes import FLAGS, REALS, WORDS, Reals, lane_bits

Shape = tuple[int, int, int]

_HOLDING = {lanes.dtype: lanes for lanes in (REALS, WORDS, FLAGS)}


@intrinsic
def new(context: Any, shape: Any) -> Any:
    """Allocate an array of doubles with this (runs, points, m), and leave it unset."""
    kind = types.Array(types.float64, 3, "A")

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        runs, points, m = extents = cgutils.unpack_tuple(builder, args[0])
        number = cgutils.intp_t(8)
        row = builder.mul(number, runs)
        point = builder.mul(row, m)
        memory = context.nrt.meminfo_alloc_aligned(builder, builder.mul(point, points), ALIGNMENT)
        array = context.make_array(kind)(context, builder)
        data = builder.bitcast(context.nrt.meminfo_data(builder, memory), array.data.type)
        populate_array(array, data, extents, (number, point, row), number, memory)
        return array._getvalue()

    return kind(types.UniTuple(types.intp, 3)), lower


def _address(context: Any, builder: ir.IRBuilder, kinds: Any, args: Any, broadcast: bool) -> Any:
    array = context.make_array(kinds[0])(context, builder, args[0])
    shape, strides, index = (
        cgutils.unpack_tuple(builder, each) for each in (array.shape, array.strides, args[1])
    )
    element = context.get_data_type(kinds[0].dtype)
    strides[0] = cgutils.intp_t(context.get_abi_sizeof(element))
    address = builder.bitcast(array.data, cgutils.voidptr_t)
    for extent, stride, position, kind in zip(shape, strides, index, kinds[1], strict=True):
        if broadcast:
            single = builder.icmp_signed("==", extent, extent.type(1))
            stride = builder.select(single, stride.type(0), stride)
        offset = builder.mul(stride, context.cast(builder, position, kind, types.intp))
        address = builder.gep(address, [offset])
    return builder.bitcast(address, ir.VectorType(element, LANES).as_pointer())


@intrinsic
def load(context: Any, array: Any, index: Any) -> Any:
    """Read the lanes that start at a tuple `index`. An axis of length 1 is broadcast."""
    lanes = _HOLDING[array.dtype]

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature.args, args, broadcast=True)
        stored = ir.VectorType(context.get_data_type(array.dtype), LANES)
        vector = builder.load(address, align=1, typ=stored)
        return cgutils.is_not_null(builder, vector) if lanes is FLAGS else vector

    return lanes(array, index), lower


@intrinsic
def store(context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes likewise."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature.args, args, broadcast=False)
        builder.store(args[2], address, align=1)

    return types.none(array, index, lanes), lower


@intrinsic
def gather(context: Any, array: Any, r: Any, points: Any, j: Any) -> Any:
    """Read coordinate j of each lane's own point, from an array with any strides."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        source = context.make_array(signature.args[0])(context, builder, args[0])
        strides, result = cgutils.unpack_tuple(builder, source.strides), REALS.vector(None)
        points = builder.fptosi(args[2], WORDS.vector)
        for lane in range(LANES):
            point = builder.extract_element(points, cgutils.int32_t(lane))
            address = builder.bitcast(source.data, cgutils.voidptr_t)
            index = builder.add(args[1], cgutils.intp_t(lane)), point, args[3]
            for stride, position in zip(strides, index, strict=True):
                address = builder.gep(address, [builder.mul(stride, position)])
            number = builder.load(builder.bitcast(address, source.data.type))
            result = builder.insert_element(result, number, cgutils.int32_t(lane))
        return result

    return REALS(array, types.intp, points, types.intp), lower


@intrinsic
def put(context: Any, array: Any, index: Any, number: Any) -> Any:
    """Write one number, with any strides. Kernels see a batch as read-only, and cannot assign."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        target = context.make_array(signature.args[0])(context, builder, args[0])
        position = cgutils.unpack_tuple(builder, args[1])
        builder.store(
            args[2], cgutils.get_item_pointer(context, builder, signature.args[0], target, position)
        )

    return types.none(array, types.UniTuple(types.intp, 3), types.float64), lower


@inline
def _common_length(a: int, b: int) -> int:
    if a not in (1, b) and b != 1:
        raise ValueError("the shapes do not match")
    return b if a == 1 else a


@inline
def common(*shapes: Shape) -> Shape:
    """The shape of the batch that these shapes broadcast to."""
    runs = points = m = 1
    for shape in shapes:
        runs, points = _common_length(runs, shape[0]), _common_length(points, shape[1])
        m = _common_length(m, shape[2])
    if runs % LANES:
        raise ValueError("no array has a row for each run of the batch")
    return runs, points, m


@inline
def fill(out: Array, shape: Shape) -> None:
    """Refuse to write more than an array holds."""
    if out.shape != shape:
        raise ValueError("out is smaller than the result")


@inline
def within(positions: Reals, points: Array, shape: Shape) -> Reals:
    """Refuse positions at which `gather` would read past the points."""
    if (len(points), points.shape[2]) != (shape[0], shape[2]):
        raise ValueError("points are picked from an array with a row for each run, and all of m")
    if lane_bits((positions > -1.0) & (positions < points.shape[1])) != 2**LANES - 1:
        raise ValueError("a position lies outside the points")
    return positions
