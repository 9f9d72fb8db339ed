"""Fields such as -1.234567, each packed into one integer with four bits for a character.

A large table has millions of different ones, which would swamp a vocabulary.
"""

import numpy as np

from mtlab.core.jit import kernel
from mtlab.core.ragged import Array

PLACEHOLDER = "\0"  # which no text holds
_CHARACTERS = " 0123456789.-+e"  # by their four bits
_ZERO, _POINT, _MINUS, _PLUS, _EXPONENT = map(_CHARACTERS.index, "0.-+e")
_BITS = np.array([max(_CHARACTERS.find(chr(byte)), 0) for byte in range(256)])
_LONGEST = 15
_SPACE, _TAB, _LINE_END = b" \t\n"
_POWERS_OF_TEN = 10.0 ** np.arange(309)


def without_decimals(text: Array) -> tuple[Array, Array]:
    """The bytes with PLACEHOLDER for each decimal, and the decimals."""
    rest, decimals = np.empty_like(text), np.empty(len(text) // 2, np.int64)
    size, count = _lift(text, rest, decimals)
    return np.frombuffer(rest[:size].tobytes(), np.uint8), decimals[:count].copy()


def spelling_of(decimal: int) -> str:
    return "".join(_CHARACTERS[decimal >> shift & 15] for shift in range(0, 60, 4)).rstrip()


@kernel
def _lift(text: Array, rest: Array, decimals: Array) -> tuple[int, int]:
    size = count = length = decimal = 0
    is_numeric, has_point = True, False
    for byte in text:
        if byte in (_SPACE, _TAB, _LINE_END):
            if is_numeric and has_point and length <= _LONGEST:
                size, decimals[count], count = size - length + 1, decimal, count + 1
                rest[size - 1] = 0
            length, decimal, is_numeric, has_point = 0, 0, True, False
        else:
            bits = _BITS[byte]
            decimal, length = decimal | bits << 4 * min(length, _LONGEST), length + 1
            is_numeric, has_point = is_numeric & (bits > 0), has_point | (bits == _POINT)
        rest[size], size = byte, size + 1
    return size, count


@kernel
def values_of(decimals: Array) -> Array:
    """NaN for what is no number, such as 1.2.3."""
    values = np.empty(len(decimals))
    for number, rest in enumerate(decimals):
        sign = -1 if rest & 15 == _MINUS else 1
        rest >>= 4 * (rest & 15 in (_MINUS, _PLUS))
        whole = n_digits = n_points = power = 0
        while _ZERO <= rest & 15 <= _POINT:
            if rest & 15 == _POINT:
                n_points += 1
            else:
                whole, n_digits, power = (
                    10 * whole + (rest & 15) - _ZERO,
                    n_digits + 1,
                    power - n_points,
                )
            rest >>= 4
        if rest & 15 == _EXPONENT:
            direction, exponent = -1 if rest >> 4 & 15 == _MINUS else 1, 0
            rest >>= 8 if rest >> 4 & 15 in (_MINUS, _PLUS) else 4
            n_digits *= rest != 0
            while _ZERO <= rest & 15 < _POINT:
                exponent, rest = 10 * exponent + (rest & 15) - _ZERO, rest >> 4
            power += direction * exponent
        scale = _POWERS_OF_TEN[abs(power)] if abs(power) < len(_POWERS_OF_TEN) else np.inf
        value = sign * (whole * scale if power > 0 and whole else whole / scale)
        values[number] = value if n_digits and n_points == 1 and rest == 0 else np.nan
    return values
