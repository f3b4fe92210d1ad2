"""Every intrinsic: LLVM's portable vectors behind plain names.

A `Lanes` value is a row of unsigned integers, with the usual wrapping operators. LLVM splits it
into whatever registers the CPU has. Wide accesses are checked under NUMBA_BOUNDSCHECK.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from .jit import CPU_FEATURES

# Without AVX-512 there are fewer registers, and a product of 64-bit lanes takes seven instructions.
HAS_AVX512 = "+avx512dq" in CPU_FEATURES

# The number of lanes, when they are loaded from an array of uint64, uint32 or uint16.
WIDTH = 16
HALVES = 32
SHORTS = 64 if HAS_AVX512 else 32
BLOCK = 64  # bytes that `bytes_between` looks at

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


class _LanesType(types.Type):
    def __init__(self, bits: int, width: int) -> None:
        self.vector = ir.VectorType(ir.IntType(bits), width)
        super().__init__(f"MinhashLanes{bits}")


_KINDS = {bits: _LanesType(bits, n) for bits, n in ((64, WIDTH), (32, HALVES), (16, SHORTS))}
_LANES = _KINDS[64]
_VECTOR = _LANES.vector


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.vector)


def _like_first(*kinds: Any) -> Any:
    """The signature of a function that gives lanes like its first argument's, or its elements'."""
    first = kinds[0]
    return (_KINDS[first.dtype.bitwidth] if isinstance(first, types.Array) else first)(*kinds)


class _Emitter:
    """What an intrinsic's body needs of LLVM's builder."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.ir = context, builder

    def spread(self, value: Any, kind: Any = _VECTOR) -> Any:
        if isinstance(value.type, ir.VectorType):
            return value
        empty = ir.Constant(kind, ir.Undefined)
        first = self.ir.insert_element(empty, self.ir.trunc(value, kind.element), _I32(0))
        zeros = ir.Constant(ir.VectorType(_I32, kind.count), None)
        return self.ir.shuffle_vector(first, empty, zeros)

    def alike(self, a: Any, b: Any) -> tuple[Any, Any]:
        kind = a.type if isinstance(a.type, ir.VectorType) else b.type
        return self.spread(a, kind), self.spread(b, kind)

    def at_least(self, a: Any, b: Any) -> Any:
        return self.ir.icmp_unsigned(">=", a, self.spread(b, a.type))

    def where_at_least(self, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        choices = (self.spread(x, a.type) for x in (then, otherwise))
        return self.ir.select(self.at_least(a, b), *choices)

    def pointer(self, array: Any, index: Any, count: int, pointee: Any) -> Any:
        if self.context.enable_boundscheck:
            for position in (index, self.ir.add(index, _I64(count - 1))):
                outside = self.ir.icmp_unsigned(">=", position, array.nitems)
                with cgutils.if_unlikely(self.ir, outside):
                    self.context.call_conv.return_user_exc(
                        self.ir, IndexError, ("wide access is out of bounds",)
                    )
        return self.ir.bitcast(self.ir.gep(array.data, [index]), pointee.as_pointer())

    def load(self, array: Any, index: Any, count: int, pointee: Any) -> Any:
        return self.ir.load(self.pointer(array, index, count, pointee), align=1)

    def operands(self, signature: Any, values: Any) -> list[Any]:
        """Arrays as structures, integers as 64 bits, the rest as they are."""
        operands = []
        for kind, value in zip(signature.args, values, strict=True):
            if isinstance(kind, types.Array):
                value = self.context.make_array(kind)(self.context, self.ir, value)
            elif isinstance(kind, types.Integer):
                value = self.context.cast(self.ir, value, kind, types.uint64)
            operands.append(value)
        return operands


def _lowering(body: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        emit = _Emitter(context, builder)
        result = body(emit, *emit.operands(signature, values))
        return context.get_dummy_value() if result is None else result

    return lower


def _returns(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn a body that takes an emitter and LLVM values into a function that kernels can call."""

    def define(body: Callable[..., Any]) -> Any:
        def typed(*kinds: Any) -> Any:
            return result(*kinds), _lowering(body)

        # Numba reads an intrinsic's arity from its parameters.
        by_arity: list[Callable[..., Any]] = [
            lambda _, a: typed(a),
            lambda _, a, b: typed(a, b),
            lambda _, a, b, c: typed(a, b, c),
            lambda _, a, b, c, d: typed(a, b, c, d),
        ]
        return intrinsic(by_arity[body.__code__.co_argcount - 2])

    return define


class _LanesOperator(AbstractTemplate):
    def generic(self, arguments: Any, _: Any) -> Any:
        lanes = [kind for kind in arguments if isinstance(kind, _LanesType)]
        return lanes[0](*map(types.unliteral, arguments)) if lanes else None


def _define_operator(function: Any, instruction: str) -> None:
    infer_global(function)(type("LanesOperator", (_LanesOperator,), {"key": function}))
    lower = _lowering(lambda e, a, b: getattr(e.ir, instruction)(*e.alike(a, b)))
    for pair in ((_LanesType,) * 2, (_LanesType, types.Integer), (types.Integer, _LanesType)):
        lower_builtin(function, *pair)(lower)


for _function, _instruction in {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.lshift: "shl",
    operator.rshift: "lshr",
}.items():
    _define_operator(_function, _instruction)


@_returns(_LANES)
def splat(emit: _Emitter, value: Any) -> Any:
    """`value` in every lane."""
    return emit.spread(value)


@_returns(_like_first)
def load(emit: _Emitter, array: Any, index: Any) -> Any:
    """The lanes that begin at array[index], counting through all of a matrix's rows."""
    kind = _KINDS[array.data.type.pointee.width].vector
    return emit.load(array, index, kind.count, kind)


@_returns(_LANES)
def load_widened(emit: _Emitter, array: Any, index: Any) -> Any:
    """WIDTH narrower numbers from array[index] on, as 64-bit lanes."""
    kind = ir.VectorType(array.data.type.pointee, WIDTH)
    return emit.ir.zext(emit.load(array, index, WIDTH, kind), _VECTOR)


@_returns(types.none)
def store(emit: _Emitter, array: Any, index: Any, value: Any) -> None:
    """The reverse of `load`. An array of narrower numbers gets each lane's low bits."""
    kind = ir.VectorType(array.data.type.pointee, value.type.count)
    emit.ir.store(emit.ir.trunc(value, kind), emit.pointer(array, index, kind.count, kind), align=1)


@_returns(_LANES)
def gather(emit: _Emitter, data: Any, positions: Any) -> Any:
    """The eight bytes of `data` at each position, as a little-endian word."""
    result = ir.Constant(_VECTOR, ir.Undefined)
    for lane in map(_I32, range(WIDTH)):
        word = emit.load(data, emit.ir.extract_element(positions, lane), 8, _I64)
        result = emit.ir.insert_element(result, word, lane)
    return result


@_returns(_like_first)
def minimum(emit: _Emitter, a: Any, b: Any) -> Any:
    """The unsigned minimum, lane by lane."""
    return emit.where_at_least(a, b, b, a)


@_returns(_like_first)
def where_at_least(emit: _Emitter, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a >= b, `otherwise` in the rest."""
    return emit.where_at_least(a, b, then, otherwise)


@_returns(types.uint64)
def lanes_at_least(emit: _Emitter, a: Any, b: Any) -> Any:
    """Bit i is set when a >= b in lane i."""
    return emit.ir.zext(emit.ir.bitcast(emit.at_least(a, b), ir.IntType(a.type.count)), _I64)


@_returns(types.uint64)
def bytes_between(emit: _Emitter, data: Any, index: Any, low: Any, high: Any) -> Any:
    """Bit i is set when low <= data[index + i] <= high, for a BLOCK of bytes."""
    kind = ir.VectorType(_I8, BLOCK)
    above = emit.ir.sub(emit.load(data, index, BLOCK, kind), emit.spread(low, kind))
    return emit.ir.bitcast(emit.at_least(emit.spread(emit.ir.sub(high, low), kind), above), _I64)


def _copy(count: int, change: Callable[[_Emitter, Any], Any] = lambda _, block: block) -> Any:
    """A function that sets target[to : to + count] from source[start : start + count], as bytes."""
    kind = ir.VectorType(_I8, count)

    def copy(emit: _Emitter, target: Any, to: Any, source: Any, start: Any) -> None:
        block = change(emit, emit.load(source, start, count, kind))
        emit.ir.store(block, emit.pointer(target, to, count, kind), align=1)

    return _returns(types.none)(copy)


def _fold_ascii(emit: _Emitter, block: Any) -> Any:
    """Capitals become small letters, and white space a space."""
    for low, count, then in ((65, 26, emit.ir.add(*emit.alike(block, _I64(32)))), (9, 5, _I64(32))):
        block = emit.where_at_least(
            emit.ir.sub(*emit.alike(block, _I64(low))), _I64(count), block, then
        )
    return block


copy_16, copy_block, copy_folded = _copy(16), _copy(BLOCK), _copy(BLOCK, _fold_ascii)


@_returns(types.none)
def increment(emit: _Emitter, array: Any, index: Any) -> None:
    """array[index] += 1, which no other thread's `increment` can undo."""
    kind = array.data.type.pointee
    emit.ir.atomic_rmw("add", emit.pointer(array, index, 1, kind), kind(1), "monotonic")


@_returns(types.none)
def prefetch(emit: _Emitter, array: Any, index: Any) -> None:
    """Begin to fetch array[index], which may lie outside the array, into the cache."""
    address = emit.ir.bitcast(emit.ir.gep(array.data, [index]), _I8.as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
    function = cgutils.get_or_insert_function(emit.ir.module, kind, "llvm.prefetch.p0")
    emit.ir.call(function, [address, _I32(0), _I32(3), _I32(1)])


@_returns(types.int64)
def count_ones(emit: _Emitter, word: Any) -> Any:
    return emit.ir.ctpop(word)


@_returns(types.int64)
def trailing_zeros(emit: _Emitter, word: Any) -> Any:
    """64 for a word of zero."""
    return emit.ir.cttz(word, ir.IntType(1)(0))
