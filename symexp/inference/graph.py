"""Variable elimination in log space, so that cost follows the model's treewidth and not its number of states."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from symexp import limits
from symexp.inference.groups import ByRow, Scatter, leading_axes
from symexp.inference.leaves import choose, normalised
from symexp.inference.planning import plan
from symexp.inference.quadratic import QuadraticLeaf
from symexp.inference.rows import Rows, chunks
from symexp.inference.terms import Exponent
from symexp.numeric.dual import Dual

IN_CACHE, IN_MEMORY = 150_000, 20_000_000  # Numbers in one chunk of rows: by choice, and at most.


class Pass(NamedTuple):
    """What the way up finds. Arrays end in an axis of states, or two, and one of rows."""

    total: Any  # A.
    conditionals: list[Any]  # For each clique: what it eliminates, given what it keeps.
    leaves: list[list[tuple[Any, Any]]]  # For each clique and group: the coefficients, and the features' means.


class Graph:
    """θ comes as an array by batch and entry, so that several starting points can be climbed at once."""

    def __init__(self, exponent: Exponent, by_formula: bool = True) -> None:
        self.exponent, self.plan = exponent, plan(exponent, by_formula)
        self.size = exponent.sizes.dimension
        cliques = self.plan.cliques
        self.states = [math.prod(self.plan.shape(clique.sites)) for clique in cliques]
        self.eliminated = [math.prod(self.plan.shape(clique.eliminated)) for clique in cliques]
        join = cache(_Join)  # Along a chain, they are all alike.
        self.joins = {
            place: join(self.plan.shape(sites), tuple(site in clique.kept for site in sites))
            for place, clique in enumerate(cliques)
            if clique.parent is not None
            for sites in [cliques[clique.parent].sites]
        }
        slots = [1 + sum(group.shape[0] * group.shape[1] for group in groups) for groups in self.plan.groups]
        self.cells = [states * count for states, count in zip(self.states, slots, strict=True)]
        fixed = [(batch.columns, batch.parameters, batch.weights) for batch in exponent.batches if not batch.sites]
        self.fixed = Scatter(*(map(np.concatenate, zip(*fixed, strict=True)) if fixed else [np.zeros(0, int)] * 3))

    def chunks(self, count: int, batch: int, directions: int = 1) -> Iterator[slice]:
        return chunks(count, min(IN_CACHE / (max(self.cells) * directions), IN_MEMORY / sum(self.cells)) / batch + 1)

    def upward(self, theta: Any, table: Any) -> Pass:
        lead, rows = leading_axes(theta), table.shape[1]
        total = np.zeros((*lead, rows))
        conditionals = list[Any]()
        leaves = list[list[tuple[Any, Any]]]()
        received: dict[int, list[Any]] = {}
        for place, clique in enumerate(self.plan.cliques):
            terms = received.pop(place, [])
            leaves.append([])
            for group in self.plan.groups[place]:
                coefficients = group.coefficients(theta, group.data(table))
                logs, means = group.leaf.summed(coefficients)
                terms.append(_over_leaves(logs))
                leaves[-1].append((coefficients, means))
            energy = self._split(place, terms, lead, rows)
            message, conditional = normalised(energy, -3) if clique.sites else (energy, np.ones(energy.shape))
            conditionals.append(conditional)
            if clique.parent is None:
                total += message[..., 0, 0, :]
            else:
                received.setdefault(clique.parent, []).append(self.joins[place].up(message))
        return Pass(total, conditionals, leaves)

    def _split(self, place: int, terms: list[Any], lead: tuple[int, ...], rows: int) -> Any:
        """The sum of a clique's terms, by the state of what it eliminates and of what it keeps."""
        whole = sum(terms[1:], terms[0]) if terms else np.zeros((*lead, self.states[place], rows))
        return whole.reshape(*lead, self.eliminated[place], -1, rows)

    def marginals(self, found: Pass, weights: Any) -> list[Any]:
        """The way down: the probability of each state of each clique, times the row's weight."""
        marginals = list(found.conditionals)
        for place, clique in reversed(list(enumerate(self.plan.cliques))):
            kept = weights if clique.parent is None else self.joins[place].down(marginals[clique.parent])
            marginals[place] = (marginals[place] * kept).reshape(*found.total.shape[:-1], -1, len(weights))
        return marginals

    def gradient(self, found: Pass, marginals: list[Any], table: Any, by_row: bool = False) -> Any:
        """By member of the batch and summed over the rows, or else for each row."""
        result = np.zeros((table.shape[1] if by_row else len(found.total), self.size + 1))
        for groups, leaves, marginal in zip(self.plan.groups, found.leaves, marginals, strict=True):
            for group, (_, means) in zip(groups, leaves, strict=True):
                if len(group.places):
                    joint = means * marginal[..., None, None, :, :]
                    gradient = group.gradients if by_row else group.gradient
                    result[:, group.to_parameters.targets] += gradient(joint, group.data(table))
        return result

    def covariance(self, found: Pass, marginals: list[Any], table: Any, directions: Any) -> Any:
        """Of the statistics along some directions, by the law of total variance: each clique and leaf adds its own."""
        lead, rows = leading_axes(directions), table.shape[1]
        result, received = np.zeros((*lead, lead[1])), dict[int, list[Any]]()
        for place, clique in enumerate(self.plan.cliques):
            terms, marginal = received.pop(place, []), marginals[place][:, None]
            for group, (coefficients, _) in zip(self.plan.groups[place], found.leaves[place], strict=True):
                nudges = group.coefficients(directions, group.data(table))
                logs, means = group.leaf.summed(Dual(1, coefficients[:, None], nudges))
                terms.append(_over_leaves(logs.tangent))
                if isinstance(means, Dual):
                    weighted = nudges * marginal[:, :, None, None]
                    result += weighted.reshape(*lead, -1) @ means.tangent.reshape(*lead, -1).swapaxes(1, 2)
            if clique.sites:
                change = self._split(place, terms, lead, rows)
                expected = np.einsum("bdekr,bekr->bdkr", change, found.conditionals[place])[:, :, None]
                change -= expected
                change *= np.sqrt(marginal).reshape(len(marginal), 1, *change.shape[2:])
                result += (flat := change.reshape(*lead, -1)) @ flat.swapaxes(1, 2)
                if clique.parent is not None:
                    received.setdefault(clique.parent, []).append(self.joins[place].up(expected))
        return result

    def over(self, rows: Rows) -> "GraphOverRows":
        return GraphOverRows(self, rows)

    def each(self, theta: Any, rows: Rows, gradient: bool = False) -> Any:
        """A at each row, or its gradient. There is one θ, or one for each row."""
        result = np.zeros((len(rows), self.size + 1) if gradient else len(rows))
        for part, values in self.exponent.outside.by_chunks(rows):
            fixed = self.fixed.into(self.size + 1, values.T)
            result[part] = fixed if gradient else (fixed * _padded(theta[part] if theta.ndim > 1 else theta)).sum(-1)
        # If the sums do not depend on the data, one row serves for all.
        alike = self.exponent.inside.count == 1 and (theta.ndim == 1 or not self.exponent.summed)
        for part in [slice(None)] if alike else self.chunks(len(rows), 1):
            table = self.exponent.inside.of(rows[:1] if alike else rows[part])
            found = self.upward(_for_rows(theta, slice(1) if alike else part), table)
            if gradient:
                result[part] += self.gradient(found, self.marginals(found, np.ones(table.shape[1])), table, by_row=True)
            else:
                result[part] += found.total
        return result[:, :-1] if gradient else result

    def information(self, theta: Any, rows: Rows, directions: Any) -> Any:
        """The weighted sum of the Hessians of A, where each row has its own θ and its own directions."""
        count = directions.shape[2]
        result = np.zeros((count, count))
        for part in self.chunks(len(rows), 1, count) if self.exponent.summed else ():
            table, nudges = self.exponent.inside.of(rows[part]), _padded(directions[part].transpose(2, 0, 1), 0)
            found = self.upward(_for_rows(theta[None], part), table)
            result += self.covariance(found, self.marginals(found, rows.weights[part]), table, ByRow(nudges[None]))[0]
        return result

    def draw(self, theta: Any, rows: Rows, random: np.random.Generator) -> dict[str, Any]:
        """One value of the summed variables for each row. The last clique goes first."""
        spans, values = self.exponent.spans, self.plan.values
        drawn = np.zeros((sum(map(len, spans.values())) + 1, len(rows)))
        for part in self.chunks(len(rows), 1) if rows.columns else [slice(None)]:
            count, digits = len(rows[part]), dict[int, Any]()
            table = self.exponent.inside.of(rows[part] if rows.columns else rows[:1])
            _, conditionals, found = self.upward(_for_rows(theta, part), table)
            row = np.arange(count) % table.shape[1]
            for place, clique in reversed(list(enumerate(self.plan.cliques))):
                state = _flat_state([digits[site] for site in clique.kept], self.plan.shape(clique.kept), count)
                if clique.sites:
                    chosen = np.concatenate(
                        [
                            choose(conditionals[place][:, state[x], row[x]], 0, random)
                            for x in chunks(count, 2e6 / self.states[place])
                        ]
                    )
                    digits |= dict(
                        zip(
                            clique.eliminated, np.unravel_index(chosen, self.plan.shape(clique.eliminated)), strict=True
                        )
                    )
                    state = state + chosen * conditionals[place].shape[1]
                for group, (coefficients, _) in zip(self.plan.groups[place], found[place], strict=True):
                    drawn[group.scalars, part] = group.leaf.draw(coefficients[:, :, state, row][:, :, None], random)[
                        :, 0
                    ]
            for site, digit in digits.items():
                drawn[site, part] = values[site][digit]
        return {v.name: drawn[span].T.reshape(len(rows), *self.exponent.shapes[v]) for v, span in spans.items()}


class _Join:
    """Between a clique's states and its parent's. `shared` says which of the parent's sites the clique keeps."""

    def __init__(self, shape: tuple[int, ...], shared: tuple[bool, ...]) -> None:
        self.shape = shape
        self.others = tuple(axis - len(shape) - 1 for axis, kept in enumerate(shared) if not kept)
        fit = [size if kept else 1 for size, kept in zip(shape, shared, strict=True)]
        self.states = np.broadcast_to(np.arange(math.prod(fit)).reshape(fit), shape).ravel()

    def up(self, message: Any) -> Any:
        return message[..., 0, :, :].take(self.states, -2)

    def down(self, marginal: Any) -> Any:
        *lead, _, rows = marginal.shape
        return marginal.reshape(*lead, *self.shape, rows).sum(self.others).reshape(*lead, 1, -1, rows)


class GraphOverRows:
    """The weighted sum of A over some rows, with what depends on the data alone worked out once."""

    def __init__(self, graph: Graph, rows: Rows) -> None:
        self.graph = graph
        totals = sum(values @ rows.weights[part] for part, values in graph.exponent.outside.by_chunks(rows))
        self.linear = graph.fixed.into(graph.size + 1, np.asarray(totals))
        rows = rows if graph.exponent.inside.count > 1 else rows.merged([])
        self.table, self.weights = graph.exponent.inside.of(rows), rows.weights
        groups, self._has_cliques = graph.plan.groups[0], bool(graph.plan.cliques[0].sites)
        self._by_leaves = not self._has_cliques and not any(isinstance(x.leaf, QuadraticLeaf) for x in groups)
        # Roughly how many numbers a Hessian takes.
        self.work = sum(graph.cells) * len(rows) * (graph.size if not self._by_leaves else 1)

    def at(self, theta: Any, order: int, directions: Any = None) -> list[Any]:
        """The value, the gradient and the Hessian, as far as `order`. The last may be along given directions only."""
        graph, size = self.graph, self.graph.size
        theta = _padded(theta)
        by_leaves = self._by_leaves and directions is None
        if order > 1 and directions is None:
            directions = np.broadcast_to(np.eye(size), (len(theta), size, size))
        count = directions.shape[2] if order > 1 else 0
        value, gradient = theta @ self.linear, self.linear + np.zeros_like(theta)
        hessian = np.zeros((len(theta), count, count))
        parts = graph.chunks(len(self.weights), len(theta), 1 if by_leaves else max(1, count))
        if self._has_cliques or any(graph.plan.groups):
            for part in parts:
                table, weights = self.table[:, part], self.weights[part]
                found = graph.upward(theta, table)
                value += found.total @ weights
                if order:
                    marginals = graph.marginals(found, weights)
                    gradient += graph.gradient(found, marginals, table)
                if order > 1 and by_leaves:
                    for group, leaf in zip(graph.plan.groups[0], found.leaves[0], strict=True):
                        hessian += group.hessian(*leaf, group.data(table), weights, size + 1)[:, :-1, :-1]
                elif order > 1:
                    hessian += self._covariance(found, marginals, table, directions)
        return [value, gradient[:, :-1], hessian][: order + 1]

    def _covariance(self, found: Pass, marginals: list[Any], table: Any, directions: Any) -> Any:
        """Where memory does not allow all directions at once, they go by pairs of blocks."""
        batch, size, count = directions.shape
        nudges = np.zeros((batch, count, size + 1))
        nudges[..., :-1] = directions.swapaxes(1, 2)
        room = limits.TABLE_CELLS / (4 * batch * max(self.graph.cells))
        if count <= max(2, room):
            return self.graph.covariance(found, marginals, table, nudges)
        result, places = np.empty((batch, count, count)), np.arange(count)
        for first, second in combinations(chunks(count, room / 2), 2):
            both = np.concatenate([places[first], places[second]])
            result[:, both[:, None], both] = self.graph.covariance(found, marginals, table, nudges[:, both])
        return result


def _padded(theta: Any, last: float = 1.0) -> Any:
    """With the parameter of log h."""
    return np.concatenate([theta, np.full((*theta.shape[:-1], 1), last)], -1)


def _for_rows(theta: Any, part: slice) -> Any:
    return _padded(theta) if theta.ndim == 1 else ByRow(_padded(theta[..., part, :]))


def _over_leaves(logs: Any) -> Any:
    return logs[..., 0, 0, :, :] if logs.shape[-4] == 1 else logs.sum((-4, -3))


def _flat_state(digits: list[Any], shape: tuple[int, ...], count: int) -> Any:
    return np.ravel_multi_index(digits, shape) if digits else np.zeros(count, int)
