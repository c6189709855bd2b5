"""Vector instructions on a few adjacent float32 values, for loops too short for Numba to vectorise."""

from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .jit import intrinsic


def create_vector_add(width: int) -> Any:
    """`add(target, i, gain, source, j)`: target[i:i+width] += gain * source[j:j+width]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = _VectorBuilder(width, context, builder, signature, arguments)
        _, i, gain, _, j = arguments
        lanes.store([lanes.load(0, i), lanes.load_scaled(gain, 3, j)])

    @intrinsic
    def add(_context: Any, target: Any, i: Any, gain: Any, source: Any, j: Any) -> Any:
        return types.void(target, types.uint64, types.float32, source, types.uint64), generate

    return add


def create_vector_mix(width: int) -> Any:
    """`mix(target, i, source, gains, starts)`: target[i:i+width] = Σ gain * source[start:start+width]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = _VectorBuilder(width, context, builder, signature, arguments)
        gains, starts = (cgutils.unpack_tuple(builder, values) for values in arguments[3:])
        terms = [lanes.load_scaled(gain, 2, start) for gain, start in zip(gains, starts, strict=True)]
        lanes.store(terms)

    @intrinsic
    def mix(_context: Any, target: Any, i: Any, source: Any, gains: Any, starts: Any) -> Any:
        return types.void(target, types.uint64, source, gains, starts), generate

    return mix


@intrinsic
def prefetch(_context: Any, array: Any, index: Any) -> Any:
    """Prefetch the element at a flat index, which may be out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        read_data_flags = [cgutils.int32_t(number) for number in (0, 3, 1)]
        function_type = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, *read_data_flags])

    return types.void(array, types.uint64), generate


class _VectorBuilder:
    """Emits LLVM's vector instructions. Its methods identify arrays by their argument indices."""

    def __init__(self, width: int, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self._vector = ir.VectorType(ir.FloatType(), width)
        self._context = context
        self._builder = builder
        self._types = signature.args
        self._values = arguments

    def load(self, array: int, index: Any) -> Any:
        return self._builder.load(self._get_address(array, index), align=4, typ=self._vector)

    def store(self, terms: list[Any]) -> None:
        """Store the sum of `terms` in the first argument, at the index that the second gives."""
        total = reduce(partial(self._builder.fadd, flags=["fast"]), terms)
        self._builder.store(total, self._get_address(0, self._values[1]), align=4)

    def load_scaled(self, gain: Any, array: int, index: Any) -> Any:
        gains = ir.Constant(self._vector, None)
        for lane in range(self._vector.count):
            gains = self._builder.insert_element(gains, gain, ir.IntType(32)(lane))
        return self._builder.fmul(gains, self.load(array, index), flags=["fast"])

    def _get_address(self, array: int, index: Any) -> Any:
        context = self._context
        builder = self._builder
        data = context.make_array(self._types[array])(context, builder, self._values[array]).data
        return builder.bitcast(builder.gep(data, [index]), self._vector.as_pointer())
