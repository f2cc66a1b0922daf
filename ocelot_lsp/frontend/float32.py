"""C's `float`, which has fewer bits than Python's."""

import math
import struct

FLT_MAX = float.fromhex("0x1.fffffep127")


def to_float32(value: float) -> float:
    try:
        rounded: float = struct.unpack("<f", struct.pack("<f", value))[0]
    except OverflowError:
        return math.copysign(math.inf, value)
    return rounded
