"""How far one side of a step has come: from the goal's left side, by its definition, to the finished result."""

from collections.abc import Collection

from symexp.homework.grade.routes.links import OPERATIONS, Link, Side
from symexp.homework.grade.routes.pending import OF_THE_MODEL, Pending, is_mean_of_a_variable, is_moment, kinds_in
from symexp.homework.grade.routes.values import Values
from symexp.homework.grade.routes.written_out import has_few_values, has_the_terms
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

TOTAL_MASS = {"Unknown", "Name", "Abstract"}  # The kinds of thing in ∑ q(u).
PADDING = 2  # A formula this much longer than the goal's right side is still only that.


class Forms:
    def __init__(self, pending: Pending, starts: Collection[Side], ends: Collection[Side], values: Values) -> None:
        """`starts` and `ends` are the answer's own forms of the goal's left and right sides."""
        self.pending, self.goal, self.values = pending, pending.goal, values
        self.starts, self.ends = {x.shape for x in (self.goal.left, *starts)}, {x.shape for x in ends}
        self.is_short_sum = pending.is_closed and has_few_values(values.family) and not self.goal.left.is_derivative

    def is_the_left(self, side: Side) -> bool:
        """Whether it is the goal's left side, perhaps with its argument renamed, as A(log r) is, or times ∑ q."""
        left = self.goal.left
        is_alike = type(side.spelled_out) is type(left.spelled_out) and len(side.shape) == 1
        is_renamed = is_alike and "Sum" not in left.operations and side.operations - {"Inverse"} == left.operations
        masses = [x for x in side.outer_atoms - left.outer_atoms if x.kind == "Sum" and kinds_in(x) <= TOTAL_MASS]
        is_padded = len(masses) == len(side.shape) == 1 and side.outer_atoms == {*masses, *left.outer_atoms}
        if side.shape in self.starts or ((is_renamed or is_padded) and self.values.are_equal(side, left)):
            return True
        is_a_chance = is_alike and isinstance(left.spelled_out, n.Probability) and self.goal.sign == "="
        return is_a_chance and bool(self.values.line(side.node, left.node, side.statement))  # As its complement is.

    def is_unworked(self, side: Side) -> bool:
        """Whether it is at most the goal's left side with definitions put in."""
        left, kinds = self.goal.left, self.pending.kinds
        if left.is_derivative:
            if side.operations == {"Derivative", "LogPartition"} and "LogPartition" not in left.operations:
                return False  # The derivatives of A are standard results.
            slopes = (x for x in side.atoms if x.kind == "Derivative")
            return len(side.shape) == 1 and any(kinds_in(slope) & OF_THE_MODEL for slope in slopes)
        if "Probability" in kinds and side.operations - {"Sum"} == {"Probability"} == left.operations:
            is_a_rule = "Sum" in side.operations or len(side.outer_atoms) > 1  # Bayes' rule, and no more.
            return is_a_rule and not is_mean_of_a_variable(side.node)
        return self._is_one_sum(side)

    def _is_one_sum(self, side: Side) -> bool:
        """Whether it is the goal's sum or mean, perhaps with the density put in."""
        node = side.unsigned
        whole = node.arguments[0] if isinstance(node, n.Call) and node.function == "log" else node
        if not isinstance(whole, n.Sum | n.Expectation):
            return False
        if "Probability" not in side.operations:
            has_logarithm = any("log" in kinds_in(x) for x in side.sums)
            return "Sum" in self.pending.kinds & side.operations and (has_logarithm or not self.pending.is_of_log_p)
        is_marginal = isinstance(whole, n.Sum) and isinstance(whole.body, n.Probability)
        is_alike = side.operations == self.goal.left.operations - {"Derivative"}
        is_standard = all(map(is_moment, side.sums))  # Another moment may be quoted.
        return side.shape in self.starts or is_marginal or (is_alike and not is_standard)

    def is_the_sum(self, side: Side) -> bool:
        is_explicit = side.operations - {"Pow"} == {"Sum"} and self.is_unworked(side)
        is_recast = side.operations == {"Sum", "Probability"} and isinstance(side.unsigned, n.Sum)
        return "Sum" in self.pending.kinds and (is_explicit or (is_recast and side.shape not in self.starts))

    def holds_the_left(self, side: Side) -> bool:
        parts = (x for x in side.written if type(x) is type(self.goal.left.spelled_out))
        return any(self.goal.page.side(x, side.statement).shape == self.goal.left.shape for x in parts)

    def is_finished(self, side: Side, link: Link) -> bool:
        """Whether nothing is left to do in it but algebra, and it does not show how it was come by."""
        if link.sign != "=":
            return side.shape in self.ends or self._is_the_bound(side, link)
        if self.goal.left.operations == {"Probability"} and self._holds_the_result(side):
            return True  # As 1 minus the result does, for the other outcome.
        if not (self.pending.is_closed and self.pending.asked):
            return (
                side.shape in self.ends or self._is_the_mean_spelled_out(side) or self._is_the_right_in_disguise(side)
            )
        if side.shape not in self.ends and (side.operations & OPERATIONS) - self.goal.right.operations:
            return False
        if side.shape == self.goal.right.shape and self.is_short(side):
            return True
        return not (self.is_short_sum and has_the_terms(side, self.goal, self.values))

    def _holds_the_result(self, side: Side) -> bool:
        return not side.operations & OPERATIONS and self.goal.right.node in side.written

    def _is_the_right_in_disguise(self, side: Side) -> bool:
        """It has the very means and derivatives of the goal's right side, or moments for its slopes of A."""
        own, wanted = ({x for x in y.atoms if x.kind in OPERATIONS} for y in (side, self.goal.right))
        is_in_moments = bool(side.sums) and all(map(is_moment, side.sums)) and "Derivative" not in side.operations
        is_renamed = (
            is_in_moments and self.goal.left.sums and self.goal.right.operations == {"Derivative", "LogPartition"}
        )
        is_alike = own == wanted or (is_renamed and self.goal.left.is_derivative)
        return bool(wanted and is_alike) and self.values.are_equal(side, self.goal.right)

    def _is_the_mean_spelled_out(self, side: Side) -> bool:
        """∑ h exp(θᵀT - A) T is only E[T]. With the normaliser outside the sum, the chain rule is to be seen."""
        sums = [x for x in side.written if isinstance(x, n.Sum)]
        is_normalised = any(x.body.has(n.LogPartition) for x in sums) and not any(map(_divides_a_sum, side.written))
        return self.goal.left.is_derivative and "Derivative" not in side.operations and is_normalised

    def _is_the_bound(self, side: Side, link: Link) -> bool:
        right = self.goal.right
        is_alike = "Sum" in right.operations and side.operations <= right.operations
        return is_alike and link.sign != "=" and self.values.are_equal(side, right)

    def is_bare_result(self, side: Side, link: Link) -> bool:
        """Whether it is the goal's right side, with no working left to see in it."""
        if "Sum" not in self.goal.right.operations:
            return side.shape == self.goal.right.shape and self.is_short(side)
        sums = (x for x in side.node.walk() if isinstance(x, n.Sum) and not any(y.has(n.Rows) for y in x.binders))
        is_plain = side.shape in self.ends and not any(x.body.has(n.Add) for x in map(build.as_printed, sums))
        return is_plain or self._is_the_bound(side, link)

    def is_short(self, side: Side) -> bool:
        return len(side.written) <= len(self.goal.right.written) + PADDING


def _divides_a_sum(node: Node) -> bool:
    return isinstance(node, n.Div) and node.numerator.has(n.Sum)
