"""A hint that a kernel will soon read an element of an array."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _prefetch(context: Any, array: Any, index: Any) -> Any:
    """Start to load a contiguous array's element. An index past the end is harmless."""

    def emit(target: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = target.make_array(array)(target, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, for_reading, keep_close, is_data])
        return target.get_dummy_value()

    return types.none(array, types.int64), emit


prefetch: Any = intrinsic(_prefetch)
