"""Emit SIMD instructions from Numba intrinsics.

Numba's auto-vectoriser does not keep a tile of accumulators in registers. These wrappers emit
LLVM's generic vector operations, so they compile for any processor. They run at compile time:
`builder` is an `llvmlite.ir.IRBuilder`, and addresses, indices and scalars are LLVM values.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config

CPU_FEATURES: list[str] = (
    codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
).split(",")
"""The LLVM features for which kernels are compiled, such as "+avx2"."""

_HAS_AVX512 = "+avx512f" in CPU_FEATURES
LANE_COUNT = 16 if _HAS_AVX512 else 8
"""The number of float32 values in a vector register."""

REGISTER_COUNT = 32 if _HAS_AVX512 else 16
"""The number of vector registers."""

_LANE_STRIDES = [1 << level for level in range(LANE_COUNT.bit_length() - 1)]
_FLOAT_VECTOR_TYPE = ir.VectorType(ir.FloatType(), LANE_COUNT)
_INT32_VECTOR_TYPE = ir.VectorType(ir.IntType(32), LANE_COUNT)
_FAST_MATH_FLAGS = ("contract",)  # Allows fused multiply-add, but no reassociation.
_POLYNOMIAL_DEGREE = 7
_MANTISSA_BITS = 23
_MIN_EXPONENT = -50.0  # Far enough from the subnormal numbers, which are slow.


@dataclass(frozen=True)
class SimdVector:
    """A vector register of float32 values, whose arithmetic operators emit instructions.

    An operand that is a Python number is broadcast to every lane.

    Attributes
    ----------
    builder
        The IR builder that receives the instructions.
    value
        The LLVM vector value.
    """

    builder: Any
    value: Any

    @classmethod
    def from_constants(cls, builder: Any, lane_values: Sequence[float]) -> SimdVector:
        """Return the constant vector whose lanes hold the `LANE_COUNT` `lane_values`."""
        return cls(builder, _FLOAT_VECTOR_TYPE([float(np.float32(value)) for value in lane_values]))

    @classmethod
    def from_address(cls, builder: Any, address: Any) -> SimdVector:
        """Emit a load of `LANE_COUNT` floats from `address`, which need not be vector-aligned."""
        pointer = builder.bitcast(address, _FLOAT_VECTOR_TYPE.as_pointer())
        return cls(builder, builder.load(pointer, align=4))

    @classmethod
    def from_scalar(cls, builder: Any, scalar: Any) -> SimdVector:
        """Emit a broadcast of the run-time float `scalar` to every lane."""
        first_lane = builder.insert_element(_FLOAT_VECTOR_TYPE(None), scalar, cgutils.int32_t(0))
        vector = cls(builder, first_lane)
        return vector._shuffle_lanes(vector, [0] * LANE_COUNT)

    def store_at(self, address: Any) -> None:
        """Emit a store of every lane to `address`, which need not be vector-aligned."""
        pointer = self.builder.bitcast(address, _FLOAT_VECTOR_TYPE.as_pointer())
        self.builder.store(self.value, pointer, align=4)

    def __add__(self, other: SimdVector | float) -> SimdVector:
        return self._apply_operation(self.builder.fadd, other)

    def __sub__(self, other: SimdVector | float) -> SimdVector:
        return self._apply_operation(self.builder.fsub, other)

    def __mul__(self, other: SimdVector | float) -> SimdVector:
        return self._apply_operation(self.builder.fmul, other)

    def __truediv__(self, other: SimdVector | float) -> SimdVector:
        return self._apply_operation(self.builder.fdiv, other)

    def select_if_less(
        self, threshold: float, if_true: SimdVector | float, if_false: SimdVector | float
    ) -> SimdVector:
        """Emit `where(self < threshold, if_true, if_false)`, in which NaN selects `if_false`."""
        is_less = self.builder.fcmp_ordered("<", self.value, self._to_ir_value(threshold))
        selected = self.builder.select(
            is_less, self._to_ir_value(if_true), self._to_ir_value(if_false)
        )
        return SimdVector(self.builder, selected)

    def select_larger(self, other: SimdVector) -> SimdVector:
        """Emit the lane-wise maximum, in which NaN selects `other`."""
        is_larger = self.builder.fcmp_ordered(">", self.value, other.value)
        return SimdVector(self.builder, self.builder.select(is_larger, self.value, other.value))

    def broadcast_maximum(self) -> SimdVector:
        """Emit a vector in which every lane holds the largest lane."""
        result = self
        for stride in _LANE_STRIDES:
            mask = [lane ^ stride for lane in range(LANE_COUNT)]
            result = result.select_larger(result._shuffle_lanes(result, mask))
        return result

    def compute_exponential(self) -> SimdVector:
        """Emit `exp` of lanes that are at most 0. The result is exactly 0 below -50."""
        builder, exponents = self.builder, self * math.log2(math.e)
        # Adding 1.5 · 2²³ rounds to an integer, which the low bits of the mantissa then hold.
        rounding_term = 1.5 * 2**_MANTISSA_BITS
        rounded = exponents + rounding_term
        powers = (exponents - (rounded - rounding_term)).approximate_function(np.exp2, -0.5, 0.5)
        integers, power_bits = (
            builder.bitcast(vector.value, _INT32_VECTOR_TYPE) for vector in (rounded, powers)
        )
        exponent_bits = builder.shl(integers, _INT32_VECTOR_TYPE([_MANTISSA_BITS] * LANE_COUNT))
        result = builder.bitcast(builder.add(power_bits, exponent_bits), _FLOAT_VECTOR_TYPE)
        return self.select_if_less(_MIN_EXPONENT, 0.0, SimdVector(builder, result))

    def approximate_function(
        self, function: Callable[[Any], Any], minimum: float, maximum: float
    ) -> SimdVector:
        """Emit a Chebyshev interpolant of degree 7, evaluated by Horner's rule.

        Parameters
        ----------
        function
            A smooth NumPy function.
        minimum, maximum
            A short interval that contains the value of every lane.

        Returns
        -------
        SimdVector
            The approximate value of `function` in each lane.
        """
        interpolant = np.polynomial.Chebyshev.interpolate(
            function, _POLYNOMIAL_DEGREE, (minimum, maximum)
        )
        result = SimdVector.from_constants(self.builder, [0] * LANE_COUNT)
        for coefficient in interpolant.convert(kind=np.polynomial.Polynomial).coef[::-1]:
            result = result * self + float(coefficient)
        return result

    @staticmethod
    def sum_horizontally(vectors: Sequence[SimdVector]) -> SimdVector:
        """Emit a vector in which lane i is the sum of the lanes of `vectors[i]`.

        The vectors, at most `LANE_COUNT`, are reduced in pairs, so that they share the shuffles.
        """
        for stride in _LANE_STRIDES:
            blend_mask = [lane + LANE_COUNT * bool(lane & stride) for lane in range(LANE_COUNT)]
            swap_mask = [lane ^ stride for lane in blend_mask]
            pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]], strict=False)
            vectors = [
                left._shuffle_lanes(right, blend_mask) + left._shuffle_lanes(right, swap_mask)
                for left, right in pairs
            ]
        return vectors[0]

    def sum_lanes(self) -> Any:
        """Emit the sum of the lanes, as a scalar."""
        total = SimdVector.sum_horizontally([self])
        return self.builder.extract_element(total.value, cgutils.int32_t(0))

    @staticmethod
    def transpose_vectors(rows: Sequence[SimdVector]) -> list[SimdVector]:
        """Emit the transpose of the square matrix whose `LANE_COUNT` rows are `rows`."""
        rows = list(rows)
        for stride in _LANE_STRIDES:
            low_mask = [
                lane + (LANE_COUNT - stride) * bool(lane & stride) for lane in range(LANE_COUNT)
            ]
            high_mask = [lane + stride for lane in low_mask]
            for index in (index for index in range(LANE_COUNT) if not index & stride):
                low, high = rows[index], rows[index + stride]
                rows[index] = low._shuffle_lanes(high, low_mask)
                rows[index + stride] = low._shuffle_lanes(high, high_mask)
        return rows

    def _shuffle_lanes(self, other: SimdVector, mask: list[int]) -> SimdVector:
        """Select the lanes that `mask` indexes in the concatenation of `self` and `other`."""
        shuffled = self.builder.shuffle_vector(self.value, other.value, _INT32_VECTOR_TYPE(mask))
        return SimdVector(self.builder, shuffled)

    def _apply_operation(self, operation: Any, operand: SimdVector | float) -> SimdVector:
        result = operation(self.value, self._to_ir_value(operand), flags=_FAST_MATH_FLAGS)
        return SimdVector(self.builder, result)

    def _to_ir_value(self, operand: SimdVector | float) -> Any:
        if isinstance(operand, SimdVector):
            return operand.value
        return SimdVector.from_constants(self.builder, [operand] * LANE_COUNT).value


class SimdAccumulator:
    """A running vector sum that starts at zero, and that LLVM promotes to a register.

    Parameters
    ----------
    builder
        The IR builder that receives the instructions.
    """

    def __init__(self, builder: Any) -> None:
        self._builder = builder
        self._address = cgutils.alloca_once_value(builder, _FLOAT_VECTOR_TYPE(None))

    def add_term(self, term: SimdVector) -> None:
        """Emit the addition of `term` to the sum."""
        self._builder.store((self.load_sum() + term).value, self._address)

    def load_sum(self) -> SimdVector:
        """Emit a load of the sum of the terms that have been added at this point."""
        return SimdVector(self._builder, self._builder.load(self._address))


class ArrayArgument:
    """A C-contiguous array argument of an intrinsic. No access to it is bounds-checked.

    Parameters
    ----------
    context
        Numba's target context.
    builder
        The IR builder that receives the instructions.
    array_type
        The argument's Numba type.
    value
        The argument's LLVM value.

    Attributes
    ----------
    shape
        The run-time length of each axis.
    """

    def __init__(self, context: Any, builder: Any, array_type: Any, value: Any) -> None:
        self._builder = builder
        self._array = context.make_array(array_type)(context, builder, value)
        self.shape = cgutils.unpack_tuple(builder, self._array.shape)

    def __getitem__(self, flat_index: Any) -> Any:
        return self._builder.load(self.get_element_address(flat_index))

    def get_element_address(self, flat_index: Any) -> Any:
        """Emit the address of the element at `flat_index`, a Python or LLVM integer."""
        return self._builder.gep(self._array.data, [to_ir_index(flat_index)])

    def get_row_address(self, row_index: Any) -> Any:
        """Emit the address of row `row_index`, an LLVM integer, of a two-dimensional array."""
        return self.get_element_address(self._builder.mul(row_index, self.shape[1]))


def to_ir_index(index: Any) -> Any:
    """Convert a Python integer to a pointer-sized LLVM constant. Return an LLVM value unchanged."""
    return cgutils.intp_t(index) if isinstance(index, int) else index


def emit_prefetch(builder: Any, address: Any) -> None:
    """Emit a prefetch, for writing, of the cache line that contains `address`."""
    int32 = cgutils.int32_t
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
    prefetch = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    is_write, locality, is_data = int32(1), int32(3), int32(1)
    builder.call(
        prefetch, [builder.bitcast(address, cgutils.voidptr_t), is_write, locality, is_data]
    )


def emit_loop(builder: Any, stop: Any, step: int = 1) -> Iterator[Any]:
    """Emit a run-time loop over `range(0, stop, step)`. The caller's `for` body emits its body.

    Parameters
    ----------
    builder
        The IR builder that receives the instructions.
    stop
        The exclusive upper bound, an LLVM integer.
    step
        The increment of the index.

    Yields
    ------
    llvmlite.ir.Value
        The loop index, exactly once.
    """
    with cgutils.for_range_slice(builder, to_ir_index(0), stop, to_ir_index(step)) as (index, _):
        yield index


def define_intrinsic(emit_body: Callable[..., Any], return_type: Any, *argument_types: Any) -> Any:
    """Build the result of a function that is decorated with `numba.extending.intrinsic`.

    Parameters
    ----------
    emit_body
        Takes the IR builder and the arguments, each array as an `ArrayArgument`. Returns the
        result's LLVM value, or None if `return_type` is void.
    return_type, *argument_types
        The Numba types of the result and of the arguments.

    Returns
    -------
    tuple
        The intrinsic's signature and its code generator.
    """

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            ArrayArgument(context, builder, argument_type, value)
            if isinstance(argument_type, types.Array)
            else value
            for argument_type, value in zip(signature.args, values, strict=True)
        ]
        return emit_body(builder, *arguments) or context.get_dummy_value()

    return return_type(*map(types.unliteral, argument_types)), generate_code
