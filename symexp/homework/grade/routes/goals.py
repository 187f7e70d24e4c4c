"""The goal as an answer may have it: turned round, scaled or under a logarithm, and its sides in other forms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symexp.homework.grade.routes.forms import Forms
from symexp.homework.grade.routes.links import SYMBOLS, Link, Side
from symexp.homework.grade.routes.pending import Pending, is_mean_of_a_variable
from symexp.homework.grade.routes.posteriors import posterior_in
from symexp.homework.grade.routes.values import Values
from symexp.homework.resolve.reader import CONSTANT
from symexp.homework.syntax.items import spelled
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

NATURAL_LETTERS = (n.Name("theta"), n.Name("eta"))
EXPONENTIATING = re.compile(r"exponentia|\bexp\b", re.IGNORECASE)
TAKING_LOGS = re.compile(r"\btak\w+ (?:the )?log", re.IGNORECASE)


def restatements(goal: Link, links: Sequence[Link]) -> list[Link]:
    """Relations that are as good to show as the goal itself, which comes first."""
    return [*_scalings(goal := _forwards(goal)), *_logarithms(goal, links)]


def with_short_names(goal: Link, links: Sequence[Link], values: Values) -> list[Link]:
    """With the goal's left side for the answer's own symbol that stands for it.

    That is KL where the goal has KL(p ‖ q), or A″(θ) where the answer has given A a formula of its own.
    """
    own = (goal.chain.head and goal.chain.head.item.text) or ""
    names = {"D", "KL"} if own in ("D", "KL") else {"H"} if goal.left.is_derivative else {own}
    named = (x for x in links if x.step.is_definition and (head := x.chain.head) and head.item.text in names)
    firsts = {x.step.chain: x for x in reversed(links)}.values()
    alike = (x for x in firsts if x.is_right and x.left.node.has(n.Shorthand) and _in_theta(x) == _in_theta(goal))
    others = (x.left for x in (*named, *alike) if x.left.shape != goal.left.shape)
    short = {x.node for x in others if values.are_equal(x, goal.left)}
    return [replace(link, left=goal.left) if link.left.node in short else link for link in links]


def with_the_models_theta(goal: Link, links: Sequence[Link], values: Values) -> list[Link]:
    """Where the goal is in θ, the answer's own formula for θ or η is that letter, and is not spelled out."""
    page, theta = goal.page, values.family.theta
    sides = [side for link in links for side in link.sides] if theta.text in goal.right.node.free else []
    named = {x for side in sides for x in side.node.walk() if isinstance(x, n.Shorthand) and x.head in NATURAL_LETTERS}
    own = {x for x in named if values.holds(n.Relation(x, theta), goal.left.statement)}

    def renamed(side: Side) -> Side:
        return page.side(build.transform(side.node, lambda x: theta if x in own else None), side.statement)

    return [replace(x, left=renamed(x.left), right=renamed(x.right)) for x in links] if own else [*links]


def _in_theta(link: Link) -> str:
    """How the first side of its chain is written, in either letter for the natural parameter."""
    return re.sub(r"(?<![a-z])eta", "theta", spelled(link.chain.sides[0]))


def _forwards(goal: Link) -> Link:
    """With the side that is to be worked out on the left."""
    left, right = goal.sides
    is_backwards = (right.is_derivative and len(right.shape) == 1 and "Derivative" not in left.operations) or (
        right.operations and not left.operations
    )
    return replace(goal, left=right, right=left) if is_backwards and goal.sign == "=" else goal


def _scalings(goal: Link) -> Iterator[Link]:
    """The goal, and if it is about L, the same for a student whose objective is a total or a loss."""
    yield goal
    if "Objective" in goal.left.operations and goal.sign == "=":
        notation = goal.page.family.notation
        other = n.Div(build.ONE, n.Name(notation.count)) if notation.total else n.Name(notation.count)
        for factor in (other, n.Neg(build.ONE), n.Neg(other)):
            left, right = (goal.page.side(n.Mul((factor, x.node)), x.statement) for x in goal.sides)
            yield replace(goal, left=left, right=right)


def _logarithms(goal: Link, links: Sequence[Link]) -> Iterator[Link]:
    """The goal's logarithm or its exponential, where words at the end go from that to the goal."""
    words = " ".join(x.chain.next_sentence for x in links[-2:])
    exponents = [x.arguments[0] for x in [goal.right.node] if isinstance(x, n.Call) and x.function == "exp"]
    forms = [(build.log(goal.left.node), x) for x in exponents if EXPONENTIATING.search(words)]
    forms += [(build.exp(goal.left.node), build.exp(goal.right.node))] * bool(TAKING_LOGS.search(words))
    for form in forms:
        left, right = (goal.page.side(x, goal.left.statement) for x in form)
        yield replace(goal, left=left, right=right)


class Written:
    """Finds the goal's two sides among those of an answer's steps."""

    def __init__(self, pending: Pending, links: Sequence[Link], values: Values) -> None:
        self.pending, self.goal, self.links, self.values = pending, pending.goal, links, values
        sides = [side for link in reversed(links) for side in link.sides]
        exact = [x for x in sides if x.node in (self.goal.left.node, self.goal.right.node)]
        self.sides = list({side.shape: side for side in (*sides, *exact)}.values())  # One of each shape.

    def rights(self) -> list[Side]:
        alike = self._like(self.goal.right, self.sides, self.goal.left)
        if isinstance(self.goal.left.spelled_out, n.LogPartition):  # It is asked for in the goal's own parameter.
            usual = {x.name for x in self.values.family.usual} - self.goal.right.node.free
            alike = [x for x in alike if not x.node.free & usual]
        return alike or self._named_in_words() or self._with_z() or list(filter(self._is_as_good, self.sides))

    def unworked_lefts(self, forms: Forms) -> list[Side]:
        """People often begin with the left side's definition already put in."""
        unworked = (x for x in self.sides if forms.is_unworked(x) or self._is_written_out(x))
        return [x for x in (*unworked, *self._named_slopes()) if self.values.are_equal(x, self.goal.left)]

    def _is_written_out(self, side: Side) -> bool:
        return self._is_the_sum_written_out(side) or self._is_the_mean_of_a_named_score(side)

    def _is_the_mean_of_a_named_score(self, side: Side) -> bool:
        own, asked = side.unsigned, self.goal.left.unsigned
        if not (isinstance(own, n.Expectation) and isinstance(asked, n.Expectation) and own.body.has(n.Shorthand)):
            return False
        context = side.statement.with_free({x.name: x.domain for x in own.binders})
        return own.body.has(n.Derivative) and bool(self.values.holds(n.Relation(own.body, asked.body), context))

    def _is_the_sum_written_out(self, side: Side) -> bool:
        """Whether it has the very terms of the goal's mean."""
        own, asked = side.unsigned, self.goal.left.unsigned
        if not (
            isinstance(own, n.Sum) and isinstance(asked, n.Expectation) and len(own.binders) == len(asked.binders) == 1
        ):
            return False
        name = asked.binders[0].name
        terms = build.substitute(own.body, {own.binders[0].name: n.Name(name)})
        context = side.statement.with_free({**self.goal.left.statement.free, name: asked.binders[0].domain})
        line = self.values.line(terms, n.Mul((asked.distribution, asked.body)), context)
        return bool(line and line.is_exact)

    def _named_slopes(self) -> Iterator[Side]:
        """A′ after "the mean is", and A″ after "the variance is"."""
        asked = self.goal.left.spelled_out
        order, name = (
            (2, "variance") if isinstance(asked, n.Covariance) else (int(is_mean_of_a_variable(asked)), "mean")
        )
        slopes = (x for x in self.links if order and x.left.order == order and x.left.is_of_a(self.values.family))
        return (x.left for x in slopes if re.search(rf"\b{name}(?: of \S+)? is\W*$", x.chain.sentence))

    def slopes(self) -> list[Side]:
        return list(filter(self._is_the_slope_written_out, self.sides))

    def lefts(self) -> list[Side]:
        """The information counts in both its forms, as the mean square of the score and as the mean curvature."""
        left, right = self.goal.sides
        alike = [side for side in self.sides if side.operations == left.operations]
        exact = [side for side in alike if side.shape == left.shape]
        others = [side for side in alike if side.is_information and left.is_information and self.pending.is_closed]
        return self._like(left, exact or alike, right) + [x for x in others if self.values.are_equal(x, left)]

    def _is_the_slope_written_out(self, side: Side) -> bool:
        """As ∇ℓ is, where the goal has ∇ ∑ log p and the answer has given ℓ a formula, with no false constant."""
        own, asked = side.unsigned, self.goal.left.unsigned
        if not (isinstance(own, n.Derivative) and isinstance(asked, n.Derivative) and self.pending.is_closed):
            return False
        if (
            side.operations & SYMBOLS
            or not own.body.has(n.Shorthand)
            or not self.values.are_equal(side, self.goal.left)
        ):
            return False
        has_constant = any(not x.free & own.target.free for x in _added(own.body) if x != CONSTANT)
        line = self.values.line(own.body, asked.body, side.statement) if has_constant else None
        return not has_constant or bool(line and line.is_exact)

    def _named_in_words(self) -> list[Side]:
        """The last side, where its sentence goes on to the goal's right side, as "which is tanh b" does."""
        last, name = self.links[-1], f"${spelled(self.goal.chain.sides[-1])}$"
        is_named = name in last.chain.after and last.right.operations <= self.goal.right.operations
        return [last.right] if is_named and self.values.are_equal(last.right, self.goal.right) else []

    def _is_as_good(self, side: Side) -> bool:
        return self._has_the_terms(side) or self._is_a_multiple(side)

    def _is_a_multiple(self, side: Side) -> bool:
        """Of a posterior's kernel, by what does not depend on the unknown."""
        law, wanted = posterior_in(self.goal), self.goal.right
        if (
            self.goal.sign != "propto"
            or law is None
            or len(side.shape) != 1
            or not wanted.outer_atoms < side.outer_atoms
        ):
            return False
        return self.values.varies(n.Div(side.node, wanted.node), [x.variable for x in law.of], side.statement) is False

    def _has_the_terms(self, side: Side) -> bool:
        """Those of the goal's right side, with a name of the answer's own for some of them."""
        own, wanted = (build.terms_of(x.node) for x in (side, self.goal.right))
        if len(own) != len(wanted) or len(own) < 2 or not any(isinstance(x, n.Shorthand) for x in own):
            return False
        return all(self.values.holds(n.Relation(*pair), side.statement) for pair in zip(own, wanted, strict=True))

    def _with_z(self) -> list[Side]:
        """Those that have Z for a sum in the goal's right side, where a line says that Z is that sum."""
        left, right = self.goal.sides
        sums = (x.right.node.has(n.Sum) for x in self.links if x.is_right and x.left.operations == {"LogPartition"})
        if not (left.is_score and right.node.has(n.Sum) and any(sums)):
            return []
        return [x for x in self.sides if x.operations == {"LogPartition"} and self.values.are_equal(x, right)]

    def _like(self, wanted: Side, sides: Sequence[Side], opposite: Side) -> list[Side]:
        """Those that are a side of the goal, in its own form or in one just as finished."""
        may_differ = not opposite.operations <= wanted.operations  # Or else the opposite side would pass too.
        alike = [x for x in sides if x.shape == wanted.shape or (may_differ and x.is_as_simple_as(wanted))]
        return [side for side in alike if self.values.are_equal(side, wanted)]


def _added(node: Node) -> Iterator[Node]:
    """Its terms as they were written, inside sums and the student's symbols too."""
    if isinstance(node, n.Add):
        yield from (x for term in node.terms for x in _added(term))
    else:
        yield from _added(node.body) if isinstance(node, n.Sum | n.Shorthand) else [node]
