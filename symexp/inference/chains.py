"""The recursions along a chain of like cliques, for all its links at once.

Each recursion is a running product of matrices. Multiplying neighbours in pairs halves the chain, so 2,000 links take
11 rounds of array operations. Arrays end in the matrices' two axes, then one of links and one of rows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Product = Callable[[Any, Any], Any]

NARROW = 4_000  # Multiplications for one pair of links. Past this, they cost more than a turn of a Python loop.


def messages(first: Any, energies: Any) -> Any:
    """The message that each link receives, given the first one's and each link's own terms."""
    return _running(first, energies, _log_product)


def kept_marginals(last: Any, conditionals: Any) -> Any:
    """The marginal of what each link keeps, given the last one's."""
    return _running(last, conditionals.swapaxes(-4, -3)[..., ::-1, :], _product)[..., ::-1, :]


def expected_changes(first: Any, conditionals: Any, changes: Any) -> Any:
    """The tangents of `messages`, a row for each direction. `changes` has the mean tangent of each link's terms."""
    states, directions = conditionals.shape[-4], changes.shape[-4]

    def affine(left: Any, right: Any) -> Any:
        result = _product(left, right[..., :states, :, :, :])
        result[..., -directions:, :, :, :] += right[..., states:, :, :, :]
        return result

    return _running(first, np.concatenate([conditionals, changes], -4), affine)


def _product(left: Any, right: Any) -> Any:
    return np.einsum("...ijlr,...jklr->...iklr", left, right)


def _log_product(left: Any, right: Any) -> Any:
    terms = left[..., None, :, :] + right[..., None, :, :, :, :]
    terms -= (shift := terms.max(-4))[..., None, :, :, :]
    return np.log(np.exp(terms, out=terms).sum(-4)) + shift


def _running(first: Any, steps: Any, times: Product) -> Any:
    """For each step, `first` times all the steps before it."""
    count = steps.shape[-2]
    result = np.empty((*first.shape[:-2], count, first.shape[-1]))
    if count < 4 or steps.size // count * steps.shape[-3] > NARROW:
        result[..., :1, :] = first
        for link in range(1, count):
            result[..., link : link + 1, :] = first = times(first, steps[..., link - 1 : link, :])
        return result
    # The last step is never applied, so where it has no partner it may stand for one.
    even, odd = (steps.take(np.arange(0, count, 2) + side, -2, mode="clip") for side in (0, 1))
    result[..., ::2, :] = before = _running(first, times(even, odd), times)
    result[..., 1::2, :] = times(before, even)[..., : count // 2, :]
    return result
