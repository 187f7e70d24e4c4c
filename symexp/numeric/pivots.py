"""Integrals over positive-definite matrices, written as L D Lᵀ with ones on the diagonal of L.

A Wishart density, or an inverse one, is a Gaussian bell in the entries of L. What is left is like a gamma density in
each pivot of D, or in its reciprocal. A few values show which, and Gauss's rule for that weight needs few points.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from symexp.numeric.quadrature import Axis
from symexp.numeric.tensor import Tensor, along

PROBES = np.array([0.25, 0.5, 1, 2, 4])
FEATURES = np.stack([PROBES**0, np.log(PROBES), PROBES, 1 / PROBES], 1)
ROOT = 12  # The rules are for polynomials in this root of a pivot, which follow its logarithm closely too.
ORDERS = (8, 9)


def pivot_grids(log_mass: Callable[[Any], Any], powers: Sequence[int], position: int) -> tuple[list[Any], list[Axis]]:
    """Each pivot's points, and its weights, which are NaN where there is no such rule.

    `log_mass` takes all the pivots along a batch axis. The volume of L D Lᵀ has each pivot to one of the `powers`.
    """
    count = len(powers)
    probes = np.where(np.eye(count, dtype=bool)[:, None], PROBES[:, None], 1.0).reshape(-1, count)
    heights = log_mass(along(probes, position, 1))
    points, axes = [], []
    for place, (own, power) in enumerate(zip(np.split(np.moveaxis(heights, 0, -1), count, -1), powers, strict=True)):
        _, slope, rate, inverse_rate = np.moveaxis(fit := own @ np.linalg.pinv(FEATURES).T, -1, 0)
        sign = np.where(abs(rate) > abs(inverse_rate), 1, -1)
        shape, rate = sign * (slope + power + 1), -np.where(sign > 0, rate, inverse_rate)
        usable = (shape > 0.2) & (rate > 0) & np.isclose(fit @ FEATURES.T, own).all(-1)
        nodes, fine, coarse = (np.moveaxis(part, -1, 0) for part in _gamma_rules(np.where(usable, shape, 1)))
        pivots = (nodes / np.where(usable, rate, np.nan)) ** sign
        pivots, fine, coarse = (
            np.expand_dims(part, tuple(range(1, place + 1)))
            for part in (pivots, fine * pivots ** (power + 1), coarse * pivots ** (power + 1))
        )
        points.append(pivots)
        axes.append(Axis(position + place, fine, coarse))
    return points, axes


def _gamma_rules(shape: Any) -> tuple[Any, Any, Any]:
    """Two rules side by side, for an integral in log y of what is like y^shape e^-y."""
    shape = shape[..., None]
    step = (11 + 36 / shape) / 400
    logs = np.log(shape) + 5 - step * np.arange(400)

    def height(log: Any) -> Any:
        return np.exp(shape * (log - np.log(shape) + 1) - np.exp(log))

    # Lanczos's recurrence gives the polynomials that are orthogonal under that weight.
    roots, mass = np.exp(logs / ROOT), height(logs).sum(-1, keepdims=True)
    matrix = np.zeros((*shape.shape[:-1], max(ORDERS) + 1, max(ORDERS) + 1))
    before, current, link = 0.0, np.sqrt(height(logs) / mass), 0.0
    for k in range(max(ORDERS)):
        centre = (roots * current**2).sum(-1, keepdims=True)
        following = (roots - centre) * current - link * before
        link = np.linalg.norm(following, axis=-1, keepdims=True)
        before, current, matrix[..., k, k], matrix[..., k + 1, k] = (
            current,
            following / link,
            centre[..., 0],
            link[..., 0],
        )
    rules = [np.linalg.eigh(matrix[..., :order, :order]) for order in ORDERS]
    nodes = np.concatenate([values for values, _ in rules], -1) ** ROOT
    fine = (
        np.concatenate([vectors[..., 0, :] ** 2 for _, vectors in rules], -1) * mass * step / height(np.log(nodes)) / 2
    )
    return nodes, fine, fine * (1 + 10 * np.repeat([1, -1], ORDERS))


def from_pivots(pivots: Tensor, below: Any) -> Any:
    """`below` has the entries of each L that are under its diagonal, end to end."""
    size = pivots.shape[-1]
    lower = np.zeros((*below.shape[:-1], *pivots.shape, size)) + np.eye(size)
    lower[(..., *np.tril_indices(size, -1))] = below.reshape(*lower.shape[:-2], -1)
    return (lower * pivots.data[..., None, :]) @ np.ascontiguousarray(lower.swapaxes(-1, -2))
