"""Exponentials and logarithms that the compiler can vectorise.

A call into the C maths library stops a loop from using SIMD instructions; these polynomials do not.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.polynomial import Chebyshev, Polynomial

LOG2_E = math.log2(math.e)
LN_2 = math.log(2)

# No "nnan" or "ninf", so that a NaN that gets in also comes out.
FAST_MATH = {"contract", "reassoc", "arcp", "nsz"}

# numba converts between number types by its own rules, which mypy would take for mistakes.
_Compiler = Callable[[Callable[..., Any]], Callable[..., Any]]
compiled: _Compiler = njit(cache=True, nogil=True, error_model="numpy", fastmath=FAST_MATH)
inlined: _Compiler = njit(error_model="numpy", fastmath={"contract"}, forceinline=True)

# (2**f - 1) / f is fitted rather than 2**f, so that exp2(0) is exactly 1.
_EXP2_TERMS = tuple(
    Chebyshev.interpolate(lambda f: np.expm1(f * LN_2) / f, 7, domain=(-0.5, 0.5))
    .convert(kind=Polynomial)
    .coef
)
# Adding 2**52 leaves a whole number in the low bits; 1023 is the exponent's bias.
_TO_EXPONENT_BITS = 2.0**52 + 1023
_SQRT_HALF_SINGLE_BITS = int(np.float32(math.sqrt(0.5)).view(np.int32))
_SQRT_HALF_BITS, _ONE_BITS, _TWO_TO_52_BITS = (
    np.array([math.sqrt(0.5), 1, 2.0**52]).view(np.int64).tolist()
)


@inlined
def exp2(x: float) -> float:
    """2**x for x below 1023, to a relative 3e-12. It stops at 2**-500, not underflowing."""
    x = -500.0 if x < -500.0 else x
    whole = np.rint(x)
    f = x - whole
    c = _EXP2_TERMS
    square = f * f
    even = c[0] + square * (c[2] + square * (c[4] + square * c[6]))
    odd = c[1] + square * (c[3] + square * (c[5] + square * c[7]))
    power = np.int64(np.float64(whole + _TO_EXPONENT_BITS).view(np.int64) << 52).view(np.float64)
    return power * (1.0 + f * (even + f * odd))


@inlined
def log_single(x: np.float32) -> np.float32:
    """The natural logarithm of a positive, normal float32, to float32 precision."""
    bits = np.float32(x).view(np.int32)
    exponent = np.int32(bits - _SQRT_HALF_SINGLE_BITS) >> 23
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    # log(m) = 2 artanh((m - 1) / (m + 1)), and the ratio is below 0.172.
    s = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    q = s * s
    series = np.float32(2) + q * (np.float32(2 / 3) + q * (np.float32(0.4) + q * np.float32(0.293)))
    return np.float32(np.int32(exponent)) * np.float32(LN_2) + s * series


@inlined
def log2(x: float) -> float:
    """The base-2 logarithm of a positive, normal float64, to an absolute 1e-12."""
    bits = np.float64(x).view(np.int64)
    # A biased exponent is never negative, and can be read off as in `exp2`.
    biased = np.uint64(bits + (_ONE_BITS - _SQRT_HALF_BITS)) >> np.uint64(52)
    exponent = np.uint64(biased | np.uint64(_TWO_TO_52_BITS)).view(np.float64) - _TO_EXPONENT_BITS
    mantissa = np.int64(bits + _ONE_BITS - (np.int64(biased) << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    q = s * s
    series = 1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * (1 / 11 + q / 12.5)))))
    return exponent + 2 * LOG2_E * s * series
