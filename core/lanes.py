"""A fixed number of floats that a kernel treats as one value, held in SIMD registers.

The compiler vectorises only long, simple loops, and the tracker's are short: 24 views, a row of 56. Lanes
take + - * /, `min` and `max`, with each other or with a number, and `abs`, `np.sqrt` and `np.rint`, on any
processor. Nothing is reordered, so freshly compiled code and cached code give the same digits.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import lower_builtin, models, register_model, type_callable

Lanes = Any  # They exist only inside kernels.
intrinsic: Any = extending.intrinsic  # Its own annotations count the typing context as an argument.
trailing_zeros: Any = numbers.trailing_zeros


class _Type(types.Type):
    def __init__(self, dtype: types.Type, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(_Type)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Type) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, _registers(kind.count)))


def _registers(count: int) -> int:
    """The compiler takes a vector apart at every branch, unless its length is a power of two."""
    return 1 << (count - 1).bit_length()


def _stretch(builder: Any, vector: Any, start: int, count: int) -> Any:
    """Lanes from `start` on, with zeros after the last."""
    places = [min(start + lane, vector.type.count) for lane in range(count)]
    order = ir.Constant(ir.VectorType(cgutils.int32_t, count), places)
    return builder.shuffle_vector(vector, ir.Constant(vector.type, None), order)


def _of(dtype: types.Type, count: Any) -> _Type:
    return _Type(
        types.float32 if isinstance(dtype, types.Integer) else dtype,
        count.count if isinstance(count, _Type) else count.literal_value,
    )


def _as_lanes(context: Any, builder: Any, value: Any, given: types.Type, kind: _Type) -> Any:
    if isinstance(given, _Type):
        return value
    blank, first = ir.Constant(context.get_value_type(kind), ir.Undefined), cgutils.int32_t(0)
    one = builder.insert_element(blank, context.cast(builder, value, given, kind.dtype), first)
    return builder.shuffle_vector(one, blank, ir.Constant(ir.VectorType(first.type, blank.type.count), None))


def _operands(context: Any, builder: Any, signature: Any, values: tuple) -> list:
    pairs = zip(values, signature.args, strict=True)
    return [_as_lanes(context, builder, *pair, signature.return_type) for pair in pairs]


def _call(builder: Any, name: str, *operands: Any) -> Any:
    vector = operands[0].type
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    kind = ir.FunctionType(vector, [vector] * len(operands))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _address(context: Any, builder: Any, signature: Any, values: tuple, kind: _Type) -> Any:
    (array_type, index_type), (array, index) = signature.args[:2], values[:2]
    if array_type.layout != "C":
        raise TypeError("Lanes need a C-contiguous array")
    array = context.make_array(array_type)(context, builder, array)
    many = isinstance(index_type, types.BaseTuple)
    parts = (
        zip(cgutils.unpack_tuple(builder, index), index_type, strict=True) if many else [(index, index_type)]
    )
    first = [context.cast(builder, part, given, types.intp) for part, given in parts]
    last = [*first[:-1], builder.add(first[-1], first[-1].type(kind.count - 1))]
    for indices in (last, first):
        item = cgutils.get_item_pointer(
            context, builder, array_type, array, indices, boundscheck=context.enable_boundscheck
        )
    return builder.bitcast(
        item, ir.VectorType(context.get_data_type(array_type.dtype), kind.count).as_pointer()
    )


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, count: Any) -> Any:
    """`count` entries along the last axis, from `index` on. It is a constant, or lanes as many.

    Small integers become float32, and `store` cuts the fraction off again.
    """
    kind = _of(array.dtype, count)

    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        loaded = builder.load(_address(context, builder, signature, values, kind), align=1)
        loaded = _stretch(builder, loaded, 0, _registers(kind.count))
        if array.dtype != kind.dtype:
            return (builder.sitofp if array.dtype.signed else builder.uitofp)(
                loaded, context.get_value_type(kind)
            )
        return loaded

    return kind(array, index, count), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> None:
        stored = _stretch(builder, values[2], 0, lanes.count)
        if array.dtype != lanes.dtype:
            wide, narrow = (
                ir.VectorType(ir.IntType(bits), lanes.count) for bits in (32, array.dtype.bitwidth)
            )
            stored = builder.trunc(builder.fptosi(stored, wide), narrow)
        builder.store(stored, _address(context, builder, signature, values, lanes), align=1)

    return (types.none(array, index, lanes), generate) if _of(array.dtype, lanes) == lanes else None


@intrinsic(prefer_literal=True)
def spread(_: Any, number: Any, count: Any) -> Any:
    """A float in each of `count` lanes."""
    kind = _of(number, count)

    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        return _as_lanes(context, builder, values[0], number, kind)

    return kind(number, count), generate


@intrinsic
def plus_product(_: Any, lanes: Any, a: Any, b: Any) -> Any:
    """lanes + a * b, in one instruction where there is one."""

    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        return _call(builder, "fmuladd", *_operands(context, builder, signature, values)[::-1])

    return lanes(lanes, a, b), generate


@intrinsic
def if_less(_: Any, lanes: Any, bound: Any, then: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        a, b, *choices = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("<", a, b), *choices)

    return lanes(lanes, bound, then, otherwise), generate


@intrinsic
def any_above(_: Any, lanes: Any, bound: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        above = builder.fcmp_ordered(">", values[0], _as_lanes(context, builder, values[1], bound, lanes))
        bits = builder.bitcast(_stretch(builder, above, 0, lanes.count), ir.IntType(lanes.count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(lanes, bound), generate


@intrinsic
def shuffled(_: Any, lanes: Any, order: Any) -> Any:
    """As indexing with `order`, which is a constant tuple."""

    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        result = values[0]
        for lane, place in enumerate(cgutils.unpack_tuple(builder, values[1])):  # It compiles to one shuffle.
            result = builder.insert_element(
                result, builder.extract_element(values[0], place), place.type(lane)
            )
        return result

    return (lanes(lanes, order), generate) if len(order) == lanes.count else None


@intrinsic
def nonzero_bits(_: Any, array: Any, index: Any) -> Any:
    """For 64 bytes from `index` on: a word whose bits, from the lowest, say which are not zero."""

    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        loaded = builder.load(_address(context, builder, signature, values, _Type(array.dtype, 64)), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", loaded, loaded.type(None)), ir.IntType(64))

    return (types.uint64(array, index), generate) if array.dtype == types.uint8 else None


def _least(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", b, a), b, a)


def _most(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", b, a), b, a)


def _folding(join: Callable) -> Any:
    """From lanes to one number. The lanes are cut into equal parts, which are joined, until one is left."""

    def fold(_: Any, lanes: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
            vector = _stretch(builder, values[0], 0, lanes.count)
            while (count := vector.type.count) > 1:
                size = count // next(parts for parts in (3, 2, count) if count % parts == 0)
                vector, *rest = (_stretch(builder, vector, at, size) for at in range(0, count, size))
                for part in rest:
                    vector = join(builder, vector, part)
            return builder.extract_element(vector, cgutils.int32_t(0))

        return lanes.dtype(lanes), generate

    return intrinsic(fold)


summed, least, most = (_folding(join) for join in (ir.IRBuilder.fadd, _least, _most))


def _teach(functions: tuple, operation: Callable) -> None:
    def typer(a: types.Type, b: types.Type) -> _Type | None:
        kinds = {kind for kind in (a, b) if not isinstance(kind, types.Integer | types.Float)}
        return kind if len(kinds) == 1 and isinstance(kind := kinds.pop(), _Type) else None

    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        return operation(builder, *_operands(context, builder, signature, values))

    for function in functions:
        type_callable(function)(lambda _: typer)
        for operands in ((_Type, _Type), (_Type, types.Number), (types.Number, _Type)):
            lower_builtin(function, *operands)(generate)


_teach((operator.add, operator.iadd), ir.IRBuilder.fadd)
_teach((operator.sub, operator.isub), ir.IRBuilder.fsub)
_teach((operator.mul, operator.imul), ir.IRBuilder.fmul)
_teach((operator.truediv, operator.itruediv), ir.IRBuilder.fdiv)
_teach((min,), _least)
_teach((max,), _most)


def _teach_unary(function: Callable, name: str) -> None:
    type_callable(function)(lambda _: lambda a: a if isinstance(a, _Type) else None)
    lower_builtin(function, _Type)(lambda context, builder, signature, values: _call(builder, name, *values))


_teach_unary(np.sqrt, "sqrt")
_teach_unary(abs, "fabs")
_teach_unary(np.rint, "rint")
