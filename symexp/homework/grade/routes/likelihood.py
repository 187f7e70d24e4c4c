"""Whether what an answer calls its likelihood, or its score, is this model's.

The checker takes a new formula on trust, and at the optimum any formula with the right root is 0. So neither a made-up
objective nor a wrong derivative need make a step wrong, and both are looked for here, by value.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from math import isclose

from symexp.homework.grade.routes import shapes as s
from symexp.homework.grade.routes.links import Link, Side, from_chain_starts
from symexp.homework.grade.routes.route import Doubt
from symexp.homework.grade.routes.values import Values
from symexp.homework.judge.statements import Statement, has_data, without_constant
from symexp.homework.resolve.objectives import LETTERS
from symexp.homework.resolve.reader import CONSTANT
from symexp.homework.resolve.variables import data_name
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.symbols import OLD
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.language.signs import BOUNDS

MADE_UP = "this is not the model's likelihood"
WRONG_SLOPE = "this is not the derivative, though it may be 0 at the same place"
A_LOSS = re.compile(r"negative|minus|loss|cost|minimi[sz]|NLL", re.IGNORECASE)
Slots = tuple[n.Slot, ...]


class Likelihood:
    def __init__(self, values: Values, unknown: str | None, links: Sequence[Link], objective: Node | None = None):
        """`objective` takes the likelihood's place, as the log-posterior does on the way to its mode."""
        self.values, self.family = values, values.family
        self.target = n.Name(unknown or self.family.theta.text)
        self.objective = objective or n.Objective(self.family.theta)
        self.parameters = [x.name for x in self.family.usual or self.family.parameters] or [self.family.theta.text]
        # There, formulas that are equal have slopes that differ by a number.
        self.is_on_a_simplex = any(x.name == unknown and x.domain.has(n.Simplex) for x in self.family.usual)
        found = (x for x in from_chain_starts(links) if x.step.kind == "optimum" and x.right.is_about_data)
        named = {x.left.spelled_out: x.right.node for x in found if self.target.text not in x.right.node.free}
        others = [n.Name(name) for name in self.parameters if name != self.target.text]
        self._estimates = tuple(n.Slot(x.text, named[x]) for x in others if x in named)  # Of the other parameters.

    def has_estimates_for(self, names: Collection[str]) -> bool:
        """For those of them that are parameters."""
        return {*names} & {*self.parameters} <= {x.variable for x in self._estimates}

    def scale(self, formula: Node, context: Statement, order: int = 1) -> float | None:
        """The number that it is times the objective's derivative of that order."""
        return self._multiple(formula, order, context, ())

    def _multiple(self, formula: Node, order: int, context: Statement, fixed: Slots) -> float | None:
        """With some parameters fixed. The others are free, or else at the estimates that the answer has for them."""
        pair = self._at_the_old_values(formula), build.derivative(self.objective, self.target, order)
        estimates = (*self._estimates, *(x for x in fixed if x.variable not in {y.variable for y in self._estimates}))
        for slots in dict.fromkeys([fixed, estimates]):
            ours, theirs = (n.Let(slots, x) if slots else x for x in pair)
            if (line := self.values.line(ours, theirs, context)) and (line.is_exact or self.is_on_a_simplex):
                return line.scale
        return None

    def _at_the_old_values(self, formula: Node) -> Node:
        """Where the parameters are still their old values, EM's Q has the gradient of the likelihood."""
        old = [name for name in self.parameters if f"{name}_{OLD}" in formula.free]
        return n.Let(tuple(n.Slot(f"{name}_{OLD}", n.Name(name)) for name in old), formula) if old else formula

    def _with_weights_held(self, node: Node) -> Node:
        """With each posterior probability of a hidden variable at the old parameters, as in Q."""
        hidden = {x.name for x in self.family.hidden}
        slots = tuple(n.Slot(name, n.Name(f"{name}_{OLD}")) for name in self.parameters)

        def held(part: Node) -> Node | None:
            is_posterior = isinstance(part, n.Probability) and part.given and {x.variable for x in part.of} <= hidden
            return n.Let(slots, part) if is_posterior else None

        return build.transform(build.transform(node, self._filled_in), held) if hidden else node

    def _filled_in(self, part: Node) -> Node | None:
        """The E step, which turns ∑ₖ 1[zᵢ = k] … in a complete log-likelihood into ∑ₖ p(z = k | xᵢ) …"""
        hidden = self.family.hidden[0]
        match part:
            case n.Binder(name, n.Abstract()):
                return n.Binder(name, hidden.domain)
            case n.Compare("==", n.Index(n.Name(name), (row,)), value) if name == data_name(hidden.name):
                given = tuple(n.Slot(x.name, n.Datum(x.name, row)) for x in self.family.recorded)
                return n.Probability((n.Slot(hidden.name, value),), given, self.family.theta)
        return None

    def _fixed(self, names: Sequence[str], sign: int) -> Slots:
        """A number for each of these parameters, or for all its entries. Those with tied entries stay free."""
        domains, slots = {x.name: x.domain for x in self.family.usual}, []
        for place, name in enumerate(names):
            value, domain = build.number(Fraction(sign * (37 + 13 * place), 100)), domains.get(name, build.REAL)
            if isinstance(domain, n.Array):
                binders = (n.Binder(f"each~{k}", n.Range(build.ONE, size)) for k, size in enumerate(domain.sizes))
                value = n.Tabulated(tuple(binders), value)
            slots += [n.Slot(name, value)] * (not domain.has(n.Simplex, n.PosDef, n.Sphere))
        return tuple(slots)

    def is_cleared_score(self, formula: Node, context: Statement, by_the_unknown: bool) -> bool:
        """Whether it is the score times something free of the data, as after clearing denominators.

        That factor may have the other parameters in it, and with `by_the_unknown` the unknown too.
        """
        names = [name for name in self.parameters if by_the_unknown or name != self.target.text]
        return bool(names) and any(self._multiple(formula, 1, context, self._fixed(names, sign)) for sign in (1, -1))

    def is_a_loss(self, formula: Node, context: Statement) -> bool:
        """Whether it is the log-likelihood but for a factor in the other parameters, as a sum of squares may be."""
        return self.is_cleared_score(self._slope(self._with_weights_held(formula)), context, by_the_unknown=False)

    def scale_of_objective(self, formula: Node, context: Statement) -> float | None:
        """The number that it, or its logarithm, is times the model's objective, but for a constant."""
        formula = _without_multipliers(without_constant(formula), {*self.parameters, self.family.theta.text})
        forms = dict.fromkeys([formula, build.log(formula), self._with_weights_held(formula)])
        scales = (self.scale(self._slope(x), context) for x in forms)
        if scale := next(filter(None, scales), None):
            return scale
        line = self.values.line(formula, self.objective, context)  # On a simplex, equal formulas differ in slope.
        return line and line.scale

    def _slope(self, formula: Node) -> Node:
        """In the unknown, or in the one general entry of it that the formula has."""
        own = {x for x in formula.walk() if isinstance(x, n.Index) and x.array == self.target}
        is_one_entry = len(own) == 1 and all(x.free <= formula.free for x in own)
        return n.Derivative(formula, own.pop() if is_one_entry else self.target)

    def differentiates(self, side: Side) -> bool:
        """Whether it is a first derivative of the model's likelihood, in any form and in any parameter."""
        bodies = (x for x in _differentiated(side.node) if has_data(x) and not x.has(n.Derivative))
        is_true = any(self.scale_of_objective(x, side.statement) or self.is_a_loss(x, side.statement) for x in bodies)
        return is_true or bool(self.scale(side.node, side.statement))  # It may be taken datum by datum.

    def is_maximised(self, links: Sequence[Link], estimate: Link) -> bool:
        """Whether its maximum is found with no derivative: by completing the square, or by a bound."""
        is_bounded = any(x.sign in BOUNDS and self.target.text in x.left.node.free - x.right.node.free for x in links)
        return any(self._completes_the_square(x, estimate, is_bounded) or _bounds_a_difference(x, links) for x in links)

    def _completes_the_square(self, link: Link, estimate: Link, is_bounded: bool) -> bool:
        """The unknown is left in one term: a square about the estimate, a divergence, or one with a bound."""
        side = link.right
        terms = [term for term in build.terms_of(side.node) if self.target.text in term.free]
        if len(terms) != 1 or link.step.kind != "identity" or link.left.node == side.node:
            return False
        is_least = any(self._is_zero_at(estimate, x, side.statement) for x in _squared(terms[0]))
        is_least = is_least or _is_a_divergence(terms[0], estimate)
        return (is_least or is_bounded) and (self.is_a_form(side) or self.is_a_loss(side.node, side.statement))

    def _is_zero_at(self, estimate: Link, formula: Node, context: Statement) -> bool:
        """The estimate may be that of one entry."""
        value = self._at_the_old_values(estimate.right.node)
        is_an_entry = isinstance(estimate.left.spelled_out, n.Index)

        def put_in(part: Node) -> Node | None:
            whole = part.array if is_an_entry and isinstance(part, n.Index) else part
            is_closed = isinstance(part, n.Shorthand) and self.target.text not in part.free
            return value if whole == self.target else part if is_closed else None

        return bool(self.values.holds(n.Relation(n.Add((build.transform(formula, put_in), value)), value), context))

    def is_a_form(self, side: Side) -> bool:
        """Whether it is the likelihood or its logarithm, but for a scale and a constant."""
        return bool(self.scale_of_objective(side.node, side.statement))

    def is_stated(self, link: Link) -> bool:
        """Whether it gives a formula for the model's likelihood."""
        side = link.right
        is_formula = side.is_about_data and not side.operations & {"Derivative", "Objective"}
        return is_formula and link.step.kind != "optimum" and self.is_a_form(side)

    def faults(self, links: Sequence[Link]) -> Iterator[Doubt]:
        """Among steps that the checker has passed."""
        scale = None  # Of the page's objective.
        for link in (link for link in links if link.is_right):
            if is_worked_derivative(link):
                if link.step.kind == "optimum" and self.values.fails_somewhere(link):
                    yield Doubt(WRONG_SLOPE, link.step)
            elif link.left.order == 1 and link.step.kind == "optimum" and link.right.is_about_data:
                own = self.scale(link.right.node, link.right.statement)  # Of a Q that only words define.
                if own and not (self._has_fitting_sign(link, own) and self._has_fitting_size(link, own)):
                    yield Doubt(WRONG_SLOPE, link.step)
            elif (order := named_order(link)) == 0:
                scale = self.scale_of_objective(link.right.node, link.right.statement)
                if not scale and A_LOSS.search(link.words) and self.is_a_loss(link.right.node, link.right.statement):
                    continue
                if not scale or not self._has_fitting_sign(link, scale) or self.has_stray_constant(link.right):
                    yield Doubt(MADE_UP, link.step)
            elif order:
                own = self._scale_by_the_chain_rule(link) or self.scale(link.right.node, link.right.statement, order)
                if not own or not isclose(own, scale or own, rel_tol=1e-5):
                    yield Doubt(WRONG_SLOPE, link.step)

    def _scale_by_the_chain_rule(self, link: Link) -> float | None:
        """Of ℓ′(q), where q is a formula in the unknown."""
        head = link.chain.head
        arguments = link.page.readings(head.arguments.all[0]) if head and head.fence and head.item.primes == 1 else []
        slopes = (n.Mul((link.right.node, n.Derivative(x.node, self.target))) for x in arguments[:1])
        return next((self.scale(slope, link.right.statement) for slope in slopes), None)

    def _has_fitting_sign(self, link: Link, scale: float) -> bool:
        head = link.chain.head
        is_a_loss = bool(A_LOSS.search(link.words)) or (head is not None and head.item.text in ("J", "NLL"))
        is_the_models = head is not None and head.item.text == self.family.notation.objective and scale > 0
        return (scale > 0) != self.family.notation.negated or is_a_loss or is_the_models

    def _has_fitting_size(self, link: Link, scale: float) -> bool:
        """A loss may have any factor. Otherwise it is of the mean over the data, or of their sum."""
        mean = n.Div(link.right.node, n.Name(self.family.notation.count))
        scales = (scale, self.scale(mean, link.right.statement) or 0)
        return bool(A_LOSS.search(link.words)) or any(isclose(abs(x), 1, rel_tol=1e-5) for x in scales)

    def has_stray_constant(self, side: Side) -> bool:
        """Terms that are free of the parameters may be left out. Those that are written must be right."""
        varying = {*self.parameters, self.family.theta.text}
        if CONSTANT.text in side.node.free or not isinstance(side.node, n.Add):
            return False
        known = {*self.family.arrays.shapes, self.family.notation.count}
        if any(isinstance(x, n.Name) and x.text not in known | varying for x in side.node.terms):
            return False  # It is the answer's own letter for a constant.
        is_written = any(not term.free & varying for term in side.node.terms)
        fixed = (own for term in side.shape if not s.names_in(own := frozenset([term])) & varying)
        if not is_written and not any(atom.kind == "Datum" for own in fixed for atom in s.atoms(own)):
            return False
        line = self.values.line(side.node, self.objective, side.statement)
        return not line or (is_written and not line.is_exact)


def _squared(term: Node) -> Iterator[Node]:
    """The a - b of (a - b)², or of (a - b)ᵀ M (a - b)."""
    for x in term.walk():
        if isinstance(x, n.Transpose) or (isinstance(x, n.Pow) and x.exponent == build.TWO):
            yield x.args[0]


def _is_a_divergence(term: Node, estimate: Link) -> bool:
    """Whether it is a sum with the logarithm of the ratio of the unknown to a formula in the data."""
    ratios = (x for x in term.walk() if isinstance(x, n.Div) and term.has(n.Sum))
    return any(estimate.left.spelled_out in x.args and has_data(x) for x in ratios)


def _bounds_a_difference(link: Link, links: Sequence[Link]) -> bool:
    """Whether it ends a chain such as ℓ(λ) - ℓ(x̄) = … ≤ 0."""
    before = next((x for x in links if link.goes_on_from(x)), None)
    if before is None or link.sign == "=" or link.right.shape or before.left.is_derivative:
        return False
    heads = [x.text for x in before.chain.sides[0] if x.text in LETTERS]
    return len(heads) == 2 and link.left.is_about_data and not before.left.node.has(n.Derivative)


def is_worked_derivative(link: Link) -> bool:
    return any(
        first.is_derivative and first.is_about_data and second.shape and not second.is_derivative
        for first, second in link.both_ways
    )


def named_order(link: Link) -> int | None:
    """0 if it gives a formula for L or ℓ, 1 if one for ℓ′ that was taken on trust, and so on."""
    named = link.left.node.arguments[0] if isinstance(link.left.node, n.Call) else link.left.node
    if not isinstance(named, n.Shorthand | n.Objective) or not link.right.is_about_data or link.step.kind == "optimum":
        return None
    head = link.chain.head
    is_formula = not link.right.operations & {"Objective", "Derivative"} and not link.left.is_derivative
    is_said = link.step.is_definition and Cue.LIKELIHOOD.search(link.chain.remark)  # "Let f be the log-likelihood."
    return head.item.primes if head and is_formula and (head.item.text in LETTERS or (is_said and head.fence)) else None


def _differentiated(node: Node) -> Iterator[Node]:
    if isinstance(node, n.Derivative):
        yield node.body
    elif isinstance(node, n.Let):
        yield from (n.Let(node.slots, body) for body in _differentiated(node.body))
    else:
        yield from (body for child in node.args if child.has(n.Derivative) for body in _differentiated(child))


def _without_multipliers(formula: Node, parameters: set[str]) -> Node:
    """A Lagrangian without its terms such as λ(1 - Σ πₖ), which are 0 wherever the parameters are allowed."""
    if isinstance(formula, n.Shorthand):
        return _without_multipliers(formula.body, parameters)

    def is_constraint(term: Node) -> bool:
        first, *rest = build.factors_of(term.operand if isinstance(term, n.Neg) else term)
        name = build.as_printed(first)
        is_multiplier = isinstance(name, n.Name) and name.text not in parameters and len(rest) == 1
        return is_multiplier and build.ONE in rest[0].walk() and rest[0].has(n.Sum) and not has_data(rest[0])

    kept = [term for term in build.terms_of(formula) if not is_constraint(term)]
    return formula if len(kept) == len(build.terms_of(formula)) else build.add(*kept)
