"""A standard function applied to arrays or to dual numbers."""

import numpy as np

from symexp.errors import OutOfReach
from symexp.language.functions import FUNCTIONS
from symexp.numeric.dual import Dual, Numbers, parts, primal, tag_of

# The eighth-order central difference, for what has no simple derivative (the order of a Bessel function).
STENCIL = {1: 4 / 5, 2: -1 / 5, 3: 4 / 105, 4: -1 / 280}


def apply(name: str, *arguments: Numbers) -> Numbers:
    if name not in FUNCTIONS or (value := FUNCTIONS[name].value) is None:
        raise OutOfReach(f"symexp cannot evaluate the function {name}.")
    if not (tag := max(map(tag_of, arguments))):
        return value(*arguments)
    values, tangents = zip(*(parts(argument, tag) for argument in arguments), strict=True)
    result, change = apply(name, *values), np.zeros(())
    for position, tangent in enumerate(tangents):
        if tangent is not None:
            change = change + _slope(name, position, result, list(values)) * tangent
    return Dual(tag, result, change)


def _slope(name: str, position: int, result: Numbers, values: list[Numbers]) -> Numbers:
    if position == len(values) - 1 and (slope := FUNCTIONS[name].slope):
        return slope(apply, result, *values)
    if name == "power":
        exponent, base = values
        if position == 0:
            return result * apply("log", base)
        return exponent * apply("power", exponent - 1.0 * (primal(exponent) != 0), base)

    def moved(distance: Numbers) -> Numbers:
        return apply(name, *values[:position], values[position] + distance, *values[position + 1 :])

    step = 0.01 * np.minimum(FUNCTIONS[name].room(position, primal(values[position])), 2)
    return sum(weight * (moved(k * step) - moved(-k * step)) for k, weight in STENCIL.items()) / step
